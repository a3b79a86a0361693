"""When a session waits for a person, and when it no longer does."""

import json
import time

import pytest

from oa_tui.core.base import clock, processes
from oa_tui.core.overview import needs
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.sessions import summary
from oa_tui.core.store.commands import config, sessions
from tests.hooks.driver import Hooked
from tests.hooks.standin import standing_in

DEPLOY = {"command": "cat - deploy.log"}
QUESTION = {"questions": [{"question": "Which?", "options": [{"label": "A"}, {"label": "B"}]}]}
QUESTION_TOOLS = {"claude": "AskUserQuestion", "codex": "request_user_input", "gemini": "ask_user"}


def ask_permission(agent):
    agent.prompt()
    if agent.name == "gemini":
        agent.send("PreToolUse", tool_name="run_shell_command", tool_input=DEPLOY)
        details = {"type": "exec"} | DEPLOY
        agent.send("Notification", notification_type="ToolPermission", details=details)
    elif agent.name == "opencode":
        agent.send("Notification", tool_name="bash", tool_input=DEPLOY, tool_use_id="per_1")
    else:
        agent.send("PreToolUse", tool_name="Bash", tool_input=DEPLOY, tool_use_id="call_1")
        agent.send("PermissionRequest", tool_name="Bash", tool_input=DEPLOY)


def needed(scratch):
    return [need.text for need in needs.needs(take_snapshot(scratch.store().reader), clock.now())]


def note(path, **line):
    """Adds a line to a transcript."""
    with path.open("a") as file:
        file.write(
            json.dumps({"timestamp": clock.iso(clock.at(clock.now().timestamp() + 1))} | line)
        )
        file.write("\n")


@pytest.fixture
def transcript(tmp_path):
    (path := tmp_path / "transcript.jsonl").write_text("not json\n")
    return path


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_a_request_for_permission_says_what_for(scratch, name):
    ask_permission(Hooked(scratch, name))
    (listed,) = scratch.oa("sessions")
    assert listed["state"] == "waiting"
    assert listed["asking"] == {"kind": "permission", "text": DEPLOY["command"], "options": []}
    assert needed(scratch) == [f"{name} wants to run: cat - deploy.log · Build the checkout"]


@pytest.mark.parametrize("name", QUESTION_TOOLS)
def test_a_question_stays_open_while_other_calls_end(scratch, name):
    agent, tool = Hooked(scratch, name), QUESTION_TOOLS[name]
    agent.send("PreToolUse", tool_name=tool, tool_input=QUESTION)
    if name != "codex":
        agent.send("Notification", **{"details": {"type": "ask_user"}} if name == "gemini" else {})
    agent.tool("Read", {"file_path": "cart.py"})
    assert agent.session.status.asking[:3] == ("question", "Which?", ("A", "B"))
    agent.tool(tool, QUESTION)
    assert agent.session.state == "working"


@pytest.mark.parametrize(
    ("name", "event", "fields", "state"),
    [
        ("claude", "PostToolUseFailure", {"tool_name": "Bash", "tool_use_id": "call_1"}, "working"),
        ("claude", "PostToolUseFailure", {"is_interrupt": True}, "idle"),
        ("claude", "Notification", {"notification_type": "idle_prompt"}, "idle"),
        ("codex", "Interrupt", {}, "idle"),
        ("opencode", "Answered", {"tool_use_id": "per_1"}, "working"),
        ("opencode", "Answered", {"tool_use_id": "per_2"}, "waiting"),
        ("opencode", "Idle", {}, "idle"),
        ("gemini", "UserPromptSubmit", {"prompt": "No, do this"}, "working"),
    ],
)
def test_a_hook_settles_the_request_that_it_is_about(scratch, name, event, fields, state):
    ask_permission(agent := Hooked(scratch, name))
    agent.send(event, **fields)
    assert agent.session.state == state


def test_a_refusal_with_a_reason_shows_in_the_models_next_call(scratch, monkeypatch):
    (agent := Hooked(scratch)).send("PermissionRequest", tool_name="Bash", tool_input=DEPLOY)
    agent.send("PreToolUse", tool_name="Read")
    assert agent.session.state == "waiting"
    monkeypatch.setattr(summary, "_SAME_BATCH", 0)
    assert agent.session.state == "working"


def test_a_request_that_names_its_call_stays_until_that_has_a_result(
    scratch, transcript, monkeypatch
):
    monkeypatch.setattr(summary, "_SAME_BATCH", 0)
    ask_permission(agent := Hooked(scratch, transcript_path=str(transcript)))
    agent.send("PreToolUse", tool_name="Read")
    assert agent.session.state == "waiting"
    result = {"type": "tool_result", "tool_use_id": "call_1", "is_error": True}
    transcript.write_text(json.dumps({"type": "user", "message": {"content": [result]}}) + "\n")
    assert agent.session.state == "working"


