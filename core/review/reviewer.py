"""Tells a person from an agent or a worker, who cannot accept work."""

from oa_tui.core import processes
from oa_tui.core.agents import agent as agents
from oa_tui.core.dispatch import launchers
from oa_tui.core.errors import OaError
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.store import Store


def agent_behind(store: Store, snapshot: Snapshot) -> str | None:
    """Names the agent or worker that is acting, by what it says or by the process above it."""
    actor = store.actor
    if actor.name in store.project.manifests():
        return actor.name
    if actor.person:
        return None
    if actor.session or actor.name in (*agents.NAMES, *launchers.known()):
        return actor.name or actor.session
    above = {process.token for process in processes.ancestors()}
    for session in snapshot.sessions.values():
        place = session.summary.place
        if above.intersection(place.processes if place.is_certain else [session.process]):
            return session.name
    return None


def require_person(store: Store, snapshot: Snapshot) -> None:
    if name := agent_behind(store, snapshot):
        raise OaError(
            "permission_denied",
            f"{name} is an agent or a worker, and only a person can accept work.",
            "Leave it for review. A person accepts it in the dashboard, or from their own shell.",
            check="person_only",
        )
