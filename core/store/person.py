"""Tells the person from an agent or a worker, who cannot agree, accept or speak for them.

This goes by what the caller says and where it runs, so that an honest agent gets a clear refusal.
What stops a sandboxed agent that lies is that it cannot write what `authority` keeps.
"""

from contextlib import suppress

from oa_tui.core.agents import catalog
from oa_tui.core.base import authority, processes
from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError, denied
from oa_tui.core.project import usersettings
from oa_tui.core.sessions import activity
from oa_tui.core.sessions.model import Session
from oa_tui.core.store.reader import Reader


def agent_behind(reader: Reader, actor: Actor) -> str | None:
    """Names the agent or worker that is acting. None means that the person is."""
    if actor.name in reader.project.manifests():
        return actor.name
    if not actor.person:
        if actor.session or (actor.name and _is_an_agents_name(actor.name)):
            return actor.name or actor.session
        if name := _agent_above(reader):
            return name
    return None if authority.is_in_reach(reader.project.root) else "A sandboxed program"


def require(reader: Reader, actor: Actor, deed: str) -> None:
    """Refuses anyone but the person. `deed` ends the sentence "only a person can ..."."""
    if name := agent_behind(reader, actor):
        raise denied(
            f"{name} counts as an agent or a worker, and only a person can {deed}.",
            "Leave it to a person: in the dashboard, or in a shell of their own that can write "
            f"{authority.state_folder()}.",
            check="person_only",
        )


def _is_an_agents_name(name: str) -> bool:
    settings = usersettings.read().values
    own = {key.split(".")[1] for key in settings if key.startswith("agents.")}
    return name in own or catalog.is_known(name)


def _agent_above(reader: Reader) -> str | None:
    """Names the session whose agent started this process, directly or not."""
    above = {process.token for process in processes.ancestors()}
    with suppress(OaError):
        for session in reader.sessions().values():
            if isinstance(session, Session):
                log = activity.read(activity.path_of(reader.project, session.session_id))
                place = log.summary.place
                if above.intersection(place.processes if place.is_certain else [session.process]):
                    return session.name
    return None
