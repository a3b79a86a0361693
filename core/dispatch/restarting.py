"""Brings back agents that have died, and puts a new run in the place of a live one.

Whatever can be checked is checked before a live agent is stopped.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

from oa_tui.core.base import processes
from oa_tui.core.base.errors import OaError, conflict
from oa_tui.core.base.files import lock
from oa_tui.core.dispatch import (
    claim,
    launchers,
    models,
    origins,
    prepare,
    resuming,
    start,
    stopping,
)
from oa_tui.core.dispatch import ticket as tickets
from oa_tui.core.dispatch.launchers import Launcher
from oa_tui.core.dispatch.ticket import Ticket
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot
from oa_tui.core.overview.stale import held_elsewhere
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import trust

RESUMED, RESTARTED = "dispatch.resumed", "dispatch.restarted"
_TIME_TO_REPORT = 60.0


class Outcome(NamedTuple):
    """Says what came of bringing one task's agent back."""

    task: Task
    is_resumed: bool = False
    """Whether it has its conversation. One that died before it had any just starts again."""
    error: OaError | None = None

    @property
    def words(self) -> str:
        if self.error:
            return f"Not resumed: {self.task.title}. {self.error.reason}"
        if self.is_resumed:
            return f"Resumed {self.task.assignee or 'its agent'}: {self.task.title}"
        return f"Started {self.task.assignee} afresh, with no conversation: {self.task.title}"


def live_holder(snapshot: Snapshot, task: Task) -> LiveSession | None:
    """Returns the agent that runs on this machine with a task in progress, if one does."""
    session = snapshot.sessions.get(task.session or "")
    if session is None or task.status != "in_progress" or held_elsewhere(snapshot, task):
        return None
    is_an_agent = session.has_hooks or session.launched_at is not None
    return session if is_an_agent and not prepare.has_no_agent(snapshot, task) else None


def make_way_for(
    store: Store, seen: Task, launcher: Launcher, *, is_unattended: bool = False
) -> None:
    """Stops the agent that a new one is to replace: the task's holder, or an idle former one.

    `seen` is the task as the caller judged it. Whoever has claimed it since is left alone. So is an
    agent that oa did not start, if this `is_unattended`.
    """
    if seen.status == "open" and tickets.is_running(store.project, seen.id):
        stopping.stop_former_agent(store, seen.id)
    elif seen.status == "in_progress":
        holder = live_holder(take_snapshot(store.reader), store.board().task(seen.id))
        if holder and holder.session_id == seen.session:
            models.require(launchers.require_installed(launcher), store.project.root)
            trust.require(store, "hand-out")
            stopping.stop(store, holder.session_id, launched_for=seen.id if is_unattended else None)


def ticket_to_resume(store: Store, task_id: str, model: str | None = None) -> Ticket:
    """Prepares to open a task's conversation again, having stopped its agent if that runs."""
    task = store.board().task(task_id)
    if holder := live_holder(take_snapshot(store.reader), task):
        resuming.require_its_place(store, task, resuming.require_conversation(task, holder))
        resuming.launcher_to_resume(store, task, holder, model)
        stopping.stop(store, holder.session_id)
    return resuming.ticket_for(store, task_id, model)


def resume(
    store: Store, task_id: str, model: str | None = None, *, background: bool = False
) -> tuple[Ticket, str | None]:
    """Resumes a task's agent in a window, and waits to see it in its own conversation.

    Returns the ticket and the pane.
    """
    with _one_at_a_time(store):
        holder = live_holder(take_snapshot(store.reader), store.board().task(task_id))
        ticket = ticket_to_resume(store, task_id, model)
        return ticket, _open_again(store, ticket, background, is_restart=holder is not None)


def _open_again(
    store: Store, ticket: Ticket, background: bool, *, is_restart: bool = False
) -> str | None:
    before = take_snapshot(store.reader)
    pane = start.in_window(store, ticket, background=background)
    _see_it_report(store, ticket, before)
    event, verb = (RESTARTED, "restarted") if is_restart else (RESUMED, "resumed")
    store.apply(lambda draft: draft.note(event, f"{verb} {ticket.agent}", ticket.task_id))
    return pane


def _one_at_a_time(store: Store) -> AbstractContextManager[None]:
    """Holds a lock, as agents that open their storage all at once can fail to find a session."""
    busy = conflict("Another oa is resuming agents here.", "Wait for that.", check="busy")
    store.project.make_local()
    return lock.passing(store.project.local / "resume.lock", 2 * _TIME_TO_REPORT, busy)


def _see_it_report(store: Store, ticket: Ticket, before: Snapshot) -> None:
    """Raises unless the old session reports again. A new one in its place is stopped."""
    old = before.sessions[before.board.task(ticket.task_id).session or ""]

    def is_back() -> bool:
        now = take_snapshot(store.reader).sessions.get(old.session_id)
        if now is None or now.summary.pushed_at <= old.summary.pushed_at:
            return False
        return now.state != "ended" or now.summary.place != old.summary.place

    def is_settled() -> bool:
        if not tickets.is_running(store.project, ticket.task_id):
            return True
        snapshot = take_snapshot(store.reader)
        return is_back() or stopping.former_agent(snapshot, ticket.task_id) is not None

    processes.wait_until(is_settled, _TIME_TO_REPORT, 0.2)
    if is_back():
        return
    remedy = "Give the task to a new agent, which gets its worktree and steps."
    if blank := stopping.former_agent(take_snapshot(store.reader), ticket.task_id):
        with suppress(OaError):
            stopping.stop(store, blank.session_id, launched_for=ticket.task_id)
        reason = f"{ticket.agent} opened a new conversation in place of its old one."
    elif tickets.is_running(store.project, ticket.task_id):
        reason = f"{ticket.agent} has started, but has not been seen in its old conversation."
        remedy = "Look at its window: it may be at a dialog."
    else:
        reason = f"{ticket.agent} ended before it was seen in its old conversation."
    error = OaError("io_error", reason, remedy, task_id=ticket.task_id, check="resume")
    store.apply(claim.note_failure, ticket.task_id, ticket.id, error)
    raise error


def resume_all(
    store: Store, report: Callable[[Outcome], object], *, background: bool = False
) -> list[Outcome]:
    """Brings back each agent that died with a task, one after another. A failure stops no other."""
    outcomes = []
    for seen in take_snapshot(store.reader).orphans:
        if outcome := bring_back(store, seen.id, background=background):
            outcomes.append(outcome)
            report(outcome)
    return outcomes


def bring_back(store: Store, task_id: str, *, background: bool = False) -> Outcome | None:
    """Resumes a task's dead agent. Returns None if someone has dealt with it meanwhile."""
    with _one_at_a_time(store):
        snapshot = take_snapshot(store.reader)
        if (task := next((each for each in snapshot.orphans if each.id == task_id), None)) is None:
            return None
        try:
            if not snapshot.sessions[task.session or ""].is_silent_launch:
                _open_again(store, resuming.ticket_for(store, task_id), background)
                return Outcome(task, is_resumed=True)
            launcher = origins.to_start_afresh(store.project, task)
            ticket = prepare.for_agent(store, task.id, launcher)
            start.in_window(store, ticket, background=background)
        except OaError as error:
            return Outcome(task, error=error)
    return Outcome(task)
