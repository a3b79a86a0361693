"""Keys in the dashboard answer each agent's interactive screen, wired by `oa setup` alone.

Starting an agent is slow, so one test takes it through every situation. It does so for an agent
that was started by hand, and for one that was dispatched to a worktree.
"""

import json

import pytest

from tests.real_agents import dispatched, steps
from tests.real_agents.desk import open_desk
from tests.real_agents.harness import RealAgent, isolation
from tests.real_agents.terminal import Terminal
from tests.real_agents.test_screens import SCREENS
from tests.support import task

pytestmark = pytest.mark.skipif(not isolation(), reason="cannot make a network namespace")


def ask_before_edits(agent):
    """OpenCode edits unasked by default."""
    if agent.name == "opencode":
        path = agent.home / ".config/opencode/opencode.json"
        settings = json.loads(path.read_text())
        settings["permission"]["edit"] = "ask"
        path.write_text(json.dumps(settings))


each_start = pytest.mark.parametrize("is_dispatched", [False, True], ids=["by-hand", "dispatched"])


@each_start
def test_messages_reach_pi_which_asks_nothing(is_dispatched, scratch, home):
    agent = RealAgent("pi", scratch.write(task("a")), home)
    dispatched.set_up(agent, [])
    with Terminal(agent) as terminal:
        desk = open_desk(agent, terminal, [], is_dispatched)
        for step in (
            steps.send_while_it_works,
            steps.wake_by_key,
            steps.wake_by_command,
            steps.close_with_no_name,
        ):
            if step is steps.wake_by_command:  # Or the dashboard may be the first to wake it.
                desk.pane.press("C-c")
                desk.pane.wait_until(lambda: desk.pane.program_pid is None, "oa to end")
            print(step.__name__)
            step(desk)


@each_start
@pytest.mark.parametrize(("variant", "options"), SCREENS.values(), ids=SCREENS)
def test_the_dashboard_answers_the_screen(variant, options, is_dispatched, scratch, home):
    agent = RealAgent(variant, scratch.write(task("a")), home)
    ask_before_edits(agent)
    dispatched.set_up(agent, options if is_dispatched else [])
    with Terminal(agent) as terminal:
        desk = open_desk(agent, terminal, options, is_dispatched)
        for step in (
            steps.allow,
            steps.allow_another_tool,
            steps.allow_an_edit,
            steps.allow_a_long_file,
            steps.allow_in_another_folder,
            steps.refuse,
            steps.refuse_with_a_reason,
            steps.choose_an_option,
            steps.press_a_key_too_late,
            steps.send_while_it_asks,
            steps.send_while_it_works,
            steps.wake_by_key,
            steps.kill_the_dashboard,
            steps.wake_by_command,
            steps.close_with_no_name,
        ):
            print(step.__name__)
            step(desk)
