"""Faults at each step of a write. The steps are found by watching one, so new ones are covered."""

import errno
import os
import resource
import signal
from contextlib import contextmanager
from functools import partial

import pytest

from oa_tui.core.base.files import disk
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import removal, tasks, todos
from tests.core.boards import fresh_project, refusal
from tests.core.processes import as_ordinary_user, die, in_child, steps_of, with_fault
from tests.support import STRESS, items, line, task


def close_task(draft):
    tasks.close(draft, "a")


def finish_todo(draft):
    todos.move(draft, "s", "1", "completed")


def both(draft):
    finish_todo(draft)
    close_task(draft)


EVENTS = {close_task: ["task.updated"], finish_todo: ["todo.updated"]}
EVENTS[both] = EVENTS[close_task] + EVENTS[finish_todo]
CHANGING = ("mkdir", "write", "fsync", "replace", "truncate", "unlink")
each_change = pytest.mark.parametrize("change", list(EVENTS) if STRESS else [both])


@contextmanager
def project():
    """With one acknowledged change behind it."""
    with fresh_project() as scratch:
        scratch.write(task("a"), task("b")).write_session("s", items("in_progress"))
        scratch.store().apply(tasks.relabel, "b", ["earlier"])
        yield scratch


def steps(change, moment="c_call"):
    with project() as scratch:
        names = steps_of(lambda: scratch.store().apply(change), moment)
    assert {"write", "fsync", "replace"} <= set(names)
    return list(enumerate(names))


def fault_points(change, moment="c_call"):
    """Every step under stress, and otherwise those around which the disk changes."""
    return [(step, name) for step, name in steps(change, moment) if STRESS or name in CHANGING]


def around_changes(names):
    """The steps just before and after the disk changes. A kill between two finds it the same."""
    changing = [step for step, name in enumerate(names) if name in CHANGING]
    return sorted({*changing, *(step + 1 for step in changing)} - {len(names)})


def attempt(scratch, change, *fault):
    return with_fault(lambda: scratch.store().apply(change), *fault)


def settled(scratch, change):
    """Whether the change stands, having checked that it is all there or not there at all."""
    assert list(scratch.tasks) == ["a", "b"] and len(scratch.statuses("s")) == 1
    shown = scratch.tasks["a"]["status"]
    seen = take_snapshot(scratch.store().reader)
    assert (seen.board.task("a").status, seen.notices) == (shown, ())
    scratch.store(wait=5).apply(tasks.relabel, "b", ["later"])
    assert scratch.tasks["a"]["status"] == shown
    assert scratch.tasks["b"]["labels"] == ["earlier", "later"]
    made = ["task.updated"] * (shown == "closed")
    made += ["todo.updated"] * (scratch.statuses("s") == ["completed"])
    assert made in ([], EVENTS[change])
    assert [todo.status for todo in seen.sessions["s"].todos] == scratch.statuses("s")
    assert [entry["event"] for entry in scratch.ledger] == ["task.updated", *made, "task.updated"]
    left = [path.name for path in scratch.project.folder.rglob("*") if path.is_file()]
    safe_copy = ["state.json", "tasks", "project", "changes", "removed"]
    usual = ["project.json", "tasks.jsonl", ".gitignore", "ledger.jsonl", "s.json", "lock"]
    assert sorted(name.partition("-")[0] for name in left) == sorted(usual + safe_copy)
    return bool(made)


def raising(error):
    def fault():
        raise error

    return fault


def test_the_data_reaches_the_disk_before_the_rename():
    names = [name for _, name in steps(close_task)]
    before = [name for name in names[: names.index("replace")] if name in ("write", "fsync")]
    assert before == ["write", "fsync"] * (len(before) // 2) != []


@each_change
def test_a_kill_at_any_step_leaves_all_of_the_change_or_none(change):
    stood = []
    for step, _ in fault_points(change):
        with project() as scratch:
            assert attempt(scratch, change, step, die) == {"killed": True}
            stood.append(settled(scratch, change))
    assert stood == sorted(stood) and set(stood) == {False, True}


def test_a_second_kill_during_recovery_does_no_harm():
    names = [name for _, name in steps(both)]
    commit = names.index("replace")
    for first in around_changes(names) if STRESS else [commit + 1]:
        with project() as scratch:
            attempt(scratch, both, first, die)
            recovery = steps_of(partial(scratch.store().apply, lambda draft: None))
        for second in around_changes(recovery):
            with project() as scratch:
                attempt(scratch, both, first, die)
                assert attempt(scratch, lambda draft: None, second, die) == {"killed": True}
                assert settled(scratch, both) == (first > commit)


@each_change
def test_an_interrupt_just_after_any_step_leaves_all_of_the_change_or_none(change):
    for step, _ in fault_points(change, "c_return"):
        with project() as scratch:
            outcome = attempt(scratch, change, step, raising(KeyboardInterrupt), "c_return")
            assert "KeyboardInterrupt" in outcome["crash"]
            settled(scratch, change)


@each_change
@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EIO] if STRESS else [errno.ENOSPC])
def test_a_failure_at_any_step_is_acknowledged_exactly_when_the_change_stands(change, code):
    fault = raising(OSError(code, os.strerror(code)))
    for step, name in fault_points(change):
        if name not in ("close", "flock", "__exit__"):
            with project() as scratch:
                outcome = attempt(scratch, change, step, fault)
                assert "result" in outcome or outcome.get("error") == "io_error", (name, outcome)
                assert settled(scratch, change) == ("result" in outcome), (step, name, outcome)


