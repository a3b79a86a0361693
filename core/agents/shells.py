"""Tells which agent's shell a command runs in, when the command itself does not say."""

import os
from collections.abc import Callable
from contextlib import suppress

from oa_tui.core.agents import catalog
from oa_tui.core.base import processes
from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.filenames import name_of
from oa_tui.core.base.files import disk
from oa_tui.core.project.paths import Project


def actor(declared: Actor, find_project: Callable[[], Project]) -> Actor:
    """Returns who is acting, with the name and the session that an agent's variables give."""
    name, session, _ = declared
    if session is not None:
        return declared
    # Only the built-in agents: finding the others would slow every command that writes.
    agents = [catalog.load(n) for n in catalog.built_in() if (name or n).lower().startswith(n)]
    for agent in agents:
        if agent.session_variable and (session := os.environ.get(agent.session_variable)):
            return Actor(name or agent.name, session)
    for agent in agents:
        if name is None and agent.shell_variable and os.environ.get(agent.shell_variable):
            return Actor(agent.name, _session_above(find_project, agent.name))
    return declared


def _session_above(find_project: Callable[[], Project], agent: str) -> str | None:
    """Returns the agent's latest session whose process started this one, directly or not."""
    from oa_tui.core.sessions import activity, todofile

    above = {process.token for process in processes.ancestors()}
    with suppress(OaError):
        project = find_project()
        logs = [project.sessions / name for name in disk.listing(project.sessions, activity.SUFFIX)]
        for log in sorted(logs, key=disk.modified_ns, reverse=True):
            if above.intersection(activity.read(log).summary.place.processes):
                record = todofile.read(todofile.find(project.todos, name_of(log.stem))) or {}
                if record.get("source") == agent and not record.get("parentId"):
                    return str(record["sessionId"])
    return None
