import pytest

from oa_tui.core.overview import findings
from oa_tui.core.overview.kinds import KINDS
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.reader import Reader
from tests.support import items, task

BROKEN = {
    "unreadable_line": [task("a"), "{cut"],
    "conflict_markers": ["<<<<<<< HEAD", task("a"), "=======", ">>>>>>> x"],
    "duplicate_id": [task("a"), task("a")],
    "id_collision": [task("a"), task("a", createdAt="2024-01-01")],
    "cycle": [task("a", blocks=["a.1"]), task("a.1")],
    "missing_dependency": [task("a", blocks=["gone"])],
    "closed_container": [task("a", status="closed"), task("a.1")],
    "single_in_progress": [task(id, status="in_progress", assignee="aux") for id in "ab"],
}


def kinds(scratch):
    return [found.kind for found in findings.find(take_snapshot(Reader(scratch.project)))]


@pytest.mark.parametrize("kind", BROKEN)
def test_a_board_that_breaks_a_rule_gets_a_warning_with_a_remedy(scratch, kind):
    assert kinds(scratch.write(*BROKEN[kind])) == [kind]
    assert KINDS[kind].advice


def test_a_list_with_two_items_in_progress_gets_a_warning(scratch):
    scratch.write_session("s", items("in_progress", "in_progress"))
    assert kinds(scratch) == ["todos_in_progress"]


def test_finished_work_and_claims_by_no_one_get_none(scratch):
    scratch.write(
        task("a", status="closed", blocks=["b", "gone"]),
        task("b", status="closed", blocks="a"),
        *(task(id, status="in_progress") for id in "cd"),
    )
    assert kinds(scratch) == []
