"""The file of what an agent is seen doing: private, bounded, and cheap to add to."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.base import clock
from oa_tui.core.sessions import activity, recorder
from oa_tui.core.sessions.observation import MAX_TEXT, Observation
from oa_tui.core.sessions.summary import Summary, after
from oa_tui.core.storage import commit
from oa_tui.core.store.commands import config, tasks, todos
from tests.claude_contract import completed
from tests.core.processes import die, steps_of, with_fault
from tests.hooks.driver import Hooked
from tests.support import STRESS, task


def log_of(scratch, session="s1"):
    return activity.path_of(scratch.project, session)


def test_only_the_user_can_read_commands_and_no_export_has_them(scratch):
    scratch.commit()
    Hooked(scratch).send("PermissionRequest", tool_name="Bash", tool_input={"command": "s3cret"})
    holders = [p for p in scratch.root.rglob("*") if p.is_file() and b"s3cret" in p.read_bytes()]
    assert holders == [log_of(scratch)]
    assert (holders[0].stat().st_mode & 0o777, holders[0].parent.stat().st_mode & 0o777) == (
        0o600,
        0o700,
    )
    assert "s3cret" not in scratch.run("export").stdout


def test_the_file_stays_under_its_limit_after_many_calls(scratch):
    calls = 100_000 if STRESS else 20_000  # Either fills the file several times over.
    Hooked(scratch).prompt()
    path, largest = log_of(scratch), 0
    log = activity.read(path)
    for number in range(calls):
        seen = Observation("tool_end", 1.0 + number, tool="Bash", detail=f"make {number}")
        summary = activity.append(path, log, seen._replace(tokens=(2, 1, 0, 0)))
        # Reading the file back each time, as a hook does, would take a minute.
        log = activity.read(path) if number % 50 == 0 else activity.Log(summary, number % 50)
        largest = max(largest, path.stat().st_size)
    assert activity.MAX_BYTES / 2 < largest <= activity.MAX_BYTES
    summary = activity.read(path).summary
    assert summary.last_tool.detail == f"make {calls - 1}"
    assert summary.tokens[:2] == (2 * calls, calls)
    assert summary.place.cwd == str(scratch.root)


def test_huge_requests_keep_it_under_its_limit_too(scratch):
    agent = Hooked(scratch)
    for number in range(60 if STRESS else 30):
        command = {"command": f"{number} " + "🛒" * 100_000}
        agent.send("PermissionRequest", tool_name="Bash", tool_input=command)
        assert log_of(scratch).stat().st_size <= activity.MAX_BYTES
    assert len(agent.session.status.asking.text) == MAX_TEXT


@pytest.mark.parametrize("damage", [b'{"kind":"tool_e', b"\xff\x00", b'{"kind":7}', b"[]", b"3"])
def test_a_damaged_record_costs_that_record_alone(scratch, damage):
    Hooked(scratch).send("SessionStart")
    path, seen = log_of(scratch), []
    path.write_bytes(b"")
    for number in range(110):
        seen.append(Observation("tool_end", 1.0 + number, tool=f"T{number}", tokens=(1, 1, 0, 0)))
        activity.append(path, activity.read(path), seen[-1])
    lines = path.read_bytes().splitlines(keepends=True)
    last_summary = max(n for n, line in enumerate(lines) if line.startswith(b'{"summary"'))
    for index, lost in ((last_summary, None), (len(lines) - 3, seen[-3])):
        path.write_bytes(b"".join([*lines[:index], damage + b"\n", *lines[index + 1 :]]))
        expected = Summary()
        for observation in seen:
            expected = expected if observation is lost else after(expected, observation)
        assert activity.read(path).summary == expected


def test_an_event_after_a_half_written_one_arrives(scratch):
    (agent := Hooked(scratch)).prompt()
    with log_of(scratch).open("ab") as file:
        file.write(b'{"kind":"tool_st')
    agent.send("Stop")
    assert agent.session.state == "idle"


def test_30_agents_at_once_lose_nothing_while_the_board_is_locked(scratch):
    steps = 10 if STRESS else 2

    def work(number):
        for step in range(1, steps + 1):
            given = {"todos": [{"content": f"Step {n}"} for n in range(step)]}
            payload = {"session_id": f"s{number}", "hook_event_name": "PostToolUse"}
            payload |= {"tool_name": "TodoWrite", "tool_input": given}
            scratch.run("hook", "claude", stdin=completed(payload))

    with commit.board_locked(scratch.project, 1), ThreadPoolExecutor(30) as pool:
        list(pool.map(work, range(30)))
    assert not (scratch.project.local / "hook.log").exists()
    for number in range(30):
        key = f"s{number}"
        logged = [entry["desc"] for entry in scratch.ledger if entry["list"] == key]
        assert logged == [f'added "Step {n}"' for n in range(steps)]
        assert log_of(scratch, key).read_text().count('"kind":"tool_end"') == steps
        assert len(scratch.statuses(key)) == steps


def test_parallel_calls_of_one_session_and_a_persons_edits_all_arrive(scratch):
    def create(number):
        if number % 3 == 0:
            return scratch.store("dev", person=True).apply(todos.add, "s1", f"Item {number}")
        fields = {
            "tool_input": {"subject": f"Item {number}"},
            "tool_response": {"task": {"id": str(number)}},
        }
        payload = {"session_id": "s1", "hook_event_name": "PostToolUse", "tool_name": "TaskCreate"}
        return scratch.run("hook", "claude", stdin=completed(payload | fields))

    create(1)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(create, range(2, 20)))
    listed = sorted(todo["content"] for todo in scratch.session("s1")["todos"])
    assert listed == sorted(f"Item {number}" for number in range(1, 20))
    assert len(scratch.ledger) == 19


def test_what_a_killed_writer_left_does_not_undo_a_later_hook(scratch):
    def claim(key):
        return lambda: scratch.store("claude", "s1").apply(tasks.start, key) and None

    scratch.write(task("a"))
    (agent := Hooked(scratch)).write(">cart")
    claim("a")()
    scratch.store().apply(tasks.release, "a")
    renames = [step for step, name in enumerate(steps_of(claim("a"))) if name == "replace"]
    scratch.store().apply(tasks.release, "a")
    assert with_fault(claim("a"), renames[-1], die) == {"killed": True}
    agent.write("+cart >tax")
    assert agent.shown == "+cart >tax"
    scratch.store().apply(tasks.comment, "a", "Recovered")
    assert agent.shown == "+cart >tax"
    assert [e["desc"] for e in scratch.ledger[-3:]][1:] == ["started", "commented"]


def test_an_event_is_recorded_even_if_the_sessions_own_lock_is_stuck(scratch, monkeypatch):
    monkeypatch.setattr(activity, "_LOCK_WAIT", 0.05)
    (agent := Hooked(scratch)).prompt()
    with activity.locked(scratch.project, "s1"):
        agent._call(agent.payload("Stop"))
    assert agent.session.state == "idle"
    assert "stayed locked" in (scratch.project.local / "hook.log").read_text()


def test_a_busy_session_keeps_its_public_file_current(scratch):
    (agent := Hooked(scratch)).write(">cart")
    path = scratch.project.todos / "s1.json"
    path.write_text(json.dumps(scratch.session("s1") | {"updatedAt": "2025-01-01T00:00:00.000Z"}))
    agent.tool()
    assert scratch.session("s1")["updatedAt"].startswith("2025-01-01")
    os.utime(path, (old := path.stat().st_mtime - recorder.HEARTBEAT - 1, old))
    agent.tool()
    assert not scratch.session("s1")["updatedAt"].startswith("2025-01-01")


@pytest.mark.parametrize("now", [1_700_000_000.0, 1_700_000_000.007, 1_798_761_599.9999])
def test_a_hook_spells_the_time_as_the_rest_of_oa_does(monkeypatch, now):
    monkeypatch.setattr("time.time", lambda: now)
    assert recorder.timestamp() == clock.iso(clock.now())


@pytest.mark.parametrize("name", catalog.built_in())
def test_no_hook_imports_anything_but_the_standard_library(scratch, name):
    class Traced(Hooked):
        def _call(self, payload):
            code = (
                "import sys; before = set(sys.modules); import oa_tui.hooks.entry as e; "
                "e.run(sys.argv[1:]); print(*set(sys.modules) - before, file=sys.stderr)"
            )
            command = [sys.executable, "-c", code, name]
            done = subprocess.run(
                command, input=json.dumps(payload), capture_output=True, text=True
            )
            imported.update(module.partition(".")[0] for module in done.stderr.split())
            return json.loads(done.stdout or "{}")

    scratch.store().apply(config.set_guard, name, on=True)
    (scratch.root / ".codex").mkdir()
    (scratch.root / ".codex" / "config.toml").write_text("[tools]\n")
    imported, agent = set(), Traced(scratch, name)
    agent.send("SessionStart")
    agent.write(">cart")
    assert "hashlib" not in imported
    assert "datetime" not in imported or {"sqlite3", "tomllib"} & imported
    scratch.store("dev", person=True).apply(todos.add, "s1", "mail")
    assert agent.is_sent_on(last_assistant_message="Done for now.")
    Traced(scratch, name, "s2").send("SessionStart", source="clear")
    assert imported - sys.stdlib_module_names == {"oa_tui"}
    assert not {"dataclasses", "subprocess"} & imported
    assert ("sqlite3" in imported) == (name == "copilot")  # Its list is in a database.
