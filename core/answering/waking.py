"""Chooses the route to a live agent, and wakes an idle one that has a message.

The route is a mailbox if one is open, else the agent's own way. An agent that works needs no
waking, as its next hook tells it.
"""

from oa_tui.core.agents import catalog
from oa_tui.core.base.files import lock
from oa_tui.core.sessions import activity, mail
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.sessions.observation import Observation
from oa_tui.core.sessions.routes import mailbox
from oa_tui.core.sessions.routes.route import Route, unreachable
from oa_tui.core.store.commands import messages
from oa_tui.core.store.store import Store

_TURN_TO_WAKE = 10.0


def route_to(session: LiveSession, request: Observation | None = None) -> Route | None:
    """Returns the route for an answer to a request, or with none for waking the agent."""
    if session.state == "ended":
        return None
    agent, folders = catalog.find(session.source), [mailbox.folder_of(session.session_id, request)]
    if not (agent and agent.has_a_mailbox_for_each_request):
        folders.append(mailbox.folder_of(session.session_id))
    for folder in folders:
        if folder.is_dir():
            return mailbox.Mailbox(folder)
    return agent.route(session) if agent else None


def obstacle(session: LiveSession) -> str | None:
    """Says why a message will not reach an agent until someone prompts it, if it will not."""
    if session.is_at_its_prompt and route_to(session) is None:
        return (
            f"{session.name} is idle, and cannot be woken from here. It is told at its next prompt."
        )
    return None


def wake(store: Store, session: LiveSession) -> bool:
    """Wakes the agent for its oldest new message, once. Returns whether it did.

    Raises OaError if the agent cannot be reached. The message then waits for its next hook.
    """
    if not session.is_at_its_prompt:
        return False
    # Two dashboards and `oa send` may all see the same message.
    with lock.locked(store.project.sessions, _TURN_TO_WAKE):
        message = store.dry_run(messages.to_wake_for, session.session_id)
        summary = activity.read(activity.path_of(store.project, session.session_id)).summary
        if message is None or summary.pushed_at != session.summary.pushed_at:
            return False
        if (route := route_to(session)) is None:
            raise unreachable(f"There is no way to wake {session.name} from here.")
        inbox = mail.Inbox(store.project.root, session.session_id)
        route.wake(inbox.wording(message), inbox.notice(message))
        store.apply(messages.mark_woken, session.session_id)
    return True
