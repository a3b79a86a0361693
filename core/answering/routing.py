"""Chooses how to reach a live agent: by a mailbox if one is open, else in its own way."""

from oa_tui.core.agents import catalog
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.sessions.observation import Observation
from oa_tui.core.sessions.routes import mailbox
from oa_tui.core.sessions.routes.route import Route


def route_to(session: LiveSession, request: Observation | None = None) -> Route | None:
    """Returns the route for an answer to a request, or with none for waking the agent."""
    if session.state == "ended":
        return None
    for folder in (mailbox.folder_of(session.session_id, each) for each in (request, None)):
        if folder.is_dir():
            return mailbox.Mailbox(folder)
    agent = catalog.find(session.source)
    return agent.route(session) if agent else None
