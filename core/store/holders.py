"""Keeps tasks' holders in step with a change: moves steps and tokens, and tells the agents."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from oa_tui.core.base import clock, processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import count, shorten, some
from oa_tui.core.sessions import activity, checklist, items, mail, mirror, sessionfile
from oa_tui.core.sessions.model import Session
from oa_tui.core.sessions.summary import Summary
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.task import Task

if TYPE_CHECKING:
    from oa_tui.core.agents.tokens import Counter

_QUICK_READ = 1 << 20
"""The most bytes of a transcript that are read while the board is locked."""


class UnreadTranscriptError(Exception):
    """Asks the store to let go of the lock, call `catch_up`, and run the command again."""

    def __init__(self, catch_up: Callable[[], None]) -> None:
        super().__init__("a transcript is too long to read under the lock")
        self.catch_up = catch_up


def follow_claims(draft: Draft) -> None:
    """Saves a departing holder's steps and tokens on its task, and tells the next holder."""
    for task_id in list(draft.task_lines):
        old = draft.file.tasks.get(task_id)
        new = draft.task(task_id) if draft.task_lines[task_id] else None
        was, now = _session_holding(draft, old), _session_holding(draft, new)
        if old and was and was != now:
            _let_go(draft, old, was)
        if new and now and was != now:
            _take_up(draft, draft.task(task_id), now)
        if new and new.closed and old and not old.closed and draft.origin != "sync":
            _warn_of_open_steps(draft, draft.task(task_id))


def hand_over(draft: Draft, heirs: dict[str, str]) -> None:
    """Moves each cleared session's claims to the session that took its place."""
    for task in draft.before.held:
        if (heir := heirs.get(draft.file.tasks[task.id].session or "")) is not None:
            if cleared := sessionfile.cleared_holders(draft.project, task.id):
                keep_tokens(draft, task, cleared[0])  # The holder on the board may be a stand-in.
            draft.set(task.id, {"session": heir}, force=True)


def keep_steps(draft: Draft, task: Task, session: Session) -> None:
    """Stores a holder's steps on its task. A list that is all done is not worth a line's space."""
    steps = checklist.set_down(session.steps(task.steps))
    is_worth_it = task.steps or (steps and (items.unfinished(steps) or not task.closed))
    if is_worth_it and not task.has_foreign_steps:
        draft.set(task.id, {"steps": steps})


def keep_tokens(draft: Draft, task: Task, session: Session) -> None:
    """Adds what a holder has spent on a task to the task's own count, which outlives the session.

    `task` is the task as the holder had it.
    """
    summary = _summary(draft, session)
    if not summary.tokens and not summary.place.transcript:
        return
    from oa_tui.core.agents import tokens

    counter = _caught_up_counter(draft, session, summary)
    kept, spent = tokens.kept_on(task), counter.of_task(task, session, summary)
    is_another_tools = kept is None and task.stored_tokens is not None
    if spent and spent != kept and not is_another_tools:
        draft.set(task.id, {"tokens": spent.to_stored()})


def keep_unclaimed_tokens(draft: Draft, session: Session) -> None:
    """Stores what a session spent while it held no task, on the task that it was launched for."""
    if (task := draft.board.tasks.get(session.launched_for or "")) is None:
        return
    from oa_tui.core.agents import tokens

    summary = _summary(draft, session)
    counter = _caught_up_counter(draft, session, summary)
    counted = filter(None, map(tokens.kept_on, draft.board.tasks.values()))
    rest, kept = counter.unclaimed(session, summary, counted), tokens.kept_on(task)
    is_another_tools = kept is None and task.stored_tokens is not None
    if any(rest) and not is_another_tools:
        spent = (kept or tokens.TaskTokens(0, 0)).plus(None, session, rest)
        draft.set(task.id, {"tokens": spent.to_stored()})


def before_pruning(draft: Draft, session_id: str) -> None:
    """Keeps an old session's tokens, and notes when it last acted, which is when they count."""
    if session := draft.session(session_id):
        keep_unclaimed_tokens(draft, session)
        if draft.task_lines:
            words = f"removed the old session {session.title or session_id}"
            last = {"actedAt": _summary(draft, session).at}
            draft.note("session.pruned", words, session.launched_for, before=last)


