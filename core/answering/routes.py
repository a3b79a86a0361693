"""Chooses how to reach a live agent: by its own channel if it has one, and by keys last."""

from oa_tui.core.answering import codex_daemon, mailbox
from oa_tui.core.answering.keys import Keys
from oa_tui.core.answering.route import Route
from oa_tui.core.answering.screens import SCREENS
from oa_tui.core.base import processes
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.sessions.observation import Observation


def to(session: LiveSession, request: Observation | None = None) -> Route | None:
    """Returns the route for an answer to a request, or with none for waking the agent."""
    if session.state == "ended":
        return None
    for folder in (mailbox.folder_of(session.session_id, each) for each in (request, None)):
        if folder.is_dir():
            return mailbox.Mailbox(folder)
    place = session.summary.place
    is_under_daemon = place.runner not in place.processes and processes.is_alive(place.runner)
    if session.source == "codex" and is_under_daemon and codex_daemon.socket_path().exists():
        return codex_daemon.CodexDaemon(session.session_id)
    # A dead agent leaves its last picture and title behind, over a shell that would take the keys.
    is_alive = place.processes and all(map(processes.is_alive, place.processes))
    if session.source in SCREENS and place.pane and is_alive:
        return Keys(place.pane, SCREENS[session.source])
    return None
