"""A task's tokens are the scripted model's own count, whatever becomes of its agent."""

import os
import signal

import pytest

from tests.real_agents.harness import isolation
from tests.real_agents.model import INPUT_TOKENS, OUTPUT_TOKENS, held, say, todos, tool
from tests.real_agents.screens import new_screen
from tests.real_agents.terminal import Terminal
from tests.real_agents.test_dispatch import team_of
from tests.support import task

pytestmark = pytest.mark.skipif(not isolation(), reason="cannot make a network namespace")

WITH_A_SUBAGENT = {
    "opencode1": [
        tool("task", subagent_type="scout", description="Look", prompt="Look around"),
        *(todos("pending"), say("Nothing here.")),
    ],
    "gemini": [
        tool("invoke_agent", agent_name="generalist", prompt="Look around"),
        *(todos("pending"), tool("complete_task", result={"response": "Nothing here."})),
    ],
    "copilot": [
        tool("task", agent_type="general-purpose", name="scout", description="Look", prompt="Look"),
        *(todos("pending"), say("Nothing here.")),
    ],
    "pi": [todos("pending")],  # It has no subagents.
    # Its subagent runs beside it, so either may get either step.
    "codex": [
        tool("spawn_agent", message="Look around", fork_context=True)
        | {"namespace": "multi_agent_v1"},
        *(todos("pending"), todos("pending"), say("Nothing here.")),
    ],
}
"""The steps that each agent and its subagent play before the agent's last words."""


def of_replies(count):
    return {"input": count * INPUT_TOKENS, "output": count * OUTPUT_TOKENS}


def wait_for_tokens(pane, agent, replies):
    """Waits for the task to have the tokens of as many replies as `replies` returns."""

    def counted():
        return agent.scratch.oa("show", "a", env=agent.env)["tokens"]

    try:
        pane.wait_until(lambda: counted() == of_replies(replies()), "the tokens")
    except AssertionError as failure:
        raise AssertionError(f"The task has {counted()} for {replies()} replies.") from failure


def dispatch(terminal, agent, *options):
    pane = terminal.open(agent.scratch.root)
    pane.type(f"oa dispatch a --as pat --yes {' '.join(options)}")
    pane.press("Enter")
    return pane


@pytest.mark.parametrize("variant", WITH_A_SUBAGENT)
def test_across_a_subagent_a_kill_and_a_resume(variant, scratch, home):
    scratch.write(task("a", "Part a"))
    agent = team_of([variant], scratch, home)
    agent.script(*WITH_A_SUBAGENT[variant], say("Found nothing."))

    def session():
        (found,) = [s for s in scratch.oa("sessions", env=agent.env) if s["taskId"]] or [{}]
        return found

    def wait_for_requests(count):
        pane.wait_until(lambda: len(agent.requests) >= count, f"request {count}")

    with Terminal(agent) as terminal:
        pane = dispatch(terminal, agent, "--agent", agent.name)
        wait_for_requests(len(WITH_A_SUBAGENT[variant]) + 1)
        pane.wait_until(lambda: session()["state"] == "idle", "the turn to end")
        wait_for_tokens(pane, agent, lambda: len(agent.requests))
        replies = len(agent.requests)

        agent.script(todos("in_progress"), held(say("It is killed while it waits for this.")))
        scratch.oa("send", session()["sessionId"], "Go on", "--as", "pat", env=agent.env)
        wait_for_requests(2)
        if variant == "copilot":  # It writes its transcript a moment late, and a kill loses that.
            wait_for_tokens(pane, agent, lambda: replies + 1)
        last_pane = terminal.tmux("list-panes", "-a", "-F", "#{pane_pid}").split()[-1]
        os.killpg(int(last_pane), signal.SIGKILL)
        pane.wait_until(lambda: session()["state"] == "ended", "its death to be seen")
        if variant == "codex":  # Its daemon outlives the screen, and takes the held step.
            agent.release()
            replies += 1
        wait_for_tokens(pane, agent, lambda: replies + 1)

        agent.script(todos("completed"), say("Carried on."))
        pane = dispatch(terminal, agent, "--resume")
        wait_for_requests(2)
        wait_for_tokens(pane, agent, lambda: replies + 3)
        assert session()["tokens"]["input"] == of_replies(replies + 3)["input"]
        scratch.oa("release", "a", "--as", "pat", env=agent.env)
    assert scratch.oa("show", "a")["tokens"] == of_replies(replies + 3)


def test_a_fork_of_codex_does_not_count_its_parents_again(scratch, home):
    scratch.write(task("a", "Part a"))
    agent = team_of(["codex"], scratch, home)
    scratch.commit()
    with Terminal(agent) as terminal:
        screen = new_screen(agent, terminal)
        screen.start()
        screen.prompt("Say hello", say("Hello."))
        screen.pane.wait_for("Hello.")
        (first,) = scratch.oa("sessions", env=agent.env)
        scratch.oa("start", "a", "--as", "codex", "--session", first["sessionId"], env=agent.env)
        screen.prompt("Begin", todos("pending"), say("Begun."))
        wait_for_tokens(screen.pane, agent, lambda: 2)
        screen.wait_for_end_of_turn()
        screen.submit("/fork")
        screen.pane.wait_for("Use current Git worktree")
        screen.pane.press("Enter")
        screen.pane.wait_for("forked from")
        screen.prompt("Try another way", say("Tried."))
        wait_for_tokens(screen.pane, agent, lambda: 3)
        (fork,) = [s for s in scratch.oa("sessions", env=agent.env) if s["state"] != "ended"]
        assert fork["sessionId"] != first["sessionId"]
        assert fork["tokens"]["input"] == INPUT_TOKENS
