import pytest

from oa_tui.core.store.commands import shelving, tasks
from oa_tui.core.tasks.rules import ready
from tests.core.boards import board
from tests.support import task


def test_wont_do_is_closed_to_every_rule(scratch):
    store = scratch.write(task("a"), task("b", blocks=["a"])).store()
    assert store.apply(shelving.wont_do, "a", "Out of scope").wont_do
    assert scratch.tasks["a"]["status"] == "closed"
    assert [found.id for found in ready.ready(store.board())] == ["b"]


@pytest.mark.parametrize("command", [shelving.block, shelving.wont_do])
@pytest.mark.parametrize("status", ["open", "commit_pending"])
def test_a_new_status_drops_what_explained_the_old_one(scratch, command, status):
    store = scratch.write(task("a")).store()
    store.apply(command, "a", "Because")
    store.apply(tasks.update, "a", {"status": status})
    assert not {"blockedReason", "resolution"} & scratch.tasks["a"].keys()


def test_a_reason_is_kept_replaced_or_removed(scratch):
    store = scratch.write(task("a")).store()
    given = ["No key", None, "No lock", " "]
    reasons = [store.apply(shelving.block, "a", reason).blocked_reason for reason in given]
    assert reasons == ["No key", "No key", "No lock", None]


def test_other_tools_values_are_kept_and_mean_nothing(scratch):
    theirs = {"resolution": {"name": "Fixed"}, "blockedReason": 7}
    store = scratch.write(task("a", status="closed", **theirs)).store()
    assert store.board().task("a").resolution is None
    assert store.apply(shelving.block, "a").blocked_reason is None
    assert theirs.items() <= scratch.tasks["a"].items()


def test_what_another_tool_left_behind_on_reopening_is_not_shown():
    found = board(task("a", resolution="wont_do", blockedReason="Old")).task("a")
    assert (found.wont_do, found.blocked_reason) == (False, None)


@pytest.mark.parametrize(("name", "status"), [("dev", "closed"), ("aux", "commit_pending")])
def test_dispatched_work_is_dropped_by_anyone_but_its_own_agent(scratch, name, status):
    scratch.write(task("a", status="in_progress", assignee="aux", dispatch={}))
    scratch.store(name).apply(shelving.wont_do, "a", "Not needed")
    stored = scratch.tasks["a"]
    assert (stored["status"], "resolution" in stored) == (status, status == "closed")
