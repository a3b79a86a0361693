from pathlib import Path

import pytest

from oa_tui.core.base import clock
from tests.support import items, task
from tests.wholeboards import DAMAGED, each_board

LATER = "2025-02-01T00:00:00.000Z"
DAMAGE = {
    "duplicate_id": [task("a"), task("a", updatedAt=LATER)],
    "id_collision": [task("a"), task("a", createdAt=LATER)],
    "conflict_markers": ["<<<<<<< ours", task("a"), "=======", task("b"), ">>>>>>> theirs"],
    "unreadable_line": [task("a"), '{"id": "b", '],
    "missing_dependency": [task("a", blocks=["gone"])],
    "cycle": [task("a", blocks=["b"]), task("b", blocks=["a"])],
    "single_in_progress": [task(key, status="in_progress", assignee="aux") for key in "ab"],
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_doctor_finds_each_kind_and_fixes_only_the_unambiguous(scratch, kind):
    before = scratch.write(*DAMAGE[kind]).data
    assert [problem["kind"] for problem in scratch.refused("doctor")["problems"]] == [kind]
    if kind in ("duplicate_id", "id_collision", "conflict_markers"):
        assert Path(scratch.oa("doctor", "--fix")["backup"]).read_bytes() == before
    else:
        assert scratch.refused("doctor", "--fix")["fixed"] == []


def test_writes_wait_until_conflict_markers_are_gone(scratch):
    scratch.write(*DAMAGE["conflict_markers"])
    assert scratch.refused("create", "New")["check"] == "conflict_markers"
    assert scratch.refused("validate")["check"] == "conflict_markers"


def test_only_a_silent_agents_claim_is_stale_and_it_is_not_taken(scratch):
    def held(key, **fields):
        return task(key, status="in_progress", **fields)

    scratch.write(
        held("silent", assignee="aux"),
        held("fresh", assignee="bot", updatedAt=clock.iso(clock.now())),
        held("persons", assignee="dev"),
        held("listing", assignee="cy", session="s1"),
        held("waiting", assignee="di", session="s2"),
    )
    scratch.write_session("s1", items("pending"))
    scratch.write_session("s2", items("pending"), state="waiting", updatedAt=LATER)
    assert [claim["task_id"] for claim in scratch.oa("doctor", "--fix")["warnings"]] == ["silent"]
    assert scratch.oa("next", "--as", "late") is None
    scratch.oa("comment:add", "fresh", "Still here", "--as", "aux")
    assert scratch.oa("doctor")["warnings"] == []


@each_board(*DAMAGED)
def test_fix_repairs_a_damaged_board(scratch, name, use_board):
    expected = use_board(scratch)
    before = scratch.oa("list")
    assert scratch.oa("doctor", "--fix")["fixed"]
    # A comment keeps each value that the dropped copy had.
    unsaid = {"comments": None, "changedAt": None}
    assert [each | unsaid for each in scratch.oa("list")] == [each | unsaid for each in before]
    assert scratch.data.count(b"\n") == len(before)
    assert [found["id"] for found in scratch.oa("ready")] == expected
