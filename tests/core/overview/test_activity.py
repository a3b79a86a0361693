import pytest

from oa_tui.core.base import clock
from oa_tui.core.overview import activity, events
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import removal, tasks, todos
from oa_tui.core.workers.proposals import decisions, submitting
from tests.support import task


@pytest.fixture
def scratch(scratch):
    return scratch.write(task("a"), task("b"), task("c", status="closed"))


def snapshot(scratch):
    return take_snapshot(scratch.store().reader)


def watched(scratch, before):
    after = snapshot(scratch)
    seen = [activity.of_event(event, clock.now()) for event in events.between(before, after)]
    acts = activity.feed(after, activity.unlogged(seen, after.recent))
    return [(act.who, act.what, act.task) for act in acts]


def test_changes_made_through_oa_are_told_once_under_their_author(scratch):
    before, store = snapshot(scratch), scratch.store("codex")
    store.apply(tasks.start, "a")
    store.apply(removal.delete, "b")
    store.apply(todos.add, "s1", "Read")
    assert watched(scratch, before) == [
        ("codex", 'added "Read"', None),
        ("codex", "deleted", "b"),
        ("codex", "started", "a"),
    ]


def test_archiving_is_not_told_as_deleting(scratch):
    before = snapshot(scratch)
    scratch.store("codex").apply(removal.archive, 0)
    assert watched(scratch, before) == [("codex", "archived", "c")]


def test_edits_that_bypass_oa_are_told_even_with_no_new_timestamp(scratch):
    before = snapshot(scratch)
    scratch.write(task("a", priority=0), task("c", status="closed"), task("d"))
    assert sorted(watched(scratch, before)) == [
        ("outside oa", "created", "d"),
        ("outside oa", "deleted", "b"),
        ("outside oa", "priority 2 → 0", "a"),
    ]


def test_fingerprints_find_what_bypassed_oa_while_no_one_watched(scratch):
    then, looked = activity.fingerprints(snapshot(scratch).file), clock.now()
    scratch.store("codex").apply(tasks.start, "a")
    scratch.write(scratch.tasks["a"], task("b", "Retitled"), task("d"))
    acts = activity.while_closed(snapshot(scratch), then, looked)
    assert {act.task: act.what for act in acts} == {"b": "changed", "c": "deleted", "d": "created"}


def test_approved_work_is_told_under_the_worker_and_the_approval_under_the_person(scratch):
    scratch.store("bot").apply(tasks.start, "a")
    work = {"capability": "execute", "task_id": "a", "summary": "Added login"}
    proposal = submitting.submit(scratch.store("bot"), work)
    decisions.approve(scratch.store("dev", person=True), proposal.id)
    approval, report, *_ = activity.feed(snapshot(scratch), ())
    assert (approval.who, report.who, report.what) == ("dev", "bot", "Added login")


def test_a_failure_is_told_without_the_commands_output(scratch):
    scratch.store("bot").apply(lambda draft: draft.note("work.failed", "Tests fail:\nF..F", "a"))
    assert [act.what for act in activity.feed(snapshot(scratch), ())] == ["Tests fail:"]


def test_an_edit_to_an_agents_list_is_not_told_again_as_its_own(scratch):
    scratch.store("codex", "s1").apply(todos.add, "s1", "Read")
    before = snapshot(scratch)
    scratch.store("dev", person=True).apply(todos.add, "s1", "Test")
    assert [who for who, *_ in watched(scratch, before)] == ["dev", "codex"]
