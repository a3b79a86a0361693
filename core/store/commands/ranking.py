"""Moves a task within its priority.

A rank is a number on the same scale as `createdAt` in seconds. So a move usually changes one line,
a task that was never moved needs no rank, and a new task still comes last.
"""

import math
from itertools import count, pairwise

from oa_tui.core.base.errors import invalid
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.board import place
from oa_tui.core.tasks.task import Task

_PAST_THE_LAST = 0.0001
"""The step at the end of a priority. It is small, so that a newer task still comes after."""


def put_next_to(draft: Draft, task_id: str, other_id: str, *, above: bool) -> Task:
    """Puts a task just above or just below another of its priority, in the order of work."""
    task, other = draft.task(task_id), draft.task(other_id)
    _check(task, other)
    was = [peer for peer in draft.board.unfinished if peer.priority == task.priority]
    peers = [peer for peer in was if peer.id != task_id]
    at = [peer.id for peer in peers].index(other_id) + (0 if above else 1)
    if was[at].id == task_id:
        return task
    peers.insert(at, task)
    first, ranks = _make_room([place(peer) for peer in peers], at)
    for peer, rank in zip(peers[first:], ranks, strict=False):
        if peer.has_foreign_rank:
            raise invalid(
                f"{peer.label} has a `rank` from another tool, which the move would overwrite.",
                "Remove that field from its line, or change the priority instead.",
                task_id=peer.id,
                check="foreign_rank",
            )
        draft.set(peer.id, {"rank": rank})
    return draft.task(task_id)


def _check(task: Task, other: Task) -> None:
    if task.id == other.id:
        reason, remedy = f"{task.label} cannot move past itself.", "Name another task."
    elif closed := next((each for each in (task, other) if each.closed), None):
        reason, remedy = f"{closed.label} is closed, so it has no place.", "Reopen it first."
    elif task.priority != other.priority:
        reason = f"{task.label} is P{task.priority}, and {other.label} is P{other.priority}."
        remedy = "A task moves within its priority. Change that first."
    else:
        return
    raise invalid(reason, remedy, task_id=task.id, check="same_priority")


def _make_room(places: list[float], at: int) -> tuple[int, list[float]]:
    """Returns new places for the shortest run that includes `at`, and the index of its first.

    The run is longer than one where the neighbours leave no gap, as when they were made at once.
    """
    for extra in count():
        for first, last in ((at - extra, at), (at, at + extra), (at - extra, at + extra)):
            first, last = max(first, 0), min(last, len(places) - 1)
            low = places[first - 1] if first else -math.inf
            high = places[last + 1] if last + 1 < len(places) else math.inf
            if ranks := _between(low, high, last - first + 1):
                return first, ranks
    raise AssertionError("A run of all the tasks has no bounds, so it always fits.")


def _between(low: float, high: float, size: int) -> list[float] | None:
    """Returns so many rising numbers between two bounds, or None if they do not fit."""
    if low >= high:
        return None
    if low == -math.inf:
        start, step = (0 if high == math.inf else high - size - 1), 1.0
    elif high == math.inf:
        start, step = low, _PAST_THE_LAST
    else:
        start, step = low, (high - low) / (size + 1)
    ranks = [round(start + step * number, 6) for number in range(1, size + 1)]
    return ranks if all(a < b for a, b in pairwise([low, *ranks, high])) else None
