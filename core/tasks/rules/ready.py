"""Decides which tasks can be worked on, which column each is in, and why the others wait."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.actor import Actor
from oa_tui.core.base.text import one_line, shorten, some
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.task import Task

Column = Literal["waiting", "ready", "active", "done"]
"""Where a task stands on the board. `active` is in progress, or in review."""


class Wait(NamedTuple):
    """Says why a task is not ready."""

    source: Task
    """The task itself, or the container above it that is held back."""
    blockers: tuple[str, ...] = ()
    """The source's unmet dependencies. With none, its status or its date is the cause."""


def why_waiting(board: Board, task: Task) -> Wait | None:
    """Returns why the task is not ready, or None if it is."""
    if task.status not in ("open", "in_progress"):
        return Wait(task)
    return held_back(board, task)


def held_back(board: Board, task: Task) -> Wait | None:
    """Returns what keeps a task waiting, apart from its own status."""
    if blockers := board.open_blockers(task):
        return Wait(task, tuple(blockers))
    if task.put_off_until:
        return Wait(task)
    wait = board.inherited(task.id, _holds_back_contents)
    if wait and wait.source.id == task.id:  # A loop in the file led back to the task.
        return None
    return wait


def _holds_back_contents(board: Board, container: Task) -> Wait | None:
    blockers = board.open_blockers(container)
    if blockers or container.status == "blocked" or container.put_off_until:
        return Wait(container, tuple(blockers))
    return None


def is_ready(board: Board, task: Task) -> bool:
    return why_waiting(board, task) is None


def ready(board: Board) -> Iterator[Task]:
    """Yields the tasks that nothing holds back, started or not, in the order of work."""
    return (task for task in board.unfinished if is_ready(board, task))


def column(board: Board, task: Task) -> Column:
    """Returns the task's column. A container waits until its children are done.

    A task in progress is active even while something blocks it.
    """
    if task.status == "closed":
        return "done"
    if task.status == "in_progress" or task.in_review:
        return "active"
    return "ready" if can_start(board, task) else "waiting"


def can_start(board: Board, task: Task) -> bool:
    """Returns whether someone could pick this task up now."""
    if task.status != "open" or not is_ready(board, task):
        return False
    children = board.children(task.id)
    return not children or all(child.closed for child in children)


def is_free_for(task: Task, actor: Actor) -> bool:
    return not task.assignee or task.assignee == actor.name


def pick_next(board: Board, actor: Actor, among: Iterable[Task] | None = None) -> Task | None:
    """Returns the first task that `actor` could claim."""
    candidates = board.unfinished if among is None else among
    return next((t for t in candidates if is_free_for(t, actor) and can_start(board, t)), None)


def unblocks(board: Board, task: Task) -> list[Task]:
    """Returns the unfinished tasks that wait directly on this one."""
    return [] if task.closed else [t for t in board.dependents(task.id) if not t.closed]


def describe(board: Board, task: Task, wait: Wait, *, titles: bool = False) -> str:
    """Returns a wait in a few words, such as `waits on oa-91f147`."""
    if wait.blockers:
        short = [b if b in board.tasks else f"{b} (missing)" for b in wait.blockers]
        cause = "waits on " + (board.names(wait.blockers) if titles else some(short, 2))
    elif wait.source.status == "blocked":
        cause = "marked blocked"
        if reason := wait.source.blocked_reason:
            cause += f": {shorten(one_line(reason[:300]), 200)}"
    elif until := wait.source.put_off_until:
        cause = f"put off until {clock.local(until)}"
    elif wait.source.in_review:
        cause = "waits in a pull request" if wait.source.is_pushed else "waits for review"
    else:
        cause = f"status {wait.source.status}"
    if wait.source.id == task.id:
        return cause
    return f"in {wait.source.label if titles else wait.source.id}: {cause}"


def describe_by_title(board: Board, task: Task, wait: Wait) -> str:
    """Returns a wait as the dashboard says it, such as `waits on Fix the cart`."""
    titles = [
        shorten(board.tasks[key].title, 80) if key in board.tasks else f"{key} (missing)"
        for key in wait.blockers
    ]
    if len(titles) > 1:  # The number comes first, as a card may have no room for the end.
        cause = f"waits on {len(titles):,}: {some(titles)}"
    elif titles:
        cause = f"waits on {titles[0]}"
    elif reason := wait.source.blocked_reason:
        cause = f"blocked: {reason[:2000]}"
    else:
        cause = describe(board, wait.source, wait)
    if wait.source.id == task.id:
        return cause
    return f"in {shorten(wait.source.title, 30)}: {cause}"
