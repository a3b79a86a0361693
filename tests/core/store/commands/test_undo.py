import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import removal, tasks, todos
from oa_tui.core.store.commands.undo import redo, undo
from oa_tui.core.workers.proposals import decisions, submitting
from tests.support import items, task


@pytest.fixture
def dev(scratch):
    """Applies a command as the person, each time as a new process would."""
    held = task("held", status="in_progress", assignee="claude", session="s1", custom=[1])
    scratch.write(task("a"), task("b"), held)
    scratch.write_session("s1", items("in_progress", "pending", "pending"))
    return lambda *command, **more: scratch.store("dev", person=True).apply(*command, **more)


@pytest.fixture
def codex(scratch):
    return scratch.store("codex").apply


def state(scratch):
    records = {key: record | {"updatedAt": None} for key, record in scratch.tasks.items()}
    return records, scratch.session("s1")["todos"]


def refusal(scratch, dev, step=undo):
    before = state(scratch), scratch.ledger
    with pytest.raises(OaError) as caught:
        dev(step)
    assert (state(scratch), scratch.ledger) == before
    return caught.value


def close_both(draft):
    tasks.close(draft, "a")
    tasks.close(draft, "b")


@pytest.mark.parametrize(
    "command",
    [
        (tasks.start, "a"),
        (tasks.close, "held"),
        (tasks.release, "held"),
        (tasks.create, {"title": "New"}),
        (tasks.update, "a", {"assignee": "codex", "labels": ["x"]}),
        (tasks.comment, "a", "Hello"),
        (tasks.add_dependency, "a", "b"),
        (removal.delete, "b"),
        (close_both,),
        (todos.add, "s1", "More"),
        (todos.start_and_complete, "s1", "1"),
        (todos.move, "s1", "2", "cancelled"),
        (todos.switch, "s1", "3"),
        (todos.shift, "s1", "3", -2),
    ],
    ids=lambda command: command[0].__name__,
)
def test_undo_restores_the_earlier_state_and_redo_the_later(scratch, dev, command):
    before = state(scratch)
    dev(*command)
    after = state(scratch)
    assert after != before
    for _ in range(2):
        undone = dev(undo)
        assert state(scratch) == before
        assert dev(redo).what == undone.what
        assert state(scratch) == after


def test_steps_are_walked_back_and_forth_in_order(scratch, dev):
    for priority in (0, 1, 3):
        dev(tasks.update, "a", {"priority": priority})
    steps = (undo, undo, redo, undo, undo, undo, redo, redo, redo, redo)
    seen = [dev(step) and scratch.tasks["a"]["priority"] for step in steps]
    assert seen == [1, 0, 1, 0, 2, None, 0, 1, 3, None]


def test_a_new_edit_ends_the_redos(dev):
    dev(tasks.close, "a")
    dev(undo)
    dev(tasks.close, "b")
    assert dev(redo) is None


def test_only_ones_own_edits_and_fields_are_undone(scratch, dev, codex):
    dev(tasks.update, "a", {"priority": 0})
    codex(tasks.update, "a", {"title": "Theirs"})
    scratch.store("lead", person=True).apply(tasks.close, "b")
    dev(undo)
    assert dev(undo) is None
    a, b = scratch.tasks["a"], scratch.tasks["b"]
    assert (a["priority"], a["title"], b["status"]) == (2, "Theirs", "closed")


def test_a_bulk_edit_is_refused_whole_when_one_task_has_changed(scratch, dev, codex):
    dev(close_both)
    codex(tasks.reopen, "a")
    error = refusal(scratch, dev)
    assert (error.check, error.task_id) == ("changed_since", "a") and "status" in error.reason


def test_a_new_task_that_others_depend_on_is_kept(scratch, dev, codex):
    codex(tasks.add_dependency, "a", dev(tasks.create, {"title": "New"}).id)
    assert "has been linked" in refusal(scratch, dev).reason


def test_undo_obeys_the_in_progress_limit(scratch, dev):
    dev(tasks.release, "held")
    scratch.store("claude", "s1").apply(tasks.start, "a")
    assert refusal(scratch, dev).check == "single_in_progress"


def test_undo_obeys_the_cycle_rule(scratch, dev, codex):
    codex(tasks.add_dependency, "a", "b")
    dev(tasks.remove_dependency, "a", "b")
    codex(tasks.add_dependency, "b", "a")
    assert refusal(scratch, dev).check == "no_cycles"


def test_a_todo_undo_keeps_the_agents_later_work(scratch, dev):
    dev(todos.move, "s1", "3", "cancelled")
    scratch.store("claude", "s1").apply(todos.move, "s1", "1", "completed")
    dev(undo)
    assert scratch.statuses("s1") == ["completed", "pending", "pending"]


def test_a_todo_that_changed_since_is_named(scratch, dev):
    dev(todos.switch, "s1", "2")
    scratch.store("claude", "s1").apply(todos.move, "s1", "2", "completed")
    assert '"Step 2" has changed' in refusal(scratch, dev).reason


def test_a_decision_is_not_undone_but_can_be_skipped(scratch, dev):
    dev(tasks.close, "b")
    given = {"capability": "plan", "task_id": "a", "steps": ["Do it"]}
    plan = submitting.submit(scratch.store("codex"), given)
    decisions.approve(scratch.store("dev", person=True), plan.id)
    assert "cannot be taken back" in refusal(scratch, dev).reason
    dev(undo, skip=True)
    dev(undo)
    assert [scratch.tasks[key]["status"] for key in "ab"] == ["in_progress", "open"]


def test_archiving_is_undone_and_redone(scratch, dev, codex):
    codex(tasks.close, "a", None)
    before = state(scratch)
    dev(removal.archive, -1)
    assert dev(undo).what == "archived · Task a"
    assert state(scratch) == before and scratch.project.archive.read_bytes() == b""
    dev(redo)
    assert scratch.store().board().archived == {"a"} and "a" not in scratch.tasks
    dev(undo)
    codex(tasks.reopen, "a")
    assert "not closed" in refusal(scratch, dev, redo).reason


def test_a_skipped_redo_is_no_step_to_undo(scratch, dev, codex):
    dev(tasks.close, "b")
    dev(tasks.update, "a", {"priority": 0})
    dev(undo)
    codex(tasks.update, "a", {"priority": 4})
    assert refusal(scratch, dev, redo).check == "changed_since"
    dev(redo, skip=True)
    assert dev(undo).what == "closed · Task b"