def test_a_call_that_outlives_its_turn_does_not_revive_it(scratch):
    ask_permission(agent := Hooked(scratch, "codex"))
    agent.send("Interrupt")
    agent.send("PostToolUse", tool_name="Bash", tool_use_id="call_1")
    assert agent.session.state == "idle"


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_an_approved_command_is_seen_running(scratch, name):
    with standing_in(scratch, name) as agent:
        ask_permission(agent)
        agent.start_command("cat - another.log")
        assert agent.session.state == "waiting"
        agent.start_command(DEPLOY["command"])
        assert agent.session.state == "working"


def test_a_command_that_only_begins_alike_answers_nothing(scratch):
    start = "cat - " + "deep/" * 20
    with standing_in(scratch, "claude") as agent:
        agent.prompt()
        agent.send("PermissionRequest", tool_name="Bash", tool_input={"command": f"{start}one"})
        agent.start_command(f"{start}two")
        assert agent.session.state == "waiting"


def test_a_command_that_names_a_file_does_not_answer_for_its_edit(scratch):
    with standing_in(scratch, "claude") as agent:
        agent.prompt()
        edit = {"file_path": "/shop/cart.py", "content": "total = 1"}
        agent.send("PermissionRequest", tool_name="Write", tool_input=edit)
        agent.start_command("cat - /shop/cart.py")
        assert agent.session.state == "waiting"


def test_a_running_command_is_seen_however_long_the_look_takes(scratch, monkeypatch):
    descendants = processes.descendants

    def slowly(process):
        time.sleep(1)
        return descendants(process)

    with standing_in(scratch, "claude") as agent:
        ask_permission(agent)
        agent.start_command(DEPLOY["command"])
        monkeypatch.setattr(processes, "descendants", slowly)
        assert agent.session.state == "working"


ESCAPES = {
    "claude": {"type": "user", "message": {"content": [{"text": "[Request interrupted by user]"}]}},
    "codex": {"type": "event_msg", "payload": {"type": "turn_aborted"}},
    "gemini": {"type": "info", "content": "Request cancelled."},
}


@pytest.mark.parametrize("name", ESCAPES)
def test_escape_shows_in_the_transcript(scratch, transcript, name):
    ask_permission(agent := Hooked(scratch, name, transcript_path=str(transcript)))
    note(transcript, type="tool_result", content=json.dumps(ESCAPES[name]))
    assert agent.session.state == "waiting"
    note(transcript, **ESCAPES[name])
    assert (agent.session.state, needed(scratch)) == ("idle", [])


@pytest.mark.parametrize("name", ESCAPES)
def test_an_escape_before_the_prompt_is_old_news(scratch, transcript, name):
    note(transcript, **ESCAPES[name], timestamp="2025-01-01T00:00:00Z")
    (agent := Hooked(scratch, name, transcript_path=str(transcript))).prompt()
    assert agent.session.state == "working"


def test_codex_shows_a_failed_commands_end_only_in_its_transcript(scratch, transcript):
    ask_permission(agent := Hooked(scratch, "codex", transcript_path=str(transcript)))
    note(transcript, payload={"type": "function_call", "call_id": "call_1"})
    assert agent.session.state == "waiting"
    note(transcript, payload={"type": "function_call_output", "call_id": "call_1"})
    assert agent.session.state == "working"


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_a_turn_that_ends_in_an_error_needs_a_person_and_is_not_sent_on(scratch, transcript, name):
    scratch.store().apply(config.set_guard, name, on=True)
    agent = Hooked(scratch, name, transcript_path=str(transcript))
    agent.prompt()
    agent.write(">cart")
    body = json.dumps({"error": {"message": "rate_limit"}})
    if name == "codex":
        note(transcript, payload={"type": "task_complete", "error": {"message": body}})
    elif name == "gemini":
        assert not agent.is_sent_on(prompt_response="Half done.[no response text]")
        note(transcript, type="error", content=f"[API Error: {body}]")
    else:
        agent.send("StopFailure", error="rate_limit")
    assert (agent.session.state, agent.session.status.error) == ("idle", "rate_limit")
    assert needed(scratch) == [f"{name} stopped on an error: rate_limit · Build the checkout"]


def test_an_error_ends_with_the_next_prompt_or_when_it_is_dismissed(scratch):
    (agent := Hooked(scratch)).prompt()
    agent.send("StopFailure", error="rate_limit")
    agent.prompt()
    assert needed(scratch) == []
    agent.send("StopFailure", error="rate_limit")
    scratch.store("dev", person=True).apply(sessions.dismiss, "s1")
    assert needed(scratch) == []


