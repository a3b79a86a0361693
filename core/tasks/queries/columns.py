"""Keeps the ids of each column's tasks in order."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from oa_tui.core.tasks.board import WORTH_PATCHING, Board, BoardTransition, Derived, order
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.rules.ready import Column

LIST_ORDER: tuple[Column, ...] = ("active", "ready", "waiting", "done")
"""The order of the columns when they are shown as one list."""


class Columns(NamedTuple):
    """Holds each column's task ids, in the order shown."""

    waiting: list[str]
    ready: list[str]
    active: list[str]
    done: list[str]

    def of(self, column: Column) -> list[str]:
        """Returns the ids in one column."""
        ids: list[str] = getattr(self, column)
        return ids

    def unfinished(self) -> Iterator[str]:
        """Yields the ids in every column but Done."""
        return chain(self.waiting, self.ready, self.active)

    def as_one_list(self) -> Iterator[str]:
        """Yields every id, column by column in `LIST_ORDER`."""
        return chain.from_iterable(self.of(column) for column in LIST_ORDER)


def of(board: Board) -> Columns:
    """Returns the board's columns."""
    ids = board.derive(UNFINISHED_BY_COLUMN)
    return Columns(ids["waiting"], ids["ready"], ids["active"], board.closed.ids)


def _build(board: Board) -> dict[str, list[str]]:
    ids: dict[str, list[str]] = {"waiting": [], "ready": [], "active": []}
    # The file's order is the order in memory, and so the quickest to go through.
    column_of = {t.id: ready.column(board, t) for t in board.tasks.values() if t.status != "closed"}
    for task_id in board.unfinished.ids:
        ids[column_of[task_id]].append(task_id)
    return ids


def _patch(ids: dict[str, list[str]], step: BoardTransition) -> dict[str, list[str]] | None:
    """Moves only the tasks that the change can have affected."""
    old, new, changed = step
    reached = {*changed, *(task.id for key in changed for task in new.dependents(key))}
    for board in (old, new):
        reached |= {task.id for task in board.subtree(*filter(board.tasks.__contains__, reached))}
    for board in (old, new):  # A container is ready once its children are done.
        reached |= {board.containers[key] for key in changed if key in board.containers}
    if len(reached) > WORTH_PATCHING:
        return None
    ids = {name: column.copy() for name, column in ids.items()}
    for key in reached:
        if (task := old.tasks.get(key)) and not task.closed:
            column = ids[ready.column(old, task)]
            del column[bisect_left(column, order(task), key=_order_in(old))]
    for key in reached:
        if (task := new.tasks.get(key)) and not task.closed:
            insort(ids[ready.column(new, task)], key, key=_order_in(new))
    return ids


def _order_in(board: Board) -> Callable[[str], Any]:
    return lambda task_id: order(board.tasks[task_id])


UNFINISHED_BY_COLUMN = Derived(_build, _patch)
