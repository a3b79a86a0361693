"""Starts a prepared agent: in a new tmux window, in this terminal, or by the person's own hand."""

import sys
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.agents.variables import without_identity
from oa_tui.core.base import processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import shell_word
from oa_tui.core.dispatch import claim, failure, supervisor
from oa_tui.core.dispatch import ticket as tickets
from oa_tui.core.dispatch.ticket import Ticket
from oa_tui.core.hosts.current import HOST
from oa_tui.core.sessions import launches
from oa_tui.core.storage import ledger
from oa_tui.core.store.store import Store
from oa_tui.core.work.worktree import TaskWorktree

_FIRST_MOMENTS = 0.7
"""A failure within this many seconds is the caller's error. A later one is under Needs you."""
_PATIENCE = 30.0


def in_window(store: Store, ticket: Ticket, *, background: bool = False) -> str | None:
    """Starts the agent in a window that stays behind, and returns its pane.

    Outside tmux, or with `background`, that window is on oa's own server.
    """
    return watch(store, ticket, open_window(store, ticket, background=background))


class Opened(NamedTuple):
    window: processes.Process | None
    path: Path
    """The ticket's file, until the window has taken it."""


def open_window(store: Store, ticket: Ticket, *, background: bool = False) -> Opened:
    """Does the quick part of `in_window`. The caller must then `watch` the window."""
    path = None
    try:
        path = tickets.hand_over(ticket, without_identity())
        command = [sys.executable, "-P", "-m", supervisor.__name__, str(path)]
        window = processes.find(HOST.open_window(ticket.title, command, background=background))
    except OaError:
        if path:
            path.unlink(missing_ok=True)
        take_back(store, ticket)
        raise
    return Opened(window, path)


def watch(store: Store, ticket: Ticket, opened: Opened) -> str | None:
    """Sees an agent through its first moments. Returns its pane, or raises if it has failed."""
    project, (window, path) = store.project, opened

    def has_closed() -> bool:
        return window is None or not processes.is_alive(window.token)

    def running() -> tickets.Running | None:
        last = tickets.last_running(project, ticket.task_id)
        return last if last and last.launch == ticket.id else None

    processes.wait_until(lambda: has_closed() or running() is not None, _PATIENCE)
    if started := running():
        # An agent that ended before it could be named has its supervisor's token.
        was_seen = started.agent != started.supervisor
        if was_seen and not processes.wait_for_the_end_of([started.agent], _FIRST_MOMENTS):
            return started.pane
        processes.wait_until(has_closed, _PATIENCE)
    path.unlink(missing_ok=True)
    if error := _failure_of(store, ticket):
        raise error
    if started is None:
        take_back(store, ticket)
        reason = f"The window for {ticket.agent} did not start."
        raise OaError("io_error", reason, "Check that tmux can open a window.", check="launch")
    return None  # It has finished already.


def in_this_terminal(ticket: Ticket) -> None:
    """Runs the agent until it ends."""
    if error := supervisor.run(ticket, without_identity()):
        raise error


def by_hand(store: Store, ticket: Ticket) -> str:
    """Leaves the launch to the person. Returns the shell command for it."""
    launches.update(store.project, ticket.id, {"process": None, "state": "idle"})
    unwatched = tickets.Running(ticket.id, None, "", "", launcher=ticket.agent, model=ticket.model)
    tickets.note_running(store.project, ticket.task_id, unwatched)
    return f"cd {shell_word(ticket.folder)} && {' '.join(map(shell_word, ticket.words))}"


def take_back(store: Store, ticket: Ticket) -> None:
    if not ticket.is_resumed:
        worktree = TaskWorktree(store.project, ticket.task_id, store.reader.config().default_branch)
        with worktree.locked():
            failure.take_back(store, ticket, worktree)


def _failure_of(store: Store, ticket: Ticket) -> OaError | None:
    """Returns what the window's process recorded. The caller shows it, so Needs you need not."""
    for entry in ledger.of_task(store.project.ledger, ticket.task_id):
        error = entry.error or {}
        if entry.event == claim.FAILED and error.get("launch") == ticket.id:
            store.apply(claim.dismiss_failure, ticket.task_id)
            reason, remedy = str(error.get("reason")), str(error.get("remediation"))
            return OaError("io_error", reason, remedy, task_id=ticket.task_id, check="launch")
    return None
