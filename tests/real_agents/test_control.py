"""Each real agent is interrupted, restarted, stopped, and seen at a usage limit."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from oa_tui.core.base import clock, processes
from tests.real_agents import dispatched
from tests.real_agents.harness import RealAgent, isolation
from tests.real_agents.model import held, say, shell, usage_limit
from tests.real_agents.terminal import Terminal
from tests.support import task

pytestmark = pytest.mark.skipif(not isolation(), reason="cannot make a network namespace")

VARIANTS = ("opencode1", "codex", "gemini", "copilot", "pi")
WAYS = [*((variant, ()) for variant in VARIANTS), ("codex", ("--no-daemon",))]
OTHER_MODEL = {"opencode1": "scripted/other", "pi": "scripted/other", "gemini": "gemini-2.5-flash"}


def session_of(agent):
    sessions = agent.scratch.oa("sessions", env=agent.env)
    return next(each for each in sessions if each["taskId"])


def oa(agent, *words):
    return agent.scratch.oa(*words, "--as", "pat", env=agent.env)


def running(terminal, *words):
    """An agent's sandbox has a network of its own, so this follows parents too."""
    tops = list(filter(None, map(processes.find, terminal.processes())))
    found = {*tops, *(each for top in tops for each in processes.descendants(top))}
    return {each.token for each in found if set(words) <= set(each.words)}


def have_it_sleep(screen, terminal):
    screen.prompt(f"Sleep, at {time.time()}", shell("sleep 600"))

    def is_asleep():
        if screen.asks_permission in screen.pane.text:
            screen.approve()
        return running(terminal, "sleep", "600")

    screen.pane.wait_until(is_asleep, "the command")
    screen.pane.wait_until(lambda: session_of(screen.agent)["state"] == "working", "its state")
    return running(terminal, "sleep", "600")


def is_acted_on(screen, name):
    agent = screen.agent
    agent.script(say(f"I heard {name}."))
    oa(agent, "send", session_of(agent)["sessionId"], f"Think of {name}")
    screen.pane.wait_for(f"I heard {name}.")
    screen.pane.wait_until(lambda: session_of(agent)["state"] == "idle", "the turn to end")
    return f"Think of {name}" in agent.heard(0)


@pytest.mark.parametrize(("variant", "options"), WAYS, ids=lambda each: "".join(each))
def test_an_interrupt_ends_the_command_and_the_next_message_is_acted_on(
    variant, options, scratch, home
):
    scratch.write(task("a"))
    dispatched.set_up(agent := RealAgent(variant, scratch, home), options)
    with Terminal(agent) as terminal:
        screen = dispatched.screen_for("a", agent, terminal)
        sleeping = list(have_it_sleep(screen, terminal))
        with ThreadPoolExecutor() as pool:  # The command goes on to wait for the agent's prompt.
            interrupting = pool.submit(oa, agent, "stop", "a", "--interrupt")
            assert processes.wait_for_the_end_of(sleeping, 3), screen.pane.describe()
            interrupting.result()
        assert is_acted_on(screen, "quince")

        screen.prompt("Take your time", held(say("Too late.")))
        screen.pane.wait_until(lambda: session_of(agent)["state"] == "working", "its state")
        oa(agent, "stop", "a", "--interrupt")
        assert is_acted_on(screen, "medlar")
        assert scratch.refused("stop", "a", "--interrupt", env=agent.env)["check"] == "no_turn"


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_busy_agent_is_restarted_on_another_model_and_then_stopped(variant, scratch, home):
    scratch.write(task("a"))
    dispatched.set_up(agent := RealAgent(variant, scratch, home), ())
    model = OTHER_MODEL.get(variant, "other")
    with Terminal(agent) as terminal:
        screen = dispatched.screen_for("a", agent, terminal)
        first, person = session_of(agent)["sessionId"], terminal.open(scratch.root)
        sleeping = have_it_sleep(screen, terminal)
        servers = running(terminal, "--managed-daemon")
        for turn, options in enumerate((f"--model {model}", "--resume")):
            agent.script(say(f"Back, time {turn}."))
            person.type(f"clear; oa dispatch a {options} --as pat; echo status $?")
            person.press("Enter")
            person.wait_until(lambda n=turn: f"time {n}" in str(session_of(agent)), "its turn")
            person.wait_for("status 0")
            assert not any(map(processes.is_alive, sleeping))
            assert "I have the task." in agent.heard(0) and session_of(agent)["sessionId"] == first
            assert agent.requests[0]["model"] == model.removeprefix("scripted/")
        oa(agent, "stop", "a")
        assert session_of(agent)["state"] == "ended"
        person.wait_until(lambda: len(terminal.tmux("list-windows", "-a").splitlines()) == 2, "it")
        assert running(terminal, "--managed-daemon") == servers
    assert [need["kind"] for need in scratch.oa("needs")] == ["stale_claim"]


def test_a_model_that_opencode_would_replace_without_a_word_is_refused(scratch, home):
    scratch.write(task("a"))
    dispatched.set_up(agent := RealAgent("opencode1", scratch, home), ())
    with Terminal(agent) as terminal:
        pane = terminal.open(scratch.root)
        pane.type("oa dispatch a --agent opencode --model scripted/otter")
        pane.press("Enter")
        pane.wait_for("The nearest are: scripted/other")
    assert scratch.tasks["a"]["status"] == "open"


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_usage_limit_is_seen_with_its_end(variant, scratch, home):
    scratch.write(task("a"))
    dispatched.set_up(agent := RealAgent(variant, scratch, home), ())
    with Terminal(agent) as terminal:
        screen = dispatched.screen_for("a", agent, terminal)
        screen.prompt("Go on", *[usage_limit(7200)] * 9)
        screen.pane.wait_until(lambda: session_of(agent)["usageLimit"], "the limit")
        until = session_of(agent)["usageLimit"]["until"]
        if variant == "copilot":  # It does not say.
            assert until is None
        else:
            assert abs(clock.parse(until).timestamp() - time.time() - 7200) < 180
        if variant != "opencode1":  # It waits by itself, and takes no prompt meanwhile.
            agent.script(say("I am back."))
            assert oa(agent, "send", session_of(agent)["sessionId"], "Try again")["woken"]
            screen.pane.wait_for("I am back.")
            screen.pane.wait_until(lambda: not session_of(agent)["usageLimit"], "the limit to go")


def test_codexs_daemon_outlives_the_task_that_started_it(scratch, home):
    scratch.write(task("a"), task("b"), task("c"))
    dispatched.set_up(agent := RealAgent("codex", scratch, home), ())
    with Terminal(agent) as terminal:
        dispatched.screen_for("a", agent, terminal)
        second = dispatched.screen_for("b", agent, terminal)
        servers = running(terminal, "--managed-daemon")
        oa(agent, "close", "a")
        oa(agent, "review", "a", "--accept")
        assert servers and running(terminal, "--managed-daemon") == servers
        assert not scratch.project.worktree_for("a").exists()
        second.prompt("Carry on", shell("touch after"), say("Still here."))
        second.pane.wait_for("Still here.")
        assert (scratch.project.worktree_for("b") / "after").exists()
        dispatched.screen_for("c", agent, terminal)
        oa(agent, "close", "b")
        oa(agent, "review", "b", "--accept")
        assert not scratch.project.worktree_for("b").exists()
