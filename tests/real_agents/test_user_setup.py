"""Real agents that are wired by `--user` alone, in two repositories of which one has no board."""

import pytest

from oa_tui.core.base.filenames import file_name
from oa_tui.core.sessions import activity
from tests.real_agents.harness import RealAgent, isolation
from tests.real_agents.model import say, todos
from tests.real_agents.screens import new_screen
from tests.real_agents.terminal import Terminal
from tests.support import Scratch

pytestmark = pytest.mark.skipif(not isolation(), reason="cannot make a network namespace")

VARIANTS = ("opencode1", "codex", "gemini", "copilot", "pi")


def take_a_turn(agent, terminal, words):
    screen = new_screen(agent, terminal)
    if agent.name == "gemini":
        screen.started = "Type your message"  # It has no MCP server to wait for.
    screen.start()
    screen.prompt(words, todos("in_progress", "pending"), say("Done."))
    screen.wait_for_requests(2)
    screen.wait_for_end_of_turn()
    return screen


def only_session_after_a_turn(agent, terminal):
    """Checks that each event of the turn was recorded once."""
    screen = take_a_turn(agent, terminal, "Work on the shop")

    def sessions():
        return agent.scratch.oa("sessions", env=agent.env)

    screen.pane.wait_until(lambda: sessions()[0]["lastMessage"], "the stop hook")
    (session,) = sessions()
    log = agent.scratch.project.sessions / file_name(session["sessionId"], activity.SUFFIX)
    kinds = [seen.kind for seen in activity.timeline(log, 100)]
    assert [kinds.count(kind) for kind in ("prompt", "tool_end", "stop")] == [1, 1, 1]
    # Copilot CLI may report its start after the prompt, and then that is left out.
    assert kinds.count("start") in ((0, 1) if agent.name == "copilot" else (1,))
    assert agent.heard(1).count("Your oa session id") == 1
    return session


@pytest.mark.parametrize("variant", VARIANTS)
def test_sessions_in_two_repositories_show_in_one_pane(variant, scratch, home, tmp_path):
    (tmp_path / "plain").mkdir()
    (plain := Scratch(tmp_path / "plain")).commit()
    agent = RealAgent(variant, scratch, home, also_trusted=[plain.root])
    agent.setup("--user")
    with Terminal(agent) as terminal:
        pane = terminal.open(home)
        terminal.tmux("resize-window", "-t", pane.id, "-x", 42, "-y", 50)
        pane.type("oa --all")
        pane.press("Enter")
        pane.wait_for("Projects 0")
        take_a_turn(agent, terminal, "Work on the shop")
        agent.scratch = plain
        take_a_turn(agent, terminal, "Work with no board")
        assert "oa session id" not in agent.heard(1)
        pane.wait_for("Agents 2")
        pane.wait_until(lambda: pane.text.count("Step 1") == 2, "both lists")
        assert "shop" in pane.text and "no board" in pane.text
    assert plain.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize("variant", VARIANTS)
def test_with_project_hooks_as_well_nothing_is_doubled(variant, scratch, home):
    agent = RealAgent(variant, scratch, home)
    scratch.oa("setup", agent.name, env=agent.env)
    agent.setup("--user")
    with Terminal(agent) as terminal:
        only_session_after_a_turn(agent, terminal)


@pytest.mark.parametrize("own_hooks", [None, "project", "user"])
def test_copilot_runs_claude_codes_hooks_and_is_recorded_once_as_itself(own_hooks, scratch, home):
    agent = RealAgent("copilot", scratch, home)
    scratch.oa("setup", "claude", env=agent.env)
    if own_hooks:
        agent.setup(*["--user"] * (own_hooks == "user"))
    with Terminal(agent) as terminal:
        session = only_session_after_a_turn(agent, terminal)
    assert (session["agent"], session["total"]) == ("copilot", 2)
    assert "--as copilot" in agent.heard(1)
    assert not (scratch.project.local / "hook.log").exists()
