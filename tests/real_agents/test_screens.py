"""`oa sessions` follows each agent's interactive screen, wired by `oa setup` alone.

Starting an agent is slow, so one test takes it through every situation. When oa is wrong, the
test carries on and lists each such step at the end. When the agent is not where the test meant
to bring it, the test stops at once.
"""

import json
from pathlib import Path

import pytest

from tests.real_agents import model
from tests.real_agents.harness import RealAgent, isolation
from tests.real_agents.model import error, held, question, say, script_with_permission, todos
from tests.real_agents.screens import new_screen
from tests.real_agents.terminal import Terminal, comes_true
from tests.support import task

pytestmark = pytest.mark.skipif(not isolation(), reason="cannot make a network namespace")

SECONDS_ALLOWED = 5
SCREENS = {
    "codex-daemon": ("codex", []),
    "codex-alone": ("codex", ["--no-daemon"]),
    "opencode": ("opencode1", []),
    "gemini": ("gemini", []),
    "copilot": ("copilot", []),
}

# It runs until the test lets it end.
DEPLOY_SCRIPT = "touch deploying; until [ -e deployed ]; do sleep 0.1; done\n"


class Checks:
    """Compares `oa sessions` with what one screen shows, and notes where it is wrong."""

    def __init__(self, screen, mistakes):
        self._screen, self._mistakes = screen, mistakes
        self._earlier_ids = set()
        self.expect_new_session()

    def sessions(self):
        agent = self._screen.agent
        return agent.scratch.oa("sessions", env=agent.env)

    def expect_new_session(self):
        """From now on, the screen's session is one that oa does not list yet."""
        self._earlier_ids = {session["sessionId"] for session in self.sessions()}

    def current(self):
        """The screen's session. Empty unless oa lists exactly one."""
        new = [s for s in self.sessions() if s["sessionId"] not in self._earlier_ids]
        return new[0] if len(new) == 1 else {}

    def state(self, step, state, also=None, *, session_id=None):
        """The screen's session, or the one named, must soon be in `state` and satisfy `also`."""
        session = {}

        def is_right():
            nonlocal session
            if session_id:
                session = next((s for s in self.sessions() if s["sessionId"] == session_id), {})
            else:
                session = self.current()
            return session.get("state") == state and (also is None or also(session))

        if comes_true(is_right, SECONDS_ALLOWED):
            print(f"right: {step}")
            return
        print(f"WRONG: {step}")
        wanted = f"{state}, and {also.__name__}" if also else state
        self._mistakes.append(
            f"After {step}, the session should be {wanted}. {SECONDS_ALLOWED} s later it is:\n"
            f"{json.dumps(session or self.sessions())}\n{self._screen.pane.describe()}"
        )


def has_the_list(session):
    return [todo["content"] for todo in session["todos"]] == ["Step 1", "Step 2"]


def asks_to_deploy(session):
    asking = session.get("asking") or {}
    return asking.get("kind") == "permission" and "sh deploy.sh" in (asking.get("text") or "")


def has_a_dialog_open(session):
    return "sh deploy.sh" in ((session.get("asking") or {}).get("text") or "")


def asks_for_a_provider(session):
    asking = session.get("asking") or {}
    return asking.get("kind") == "question" and asking.get("options") == ["Stripe", "Adyen"]


def asks_nothing(session):
    return not session.get("asking")


def has_an_error(session):
    return bool(session.get("error"))


def has_no_error(session):
    return not session.get("error")


def holds_the_task(session):
    return session.get("taskId") == "a"


def send_a_prompt(screen, check):
    plan = todos("completed", "in_progress")
    screen.prompt("Build the checkout", held(plan), say("The cart is built."))
    check.state("a prompt", "working")
    screen.agent.release()
    screen.pane.wait_for("The cart is built.")
    screen.wait_for_end_of_turn()
    check.state("the end of a turn", "idle", has_the_list)


def refuse_a_command(screen, check):
    screen.prompt("Ship it today", script_with_permission("deploy.sh"))
    screen.wait_for_permission_request()
    check.state("a permission request", "waiting", asks_to_deploy)
    screen.refuse()
    check.state("a refusal", "idle", asks_nothing)
    assert len(screen.agent.requests) == 1, f"The model carried on.\n{screen.pane.describe()}"
    assert not (screen.agent.scratch.root / "deploying").exists(), "The refused command ran."


def approve_a_long_command(screen, check):
    root = screen.agent.scratch.root
    screen.prompt("Ship it after all", script_with_permission("deploy.sh"), say("It is live."))
    screen.wait_for_permission_request()
    check.state("a second permission request", "waiting", asks_to_deploy)
    screen.approve()
    screen.pane.wait_until((root / "deploying").exists, "the command to start")
    check.state("an approval, while the command runs", "working", asks_nothing)
    assert len(screen.agent.requests) == 1, f"The command ended early.\n{screen.pane.describe()}"
    (root / "deployed").touch()
    screen.pane.wait_for("It is live.")
    screen.wait_for_end_of_turn()


def answer_a_question(screen, check):
    asked = question("Which provider?", "Stripe", "Adyen")
    screen.prompt("Add payments", asked, held(say("Payments are in.")))
    screen.wait_for_question()
    check.state("a question", "waiting", asks_for_a_provider)
    screen.answer(2)
    screen.wait_for_requests(2)
    heard = screen.agent.heard(1)
    assert heard.count("Adyen") > heard.count("Stripe"), "The model was not told the answer."
    check.state("an answer", "working", asks_nothing)
    screen.agent.release()
    screen.pane.wait_for("Payments are in.")
    screen.wait_for_end_of_turn()


