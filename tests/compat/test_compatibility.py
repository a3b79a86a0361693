"""What each release stored and answered. Add folders here, and never edit one."""

import json

import pytest

from oa_tui import api
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import undo
from tests.compat.conftest import VERSIONS
from tests.compat.surface import surface
from tests.mcp.client import connected

FIRST, *LATER = VERSIONS
only_the_first = pytest.mark.parametrize("version", [FIRST], ids=[FIRST.name])


def as_then(value, recorded):
    """The value less whatever members have been added since."""
    if isinstance(value, dict) and isinstance(recorded, dict):
        return {key: as_then(value[key], recorded[key]) for key in recorded if key in value}
    if isinstance(value, list) and isinstance(recorded, list) and len(value) == len(recorded):
        return [as_then(*pair) for pair in zip(value, recorded, strict=True)]
    return value


def correct_wrong_results(version, call):
    """Where a release gave a wrong answer, the right one is expected instead."""
    if (version.name, call["args"]) == ("v1", ["sessions"]):
        call["output"][0]["taskId"] = "oa-7e15c7.2"  # It said null for a session that held this.


def test_every_command_option_and_function_is_still_there(version):
    assert set((version / "surface.txt").read_text().splitlines()) - set(surface()) == set()


def test_the_stored_files_open_with_no_problem(stored):
    snapshot = take_snapshot(stored.store().reader)
    assert snapshot.problems == ()
    assert snapshot.board.tasks.keys() == stored.tasks.keys()
    proposals = list(stored.project.proposals.glob("*.json"))
    assert (len(snapshot.board.archived), len(snapshot.inbox)) == (1, len(proposals))
    assert len(snapshot.recent) == len(stored.ledger)


def test_recorded_commands_give_the_same_answers(version, stored):
    for call in map(json.loads, (version / "calls.jsonl").read_text().splitlines()):
        done = stored.run(*call["args"], "--json", stdin=call.get("stdin", ""))
        correct_wrong_results(version, call)
        answer = done.returncode, as_then(json.loads(done.stdout), call["output"])
        assert answer == (call["status"], call["output"]), call["args"]


@pytest.mark.parametrize("version", LATER, ids=lambda folder: folder.name)
def test_recorded_mcp_calls_give_the_same_answers(version, stored, tmp_path_factory):
    with connected(tmp_path_factory.mktemp("server")) as agent:
        agent.visit(stored.root)
        for call in map(json.loads, (version / "mcp.jsonl").read_text().splitlines()):
            result = agent.call(**call["arguments"])
            answer = result.is_error, as_then(json.loads(result.content[0].text), call["output"])
            assert answer == (call["isError"], call["output"]), call["arguments"]


@only_the_first
def test_the_api_reads_and_changes_them(stored):
    tasks = api.TaskService(stored.root, actor="codex")
    ready = [task.title for task in tasks.ready(api.Filter(status=["open"]))]
    assert ready == ["Checkout", "Write the guide"]
    closed = tasks.close(tasks.claim_next().id, reason="Written")
    assert (closed.title, closed.close_reason) == ("Write the guide", "Written")
    assert api.ProjectService(stored.root).load().project_id == "shop"
    todos = api.TodoService(stored.root, session="s1").read()
    assert [todo.content for todo in todos] == ["Read the API", "Call it", "Handle a decline"]


@only_the_first
def test_a_stored_edit_can_be_undone(stored):
    step = stored.store("dev", person=True).apply(undo.undo)
    receipt = stored.tasks[step.task]
    assert (receipt["title"], receipt["priority"]) == ("Send a receipt", 2)


@only_the_first
def test_stored_steering_reaches_the_agent(stored):
    payload = {"session_id": "s1", "cwd": str(stored.root), "hook_event_name": "UserPromptSubmit"}
    assert "Handle a decline" in stored.run("hook", "claude", stdin=payload).stdout


def test_an_export_restores_the_board(version, stored, scratch):
    scratch.oa("import", version / "export.json")
    assert scratch.tasks == stored.tasks
    assert scratch.project.archive.read_bytes() == stored.project.archive.read_bytes()


@only_the_first
def test_a_stored_project_is_protected_from_its_first_write_on(stored):
    whole = stored.data
    stored.write_bytes(whole.splitlines(keepends=True)[0])
    stored.commit("An earlier state of the board")
    stored.write_bytes(whole)
    stored.oa("create", "The first write")
    before = stored.oa("export")
    stored.git("reset", "--hard")
    stored.git("clean", "-fdx")
    assert stored.oa("export") == before and len(before["tasks"]) == 6


@only_the_first
def test_hooks_as_the_first_release_wired_them_keep_working(stored):
    def state_after(event, **fields):
        payload = {"session_id": "o1", "cwd": str(stored.root), "hook_event_name": event}
        stored.run("hook", "opencode", stdin=payload | fields)
        return stored.oa("sessions")[0]["state"]

    assert state_after("UserPromptSubmit", prompt="Go") == "working"
    assert state_after("Notification") == "waiting"
    assert state_after("PostToolUse") == "working"
    assert state_after("StopFailure") == "idle"
    assert not (stored.project.local / "hook.log").exists()


@only_the_first
def test_doctor_says_when_set_up_should_be_run_again(stored):
    stored.oa("setup", "codex", "--yes")
    path = stored.root / ".codex" / "hooks.json"
    hooks = json.loads(path.read_text())
    for event in ("PreToolUse", "Interrupt", "PostCompact", "SubagentStart"):
        del hooks["hooks"][event]
    path.write_text(json.dumps(hooks))
    assert "run `oa setup codex`" in stored.oa("doctor")["agents"]["codex"]["obstacles"][0]
