"""What a session is doing, and what the agent is told about itself."""

import pytest

from oa_tui.core.agents import catalog
from tests.hooks.driver import Hooked, told

ASKS = {
    "claude": ("Notification", {"notification_type": "permission_prompt"}),
    "codex": ("PermissionRequest", {}),
    "opencode": ("Notification", {}),
    "gemini": ("Notification", {"notification_type": "ToolPermission"}),
    "copilot": ("PreToolUse", {"tool_name": "AskUserQuestion"}),
    "pi": ("Notification", {"tool_name": "dialog"}),
}


@pytest.mark.parametrize("name", catalog.built_in())
def test_the_state_follows_a_session_from_start_to_end(scratch, name):
    agent = Hooked(scratch, name)
    for event, fields, state in [
        ("SessionStart", {}, "idle"),
        ("UserPromptSubmit", {"prompt": "Go"}, "working"),
        (*ASKS[name], "waiting"),
        ("PostToolUse", {}, "working"),
        ("Stop", {}, "idle"),
        ("SessionEnd", {}, "ended"),
    ]:
        agent.send(event, **fields)
        assert agent.session.state == state, event


def test_an_idle_reminder_is_not_a_wait_for_a_person(scratch):
    agent = Hooked(scratch)
    agent.send("SessionStart")
    agent.send("Notification", notification_type="idle_prompt")
    assert agent.session.state == "idle"


def test_compacting_midway_leaves_the_session_working_and_repeats_its_id(scratch):
    agent = Hooked(scratch)
    agent.prompt()
    assert "--session s1" in told(agent.send("SessionStart", source="compact"))
    assert agent.session.state == "working"


@pytest.mark.parametrize("name", catalog.built_in())
def test_the_agent_is_told_its_session_id_once(scratch, name):
    agent = Hooked(scratch, name)
    greeting = agent.send("SessionStart")
    if name == "pi":  # It hears nothing before its first prompt.
        greeting = agent.prompt()
    assert f"--as {name} --session s1" in told(greeting)
    assert agent.prompt() == agent.tool() == {}


def test_a_session_that_began_before_set_up_is_told_at_its_first_event(scratch):
    reply = Hooked(scratch).tool()["hookSpecificOutput"]
    assert reply["hookEventName"] == "PostToolUse"
    assert "--session s1" in reply["additionalContext"]


def test_claudes_shell_is_given_the_session(scratch, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_ENV_FILE", str(tmp_path / "env"))
    Hooked(scratch, session="a b").send("SessionStart")
    assert (tmp_path / "env").read_text() == "export OA_ACTOR=claude OA_SESSION='a b'\n"


def test_the_title_is_the_first_prompt_until_the_agent_names_the_session(scratch):
    agent = Hooked(scratch)
    agent.prompt("Fix the cart")
    agent.prompt("Thanks")
    assert agent.session.title == "Fix the cart"
    agent.send("UserPromptSubmit", session_title="Cart repair")
    assert agent.session.title == "Cart repair"


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_switched_off_todo_tool_is_flagged_until_a_list_arrives(scratch, name):
    agent = Hooked(scratch, name)
    agent.send("SessionStart")
    assert agent.session.todo_tool_off
    agent.write("cart")
    assert not agent.session.todo_tool_off


def test_another_tools_call_writes_nothing_while_the_session_is_at_work(scratch):
    agent = Hooked(scratch)
    agent.write(">cart")
    before = scratch.session("s1")
    agent.tool()
    assert scratch.session("s1") == before


def test_a_start_that_comes_after_the_first_prompt_changes_nothing(scratch):
    agent = Hooked(scratch, "copilot")
    assert agent.prompt() != {}
    assert (agent.send("SessionStart", source="new"), agent.tool()) == ({}, {})
    agent.send("SessionStart", source="new")
    assert agent.session.state == "working"
