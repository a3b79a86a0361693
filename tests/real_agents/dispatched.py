"""Starts a real agent by `oa dispatch`, for a test that then works its screen."""

import json

from oa_tui.core.agents import catalog
from tests.real_agents.model import say
from tests.real_agents.screens import new_screen
from tests.real_agents.terminal import Pane

_NO_TMP = {"sandbox_workspace_write": {"exclude_slash_tmp": True}}
"""Or Codex could write the board only because the test's project is under /tmp."""


def set_up(agent, options):
    """Call this before the terminal starts. Options take a command in the user's settings."""
    agent.put_on_path()
    agent.setup(**_NO_TMP)
    if options:
        name, *rest = catalog.load(agent.name).command("{prompt}", agent.scratch.project.folder)
        settings = agent.home / ".config/oa/settings.toml"
        settings.parent.mkdir(parents=True, exist_ok=True)
        settings.write_text(f"[agents.{name}]\ncommand = {json.dumps([name, *options, *rest])}\n")


def screen_for(task_id, agent, terminal):
    """Returns the agent's screen, once it has ended the turn in which it was given the task."""
    agent.script(say("I have the task."))
    screen = new_screen(agent, terminal)
    shell = screen.pane
    terminal.tmux("set-option", "-t", shell.id, "default-size", "120x50")
    shell.type(f"oa dispatch {task_id} --agent {agent.name} --as pat")
    shell.press("Enter")
    shell.wait_for(f"Gave {task_id}")
    panes = terminal.tmux("list-panes", "-s", "-t", shell.id, "-F", "#{pane_id}").split()
    screen.pane = Pane(terminal, panes[-1])
    screen.pane.wait_for("I have the task.")
    screen.wait_for_end_of_turn()
    return screen