def test_a_real_size_limit_fails_cleanly_wherever_it_bites():
    def limited(scratch, size):
        warnings = []
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        scratch.store(warn=warnings.append).apply(both)
        return warnings

    seen = set()
    for size in range(0, 2000, 10 if STRESS else 130):
        with project() as scratch:
            # A long ledger is the first file to meet the limit, after the change has been made.
            with scratch.project.ledger.open("a") as ledger:
                ledger.write("\n" * 400)
            outcome = in_child(lambda: limited(scratch, size))  # noqa: B023
            assert settled(scratch, both) == ("result" in outcome), (size, outcome)
        seen.add(outcome.get("error") or ("warned" if outcome["result"] else "saved"))
    assert seen == {"io_error", "warned", "saved"}


@pytest.mark.parametrize("name", [".", "tasks.jsonl", "local", "local/todos", "local/ledger.jsonl"])
def test_a_read_only_file_or_folder_loses_nothing(name):
    def write():
        as_ordinary_user(scratch.root)
        path.chmod(mode & ~0o222)
        warnings = []
        scratch.store(warn=warnings.append).apply(both)
        return warnings

    with project() as scratch:
        path = scratch.project.folder / name
        mode = path.stat().st_mode
        outcome = in_child(write)
        path.chmod(mode)
        assert outcome.get("error") == "io_error" or outcome.get("result"), outcome
        assert settled(scratch, both) == ("result" in outcome)


def append_unlocked(scratch, id):
    with scratch.project.tasks.open("a") as file:
        file.write(line(task(id)) + "\n")


def test_a_writer_that_takes_no_lock_keeps_its_change_at_any_step_but_the_rename_itself():
    for step, name in fault_points(close_task):
        if name != "replace":
            with project() as scratch:
                outcome = attempt(scratch, close_task, step, lambda: append_unlocked(scratch, "z"))
                assert outcome == {"result": None}
                statuses = {id: record["status"] for id, record in scratch.tasks.items()}
                assert statuses == {"a": "closed", "b": "open", "z": "open"}, (step, name)
                assert len(scratch.ledger) == 2


def test_such_a_writer_keeps_its_change_even_at_the_last_step_before_the_rename():
    step = [name for _, name in steps(close_task)].index("replace") - 1
    with project() as scratch:
        attempt(scratch, close_task, step, lambda: append_unlocked(scratch, "z"))
        assert (scratch.tasks["a"]["status"], "z" in scratch.tasks) == ("closed", True)


def test_an_interrupt_on_the_way_to_a_file_stays_an_interrupt(scratch):
    scratch.write_session("s", [])
    read = partial(disk.read, scratch.project.todos / "s.json")
    read()
    for step in range(len(steps_of(read, "c_return"))):
        outcome = with_fault(read, step, raising(KeyboardInterrupt), "c_return")
        assert "KeyboardInterrupt" in outcome["crash"]


def test_the_rules_are_checked_again_after_such_a_writer(scratch):
    def start(draft):
        tasks.start(draft, "a")
        scratch.write(task("a", status="closed"))

    outcome = in_child(lambda: scratch.write(task("a")).store().apply(start))
    assert outcome["check"] == "start_from_open"
    assert (scratch.tasks["a"]["status"], scratch.ledger) == ("closed", [])


def test_we_give_up_on_a_writer_that_never_stops(scratch):
    def close(draft):
        tasks.close(draft, "a")
        append_unlocked(scratch, f"z{len(scratch.tasks)}")

    outcome = in_child(lambda: scratch.write(task("a")).store().apply(close))
    assert outcome["check"] == "concurrent_write"
    assert (scratch.tasks["a"]["status"], scratch.ledger) == ("open", [])


@pytest.mark.parametrize("journal", [b"", b'[[["0.oa-tmp", "tasks.js', b"null", b"\xff"])
def test_a_damaged_journal_is_discarded(journal):
    with project() as scratch:
        (scratch.project.local / "journal").write_bytes(journal)
        assert not settled(scratch, both)


def test_a_file_in_the_place_of_the_local_folder_is_named(scratch):
    scratch.write(task("a")).project.local.write_text("")
    error = refusal(scratch.store(), close_task)
    assert error.error == "io_error" and "local" in error.reason


@pytest.mark.parametrize("in_git", [False, True])
def test_readers_see_all_of_an_archiving_that_was_killed_or_none(in_git):
    @contextmanager
    def closed_task():
        with project() as scratch:
            if in_git:
                scratch.git("init")
            scratch.store().apply(tasks.close, "a")
            yield scratch, lambda: scratch.store().apply(removal.archive, 0) and None

    with closed_task() as (_, archive):
        renames = [step for step, name in enumerate(steps_of(archive)) if name == "replace"]
    outcomes = []
    for step in renames:
        with closed_task() as (scratch, archive):
            assert with_fault(archive, step, die) == {"killed": True}
            seen = take_snapshot(scratch.store().reader)
            assert ("a" in seen.board.tasks) != ("a" in seen.board.archived) and not seen.problems
            outcomes.append("a" in seen.board.archived)
    assert outcomes == [False, True, True]


def test_one_failed_read_does_not_cost_the_safe_copy(monkeypatch):
    with project() as scratch:
        failures, real_open = [OSError(errno.EIO, "Input/output error")], os.open

        def failing_once(path, *more, **options):
            if str(path).endswith("state.json") and failures:
                raise failures.pop()
            return real_open(path, *more, **options)

        monkeypatch.setattr(os, "open", failing_once)
        scratch.store().apply(close_task)
        assert not failures and settled(scratch, close_task)
