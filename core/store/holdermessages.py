"""Tells an agent what others have done to its task or its list, and whether the person did it."""

import os
from contextlib import suppress

from oa_tui.core.base import clock, processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import shorten
from oa_tui.core.sessions import activity, mail, mirror
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.task import Task


def tell_holders(draft: Draft) -> None:
    if draft.origin not in ("edit", "undo"):
        return
    for task_id, line in draft.task_lines.items():
        old = draft.file.tasks.get(task_id)
        new = draft.task(task_id) if line else None
        held = old if old and old.session else new
        if old and held and held.session and (news := _news(old, new, draft.origin == "undo")):
            with suppress(OaError):  # A damaged TODO file is no reason to refuse the change.
                if _is_to_be_told(draft, held, held.session):
                    leave(draft, held.session, shorten("\n".join(news), mail.MAX_LENGTH))


def vouch_for_list_edits(draft: Draft) -> None:
    """Vouches for what the person has just changed in agents' lists, and for no earlier edit."""
    if draft.origin == "undo":  # It goes by the ledger, which anyone can write.
        return
    for session_id, edit in draft.sessions.items():
        fresh = _steering_facts(edit.record) - _steering_facts(edit.original)
        if fresh and draft.is_the_persons:
            draft.vouchers += [("todo-edit", (session_id, *facts)) for facts in fresh]


def _steering_facts(record: Json | None) -> set[tuple[str, ...]]:
    return {facts for edit in mirror.edits_in(record or {}) for facts in edit.facts}


def leave(draft: Draft, session_id: str, text: str, *, is_as_meant: bool = True) -> Json:
    """Adds a message from the actor to a session's file, and returns it.

    `is_as_meant` is false if only a file in the project says that it is for this session.
    """
    message = {
        "id": f"m-{os.urandom(4).hex()}",
        "sender": draft.actor.signature,
        "text": text,
        "sentAt": clock.iso(draft.now),
    }
    if is_as_meant and draft.is_the_persons:
        draft.vouchers.append(("message", mail.facts(session_id, message)))
    record = draft.session_record(session_id) or {}
    draft.note_on_session(session_id, {"messages": mail.with_message(record, message)})
    return message


def _news(old: Task, new: Task | None, is_undo: bool) -> list[str]:
    if is_undo and new and new.status == "in_progress" and old.status != "in_progress":
        return [f"I took that back: {old.label} is yours again. Carry on with it."]
    if old.closed and new and not new.closed:
        return [f"I reopened {old.label}, which you had."]
    if old.status != "in_progress":
        return []
    if new is None:
        return [f"I removed your task {old.label}. Stop working on it."]
    # An undo puts back others' words, so those are not passed on.
    known = {comment.id for comment in (new if is_undo else old).comments}
    news = [f"On your task {old.id}: {c.text}" for c in new.comments if c.id not in known]
    if new.closed:
        news.append(f"I closed your task {old.label}. Stop working on it.")
    elif new.in_review:
        news.append(f"I am reviewing your task {old.label} as it is. Stop working on it.")
    elif new.status == "blocked":
        news.append(f"I marked your task {old.label} as blocked. Stop working on it.")
    elif new.status != "in_progress":
        news.append(f"I released your task {old.label}. It is no longer yours; stop working on it.")
    return news


def _is_to_be_told(draft: Draft, task: Task, session_id: str) -> bool:
    """Whether the holder can hear a message, and is not the one who made the change."""
    session = draft.session(session_id)
    if session is None or not session.has_hooks or session.parent_id or session.state == "ended":
        return False
    if len(session.undelivered) >= mail.MOST_WAITING:
        return False
    if draft.actor.person:
        return True
    if draft.actor.is_behind(task.assignee, task.session):
        return False
    if draft.actor.session:
        return True
    # An agent often leaves out `--session`, but its commands still descend from it.
    runner = activity.read(activity.path_of(draft.project, session_id)).summary.place.runner
    return all(process.token != runner for process in processes.ancestors())
