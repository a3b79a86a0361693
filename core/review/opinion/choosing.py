"""Says which agents can give a second opinion, and which of them did the work."""

import os
from contextlib import suppress

from oa_tui.core.agents import catalog
from oa_tui.core.base.errors import OaError
from oa_tui.core.dispatch import launchers
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.review.reading import Reading
from oa_tui.core.review.steps import records
from oa_tui.core.review.work import Work
from oa_tui.core.work.manifests import registry


def installed() -> list[str]:
    """Names the agents that have a headless mode, and whose program is here."""
    commands = catalog.ask_each(lambda a: a.headless_command(may_edit=False, is_sandboxed=False))
    return [
        name
        for name, command in commands.items()
        if command and launchers.Launcher(name, tuple(command)).is_installed
    ]


def authors(snapshot: Snapshot, work: Work, reading: Reading) -> set[str]:
    """Names the agents that are known to have had a hand in the work."""
    session_ids, names = set[str](), {work.by}
    if work.task:
        if isinstance(dispatch := work.task.extra("dispatch"), dict):
            names.add(str(dispatch.get("agent")))
        top = reading.change.top if reading.change else None
        if trail := records.trail_of(snapshot.project, top, work.task.id):
            with suppress(OaError):
                session_ids = {mark.session for mark in records.read(trail).marks}
    for session in snapshot.sessions.values():
        has_held_it = session.task_id == work.key or session.session_id in session_ids
        if session.agent and (has_held_it or session is work.session):
            names.add(session.agent)
    # A name of the user's own, or a worker's, stands for a command that may start a known agent.
    commands = [each.template for name, each in launchers.known().items() if name in names]
    if work.proposal and (worker := registry.load(snapshot.project).workers.get(work.by)):
        commands.append(tuple(worker.command))
    names.update(os.path.basename(word) for command in commands for word in command)
    return set(filter(catalog.is_known, names))
