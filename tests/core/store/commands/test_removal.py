import pytest

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import removal
from oa_tui.core.tasks.rules import ready
from tests.support import line, task


def test_deleting_frees_dependents_and_leaves_a_copy_in_the_ledger(scratch):
    scratch.write(task("a"), task("b", blocks=["a"])).store().apply(removal.delete, "a")
    assert {key: record["deps"] for key, record in scratch.tasks.items()} == {"b": []}
    assert scratch.ledger[-1]["before"] == task("a")


def test_a_container_goes_only_with_cascade(scratch):
    store = scratch.write(task("a"), task("a.1"), task("x", parentId="a.1"), task("b")).store()
    with pytest.raises(OaError, match="contains"):
        store.apply(removal.delete, "a")
    store.apply(removal.delete, "a", cascade=True)
    assert list(scratch.tasks) == ["b"]


def test_archived_tasks_keep_their_bytes_and_still_count_as_closed(scratch):
    old = task("old", status="closed", mine=1)
    recent = task("recent", status="closed", closedAt=clock.iso(clock.now()))
    store = scratch.write(old, recent, task("next", blocks=["old"])).store()
    store.apply(removal.archive, 30)
    assert scratch.project.archive.read_text() == line(old) + "\n"
    assert list(scratch.tasks) == ["recent", "next"]
    assert [found.id for found in ready.ready(store.board())] == ["next"]


def test_a_hierarchy_is_archived_whole_or_not_at_all(scratch):
    closed = [task(key, status="closed") for key in ("a.1", "b", "b.1")]
    scratch.write(task("a"), *closed).store().apply(removal.archive, 30)
    assert list(scratch.tasks) == ["a", "a.1"]


def test_chosen_tasks_are_archived_with_what_they_contain(scratch):
    store = scratch.write(*(task(key, status="closed") for key in ("a", "a.1", "b"))).store()
    store.apply(removal.archive_these, ["a"])
    assert list(scratch.tasks) == ["b"] and store.board().archived == {"a", "a.1"}


@pytest.mark.parametrize(("key", "cause"), [("a", "not closed"), ("a.1", "move together")])
def test_what_cannot_be_archived_is_refused(scratch, key, cause):
    store = scratch.write(task("a"), task("a.1", status="closed")).store()
    with pytest.raises(OaError, match=cause):
        store.apply(removal.archive_these, [key])


def test_a_task_that_is_taken_from_the_archive_stays_out_though_git_goes_back(scratch):
    store = scratch.write(task("a", status="closed"), task("b", status="closed"), task("c")).store()
    store.apply(removal.archive, 0)
    scratch.commit()
    store.apply(removal.take_from_archive, ["a"])
    assert scratch.project.archive.read_text() == line(task("b", status="closed")) + "\n"
    scratch.git("reset", "--hard")
    assert scratch.store().board().tasks.keys() == {"a", "c"}
