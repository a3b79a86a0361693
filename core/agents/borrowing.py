"""Tells which program is really running a hook, since some load the hooks of another agent.

Such a program may give the hook a variable of its own for the project's folder, such as
`TOY_PROJECT_DIR`. One that does not is known by the lack of that agent's own signs.
"""

import os
from pathlib import Path

from oa_tui.core.agents import catalog
from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.hookreader import calling_process, is_called_by_a_script
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import todofile
from oa_tui.core.sessions.observation import Json

_ENDING = "_PROJECT_DIR"


def agent_to_record(named: Agent) -> Agent | None:
    """Returns the agent whose event this is, in a hook that was set up for `named`.

    Returns None if the event is not to be recorded: the borrower is unknown, or it has hooks of its
    own that report the same event.
    """
    folder = os.environ.get(named.project_variable or "")
    others = [
        variable
        for variable, value in os.environ.items()
        if variable.endswith(_ENDING) and value == folder and variable != named.project_variable
    ]
    caller = calling_process() if others else None
    if not folder or caller is None or named.is_program(caller):
        return named
    inherited = caller.environment
    for variable in others:
        if inherited.get(variable) == folder:  # It was not set for this hook.
            continue
        other = catalog.find(variable.removesuffix(_ENDING).lower())
        if other is None:
            return None
        if other.borrows_hooks or other.is_program(caller):
            has_own_hooks = other.is_wired(Path(folder)) or other.is_wired_for_user()
            return None if has_own_hooks else other
    return named


def is_a_strangers(project: Project, agent: Agent, payload: Json) -> bool:
    """Whether an event shows no sign of the agent, and nor has any before it in that session."""
    if agent.has_sent(payload):
        return False
    # Someone's script is taken at its word, unless it calls hooks the way that agent does.
    if (agent.project_variable or "") not in os.environ and is_called_by_a_script():
        return False
    record = todofile.read(todofile.find(project.todos, payload["session_id"])) or {}
    return record.get("source") != agent.name


def name_to_serve(declared: str | None) -> str | None:
    """Returns the name for an MCP server's changes. A borrower starts another's servers too."""
    if declared in catalog.built_in() and (caller := calling_process()):
        for agent in map(catalog.load, catalog.built_in()):
            if agent.borrows_hooks and agent.is_program(caller):
                return agent.name
    return declared
