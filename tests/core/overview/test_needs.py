from datetime import timedelta

from oa_tui.core.base import clock
from oa_tui.core.overview import needs as attention
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import tasks
from oa_tui.core.workers.proposals import submitting
from tests.support import items, task


def needs(scratch, later=0):
    return attention.needs(
        take_snapshot(scratch.store().reader), clock.now() + timedelta(hours=later)
    )


def session(scratch, key, state):
    scratch.write_session(key, items("pending"), state=state, updatedAt=clock.iso(clock.now()))


def plan(scratch, key=None):
    given = {"capability": "plan", "task_id": "a", "steps": ["Do it"]}
    return submitting.submit(scratch.store("codex", key), given)


def test_needs_are_ranked_from_waiting_agents_down_to_damaged_files(scratch):
    stale = task("b", status="in_progress", assignee="gemini")
    scratch.write("{broken", task("c", blocks=["lost"]), stale, task("a"))
    session(scratch, "s1", "stalled")
    session(scratch, "s2", "waiting")
    session(scratch, "s3", "working")
    plan(scratch)
    assert [need.kind for need in needs(scratch)] == [
        "waiting",
        "stalled",
        "proposal",
        "stale_claim",
        "missing_dependency",
        "unreadable_line",
    ]


def test_an_agent_that_waits_on_its_own_proposal_is_one_need(scratch):
    session(scratch.write(task("a")), "s1", "waiting")
    plan(scratch, "s1")
    assert [need.kind for need in needs(scratch)] == ["proposal"]


def test_an_outdated_proposal_says_so(scratch):
    plan(scratch.write(task("a")))
    scratch.store("claude").apply(tasks.close, "a")
    assert [n.text for n in needs(scratch)] == [
        "codex proposes a plan of 1 step (outdated): Task a"
    ]


def test_a_session_that_waited_a_day_ago_is_no_need(scratch):
    session(scratch, "s1", "waiting")
    assert (len(needs(scratch, later=23)), len(needs(scratch, later=25))) == (1, 0)


def test_a_need_keeps_its_key_as_it_ages(scratch):
    scratch.write(task("a")).store("codex").apply(tasks.start, "a")
    assert needs(scratch) == []
    (first,), (second,) = needs(scratch, later=5), needs(scratch, later=9)
    assert first.key == second.key and first.text != second.text


def test_one_stopped_agent_is_one_need_however_long_it_is_left(scratch):
    session(scratch.write(task("a")), "s1", "stalled")
    scratch.store("claude", "s1").apply(tasks.start, "a")
    assert [need.kind for need in needs(scratch, later=5)] == ["stalled"]
    assert [need.kind for need in needs(scratch, later=25)] == ["stale_claim"]


def test_open_steps_are_no_need_if_the_work_was_dropped_or_a_review_asked_for_them(scratch):
    steps = [{"content": text, "status": "pending"} for text in ("Review: Why?", "Document")]
    closed = {"status": "closed", "closedAt": clock.iso(clock.now()), "steps": steps}
    said = [{"id": "c", "text": "Sent back.\n- Review: Why?"}]
    scratch.write(task("a", resolution="wont_do", **closed), task("b", comments=said, **closed))
    assert [n.text for n in needs(scratch)] == ['Task b was closed with 1 step open: "Document"']
