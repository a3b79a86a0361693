"""Leaves a message for an agent. Its hooks deliver it; `answering.waking` wakes it if need be."""

from oa_tui.core.base import authority, clock
from oa_tui.core.base.errors import OaError, invalid, over_limit
from oa_tui.core.base.model import Json
from oa_tui.core.sessions import mail
from oa_tui.core.store import holders
from oa_tui.core.store.draft import Draft


def send(draft: Draft, session_id: str, text: str) -> Json:
    """Returns the message as it is stored, with the `sessionId` that it went to."""
    if not text.strip():
        raise invalid("A message needs some text.", "Write something.")
    if len(text) > mail.MAX_LENGTH:
        reason = f"{len(text):,} characters is over the limit of {mail.MAX_LENGTH:,} a message."
        advice = "Put it in a file, and send that file's name."
        raise over_limit(reason, advice, "message_length", mail.MAX_LENGTH, len(text))
    session = draft.session(session_id)
    if session is None or not session.has_hooks:
        reason = f"No hook reports the session {session_id}, so nothing could deliver a message."
        raise OaError("not_found", reason, "See `oa sessions`, and `oa setup` for its agent.")
    cleared, is_as_meant = {session_id}, True
    while session.heir not in cleared and session.heir and (heir := draft.session(session.heir)):
        is_as_meant &= authority.is_vouched(draft.project.root, "heir", session_id, heir.session_id)
        session, session_id = heir, heir.session_id  # It carries on under a new id.
        cleared.add(session_id)
    if session.parent_id:
        raise invalid(f"{session_id} is a subagent.", f"Send it to {session.parent_id}.")
    if (size := len(session.undelivered) + 1) > mail.MOST_WAITING:
        reason = f"{session.name} has {mail.MOST_WAITING} messages waiting already."
        raise over_limit(reason, "See why it hears none.", "messages", mail.MOST_WAITING, size)
    draft.note("session.message", f"sent {session.name} a message", session.task_id)
    message = holders.leave_message(draft, session_id, text, is_as_meant=is_as_meant)
    return message | {"sessionId": session_id}


def to_wake_for(draft: Draft, session_id: str) -> Json | None:
    """Returns the oldest message that the agent has neither heard nor been woken for."""
    waiting = mail.waiting(draft.session_record(session_id) or {})
    return next((message for message in waiting if not message.get("woken")), None)


def mark_woken(draft: Draft, session_id: str) -> None:
    session = draft.session(session_id)
    if session and session.undelivered:
        marked = [each.to_json() | {"woken": True} for each in session.messages]
        draft.note_on_session(session_id, {"messages": marked})


def delivered_at(draft: Draft, session_id: str, message_id: str) -> str | None:
    """Returns the time of a message's receipt, if it has one."""
    session = draft.session(session_id)
    message = next((m for m in session.messages if m.id == message_id), None) if session else None
    return clock.iso(message.delivered_at) if message and message.delivered_at else None