def _caught_up_counter(draft: Draft, session: Session, summary: Summary) -> "Counter":
    """Returns a counter that has little left to read of a session's transcript."""
    from oa_tui.core.agents import tokens

    with draft.reader.shared(tokens.Counter) as counter:
        meter = counter.meter(session, summary)
    if meter and meter.unread > _QUICK_READ:
        raise UnreadTranscriptError(meter.catch_up)
    return counter


def _summary(draft: Draft, session: Session) -> Summary:
    return activity.read(activity.path_of(draft.project, session.session_id)).summary


def _session_holding(draft: Draft, task: Task | None) -> str | None:
    """Returns the session on this machine that has a task in progress, if one has."""
    if task is None or task.status != "in_progress":
        return None
    is_elsewhere = draft.machine and task.machine not in (None, draft.machine)
    return None if is_elsewhere else task.session


def _session(draft: Draft, session_id: str) -> Session | None:
    """Returns a session, or None if its file is damaged, which is no reason to refuse a claim."""
    with suppress(OaError):
        return draft.session(session_id)
    return None


def _let_go(draft: Draft, task: Task, session_id: str) -> None:
    if (session := _session(draft, session_id)) is None:
        return
    fields: Json = {"taskTitle": None, "taskSteps": None}
    if draft.task_lines[task.id] and draft.origin != "undo":
        keep_steps(draft, draft.task(task.id), session)
        keep_tokens(draft, task, session)
        fields["earlier"] = [todo.content for todo in session.todos] or None
    if session.task_id == task.id:
        fields["taskId"] = None
    if session.task_id in (task.id, None):
        draft.note_on_session(session_id, fields)


def _take_up(draft: Draft, task: Task, session_id: str) -> None:
    if (session := _session(draft, session_id)) is None:
        return
    earlier = [t.content for t in session.todos if t.finished or t.content in session.earlier]
    fields: Json = {"taskId": task.id, "taskTitle": task.title, "taskSteps": task.steps or None}
    if session.task_id != task.id:  # One that took over after `/clear` has been told.
        fields["earlier"] = earlier or None
        if session.source and items.unfinished(task.steps):
            fields["news"] = [*session.news, checklist.left_by_others(task.label, task.steps)]
    is_heir = session.task_id == task.id and session.task_title is not None
    if not is_heir and draft.origin != "undo":
        fields["tokensAtClaim"] = _tokens_at_claim(draft, task, session)
    draft.note_on_session(session_id, fields)


def _tokens_at_claim(draft: Draft, task: Task, session: Session) -> Json | None:
    """Returns where the count stands for each task held, if the agent's hooks report tokens."""
    if len(reported := _summary(draft, session).tokens) != 4:
        return None
    held = {each.id for each in draft.board.in_progress if each.session == session.session_id}
    marks = {
        key: list(mark) for key, mark in (session.tokens_at_claim or {}).items() if key in held
    }
    return marks | {task.id: list(reported[:2])}


def _warn_of_open_steps(draft: Draft, task: Task) -> None:
    """Warns an agent that closes a task with open steps. A person sees them under Needs you."""
    if (steps := items.unfinished(task.steps)) and not draft.actor.person:
        named = some([f'"{shorten(step["content"])}"' for step in steps])
        draft.warnings.append(
            f"{task.id} is closed with {count(len(steps), 'step')} still open: {named}. "
            "They stay on the task."
        )


def tell_holders(draft: Draft) -> None:
    """Tells each agent what someone else has just done to its task."""
    if draft.origin not in ("edit", "undo"):
        return
    for task_id, line in draft.task_lines.items():
        old = draft.file.tasks.get(task_id)
        new = draft.task(task_id) if line else None
        held = old if old and old.session else new
        if old and held and held.session and (news := _news(old, new, draft.origin == "undo")):
            with suppress(OaError):  # A damaged TODO file is no reason to refuse the change.
                if _is_to_be_told(draft, held, held.session):
                    leave_message(draft, held.session, shorten("\n".join(news), mail.MAX_LENGTH))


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


def leave_message(draft: Draft, session_id: str, text: str, *, is_as_meant: bool = True) -> Json:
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
    runner = _summary(draft, session).place.runner
    return all(process.token != runner for process in processes.ancestors())
