"""Carries out a person's decisions about a session: pausing its guard, dismissing, removing it."""

from oa_tui.core.base import clock
from oa_tui.core.base.model import Json
from oa_tui.core.sessions import activity, pruning, todofile
from oa_tui.core.sessions.model import Session
from oa_tui.core.store import holders
from oa_tui.core.store.commands import todos
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store


def pause_guard(draft: Draft, session_id: str, *, paused: bool) -> Session:
    session = todos.writable(draft, session_id)
    verb = "paused" if paused else "resumed"
    draft.note("session.guard", f"{verb} the stop guard of {session.name}")
    if session.state == "stalled":
        dismiss(draft, session_id)
    return draft.note_on_session(session_id, {"guard": {"paused": paused}})


def dismiss(draft: Draft, session_id: str) -> Session:
    """Notes that a person has seen what the session needs, and wants no more telling."""
    fields: Json = {"dismissedAt": clock.iso(draft.now)}
    if todos.writable(draft, session_id).state in ("waiting", "stalled"):
        fields["state"] = "idle"
    return draft.note_on_session(session_id, fields)


def remove(store: Store, session_id: str) -> None:
    """Deletes a session. A task that it holds stays claimed, and keeps its steps and tokens."""

    def keep_steps(draft: Draft) -> None:
        session = todos.writable(draft, session_id)
        for task in draft.before.in_progress:
            if task.session == session_id:
                holders.keep_steps(draft, task, session)
                holders.keep_tokens(draft, task, session)
        holders.keep_unclaimed_tokens(draft, session)
        draft.note("session.removed", f"removed the session {session.title or session_id}")

    store.apply(keep_steps)
    with activity.locked(store.project, session_id):
        pruning.remove(store.project, todofile.find(store.project.todos, session_id))