def test_a_dismissed_agent_is_heard_again_at_its_next_request(scratch):
    ask_permission(agent := Hooked(scratch))
    scratch.store("dev", person=True).apply(sessions.dismiss, "s1")
    assert needed(scratch) == []
    ask_permission(agent)
    assert len(needed(scratch)) == 1


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_subagent_with_no_list_is_credited_to_its_parent(scratch, name):
    parent, child = Hooked(scratch, name), Hooked(scratch, name, agent_id="a7")
    parent.prompt()
    child.send("SubagentStart")
    parent.send("Stop")
    assert parent.session.state == "working"
    ask_permission(child)
    assert parent.session.status.asking.text == DEPLOY["command"]
    child.send("SubagentStop")
    assert [(s["sessionId"], s["state"]) for s in scratch.oa("sessions")] == [("s1", "idle")]


def test_a_codex_parent_may_stop_while_it_plans_or_its_subagent_works(scratch, transcript):
    scratch.store().apply(config.set_guard, "codex", on=True)
    agent = Hooked(scratch, "codex", transcript_path=str(transcript))
    child = Hooked(scratch, "codex", agent_id="a7")
    agent.write(">cart")
    child.send("SubagentStart")
    assert not agent.is_sent_on()
    child.send("SubagentStop")
    for mode in ("plan", "default"):
        note(transcript, payload={"type": "task_started", "collaboration_mode_kind": mode})
        assert agent.is_sent_on() == (mode == "default")


def test_a_gemini_subagents_list_is_kept_apart(scratch):
    agent = Hooked(scratch, "gemini")
    agent.write(">cart")
    agent.send("PreToolUse", tool_name="invoke_agent", tool_input={"prompt": "Look"})
    agent.write(">search")
    agent.tool("invoke_agent", {"prompt": "Look"})
    listed = {s["parentId"]: (s["state"], s["current"]) for s in scratch.oa("sessions")}
    assert listed == {None: ("working", "cart"), "s1": ("ended", "search")}
    agent.write("+cart")
    agent.send("Stop")
    assert (agent.shown, agent.session.state) == ("+cart", "idle")


def test_a_dev_server_in_the_background_is_not_work(scratch):
    (agent := Hooked(scratch)).prompt()
    agent.send("Stop", background_tasks=[{"id": "b1", "type": "shell", "command": "npm run dev"}])
    assert agent.session.state == "idle"


def test_each_token_is_counted_once(scratch, transcript):
    for key, spent in (("m1", 100), ("m1", 100), ("m2", 150)):
        usage = {"input_tokens": 1, "cache_read_input_tokens": spent, "output_tokens": 7}
        note(transcript, message={"id": key, "model": "large", "usage": usage})
    Hooked(scratch, transcript_path=str(transcript)).prompt()
    opencode = Hooked(scratch, "opencode", "s2", model="small")
    opencode.send("PostToolUse", tokens=[100, 7, 100, 900])
    opencode.send("Stop", tokens=[150, 7, 150, 900])
    assert {s["model"]: s["tokens"] for s in scratch.oa("sessions")} == {
        "large": {"input": 252, "output": 14, "context": 151, "contextLimit": None},
        "small": {"input": 250, "output": 14, "context": 150, "contextLimit": 900},
    }


def test_what_an_agent_does_not_tell_is_null(scratch):
    Hooked(scratch).send("SessionStart")
    (listed,) = scratch.oa("sessions")
    keys = ("branch", "worktree", "lastTool", "lastMessage", "error", "model", "tokens", "asking")
    assert [listed[key] for key in keys] == [None] * 8


def test_the_branch_the_last_tool_and_the_last_message_are_listed(scratch):
    scratch.commit()
    agent = Hooked(scratch)
    agent.tool("Bash", {"command": "npm test"})
    agent.send("Stop", last_assistant_message="All green.")
    (listed,) = scratch.oa("sessions")
    keys = ("branch", "worktree", "lastTool", "lastToolDetail", "lastMessage")
    expected = ["main", str(scratch.root), "Bash", "npm test", "All green."]
    assert [listed[key] for key in keys] == expected


@pytest.mark.parametrize(
    ("name", "event", "fields"),
    [
        ("claude", "PostToolUseFailure", {}),
        ("gemini", "PostToolUse", {"tool_response": {"llmContent": "Output: no\nExit Code: 1"}}),
        ("opencode", "PostToolUse", {"failed": True}),
    ],
)
def test_one_commands_failures_are_counted_until_it_works(scratch, name, event, fields):
    agent, command = Hooked(scratch, name), {"command": "npm test"}
    for _ in range(3):
        agent.send(event, tool_name="Bash", tool_input=command, **fields)
        agent.tool("Edit", {"file_path": "cart.js"})
    assert (agent.session.summary.failing, agent.session.summary.failures) == ("npm test", 3)
    agent.tool("Bash", command)
    assert agent.session.summary.failures == 0