def press_escape(screen, check):
    screen.prompt("Think it over", held(say("Never said.")))
    check.state("the prompt before Esc", "working")
    screen.escape()
    check.state("Esc", "idle", has_no_error)


def meet_an_api_error(screen, check):
    screen.prompt("Try once more", error())
    screen.pane.wait_for(model.ERROR)
    screen.wait_for_end_of_turn()
    check.state("an API error", "idle", has_an_error)


def clear_the_conversation(screen, check):
    agent = screen.agent
    old_id = check.current().get("sessionId")
    assert old_id, f"oa should list one session, to claim a task for: {check.sessions()}"
    agent.scratch.oa("next", "--as", agent.name, "--session", old_id, env=agent.env)
    assert agent.scratch.tasks["a"]["session"] == old_id
    check.expect_new_session()
    screen.clear(said="Try once more")
    check.state("/clear", "ended", session_id=old_id)

    screen.prompt("Carry on from here", say("Carrying on."))
    assert "Build the checkout" not in agent.heard(0), "The conversation was not cleared."
    screen.pane.wait_for("Carrying on.")
    screen.wait_for_end_of_turn()
    check.state("/clear and a prompt (the old session)", "ended", session_id=old_id)
    check.state("/clear and a prompt (the new session)", "idle", holds_the_task)


def leave(screen, check):
    screen.exit()
    check.state("exit", "ended")


def kill_while_it_asks(screen, check):
    screen.prompt("Ship it again", script_with_permission("deploy.sh"))
    screen.wait_for_permission_request()
    check.state("a permission request in a second pane", "waiting", asks_to_deploy)
    screen.kill()
    check.state("kill -9", "ended", asks_nothing)


@pytest.mark.parametrize(("variant", "options"), SCREENS.values(), ids=SCREENS)
def test_the_state_follows_the_screen(variant, options, scratch, home):
    (scratch.root / "deploy.sh").write_text(DEPLOY_SCRIPT)
    agent = RealAgent(variant, scratch.write(task("a")), home)
    agent.setup()
    mistakes = []
    with Terminal(agent) as terminal:
        screen = new_screen(agent, terminal)
        check = Checks(screen, mistakes)
        screen.start(*options)
        send_a_prompt(screen, check)
        refuse_a_command(screen, check)
        approve_a_long_command(screen, check)
        answer_a_question(screen, check)
        press_escape(screen, check)
        meet_an_api_error(screen, check)
        clear_the_conversation(screen, check)
        leave(screen, check)

        # Under Codex's daemon, this one's hooks are still told the first pane.
        screen = new_screen(agent, terminal)
        check = Checks(screen, mistakes)
        screen.start(*options)
        kill_while_it_asks(screen, check)
    if mistakes:
        pytest.fail("\n\n".join(mistakes), pytrace=False)


def test_the_task_follows_copilot_through_clears_with_no_prompt_between(scratch, home):
    agent = RealAgent("copilot", scratch.write(task("a")), home)
    agent.setup()
    with Terminal(agent) as terminal:
        screen = new_screen(agent, terminal)
        check = Checks(screen, mistakes := [])
        screen.start()
        send_a_prompt(screen, check)
        scratch.oa("next", "--as", "copilot", "--session", check.current()["sessionId"])
        for _ in range(2):
            check.expect_new_session()
            screen.submit("/clear")
            screen.pane.wait_until(check.current, "the next session")
            check.state("/clear", "idle", holds_the_task)
        screen.prompt("Carry on from here", say("Carrying on."))
        assert "You hold the oa task a" in agent.heard(0)
    assert not mistakes, mistakes


def meet_an_extensions_dialog(screen, check, prompt):
    screen.prompt(prompt, script_with_permission("deploy.sh"), say("It is live."))
    screen.wait_for_permission_request()
    check.state("another extension's dialog", "waiting", has_a_dialog_open)


def test_the_state_follows_pi_which_asks_only_through_an_extension(scratch, home):
    (scratch.root / "deploy.sh").write_text(DEPLOY_SCRIPT)
    agent = RealAgent("pi", scratch.write(task("a")), home)
    agent.setup()
    gate, mistakes = ["--extension", str(Path(__file__).with_name("gate.js"))], []
    with Terminal(agent) as terminal:
        screen = new_screen(agent, terminal)
        check = Checks(screen, mistakes)
        screen.start(*gate)
        send_a_prompt(screen, check)
        meet_an_extensions_dialog(screen, check, "Ship it today")
        screen.approve()
        check.state("an approval, while the command runs", "working", asks_nothing)
        (scratch.root / "deployed").touch()
        screen.pane.wait_for("It is live.")
        screen.wait_for_end_of_turn()
        press_escape(screen, check)
        meet_an_api_error(screen, check)
        clear_the_conversation(screen, check)
        leave(screen, check)

        screen = new_screen(agent, terminal)
        check = Checks(screen, mistakes)
        screen.start(*gate)
        meet_an_extensions_dialog(screen, check, "Ship it again")
        screen.kill()
        check.state("kill -9", "ended", asks_nothing)
    if mistakes:
        pytest.fail("\n\n".join(mistakes), pytrace=False)
