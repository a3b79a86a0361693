"""A real agent on oa's own tmux server, whose request is answered by keys there."""

import pytest

from tests.core.hosts import loop
from tests.real_agents import dispatched
from tests.real_agents.harness import RealAgent, isolation
from tests.real_agents.model import say, script_with_permission
from tests.real_agents.terminal import Terminal
from tests.support import task

pytestmark = pytest.mark.skipif(not isolation(), reason="cannot make a network namespace")


def test_a_task_goes_from_ready_to_merged(scratch, home):
    scratch.write(task("a", "Gadget a"))
    (scratch.root / "work.sh").write_text("echo made > new; oa close a --reason Made\n")
    agent = RealAgent("codex", scratch, home)
    dispatched.set_up(agent, [])
    agent.script(script_with_permission("work.sh"), say("Done."))
    with Terminal(agent) as terminal:
        pane = terminal.open(scratch.root)
        terminal.tmux("resize-window", "-t", pane.id, "-x", 60, "-y", 45)
        # To oa this is a bare terminal, and its own server starts in the same network namespace.
        pane.type("env -u TMUX -u TMUX_PANE oa --as pat\r")
        loop.whole_loop(pane, "codex", "Would you like to run")
        assert len(terminal.tmux("list-windows", "-a").splitlines()) == 1
    assert scratch.git("show", "main:new") == "made"
