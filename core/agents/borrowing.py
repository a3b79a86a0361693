"""Tells which program is really running a hook, since some load the hooks of another agent.

Such a program gives the hook that agent's variable for the project's folder, and beside it one of
its own, such as `TOY_PROJECT_DIR`.
"""

import os
from pathlib import Path

from oa_tui.core.agents import catalog
from oa_tui.core.agents.agent import Agent, calling_process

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


def name_to_serve(declared: str | None) -> str | None:
    """Returns the name for an MCP server's changes. A borrower starts another's servers too."""
    if declared in catalog.built_in() and (caller := calling_process()):
        for agent in map(catalog.load, catalog.built_in()):
            if agent.borrows_hooks and agent.is_program(caller):
                return agent.name
    return declared
