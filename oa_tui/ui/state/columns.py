"""Keeps the ids of each column's tasks in order, and filters them."""

import time
from bisect import bisect_left, insort
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from typing import Any, NamedTuple

from oa_tui.core.board import Board, order, recency
from oa_tui.core.models.task import Task
from oa_tui.core.queries import filtertext
from oa_tui.core.queries.filtertext import Query
from oa_tui.core.rules import ready
from oa_tui.core.rules.ready import Column

_WORTH_PATCHING = 500
_RESULTS_LAST = 60
"""For how many seconds a filter's results hold. Those of `updated:` change with time."""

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


def build(board: Board) -> Columns:
    """Sorts every task of the board into its column."""
    columns = Columns([], [], [], [])
    for task in chain(board.unfinished, board.closed):
        columns.of(ready.column(board, task)).append(task.id)
    return columns


def patch(columns: Columns, old: Board, new: Board, changed: Collection[str]) -> Columns:
    """Returns the columns of `new`, moving only the tasks that the change can have affected."""
    if old is new:
        return columns
    if len(changed) > _WORTH_PATCHING or old.archived != new.archived:
        return build(new)
    reached = {*changed, *(task.id for key in changed for task in new.dependents(key))}
    for board in (old, new):
        reached |= {task.id for task in board.subtree(*(reached & board.tasks.keys()))}
    for board in (old, new):  # A container is ready once its children are done.
        reached |= {board.containers[key] for key in changed if key in board.containers}
    if len(reached) > _WORTH_PATCHING:
        return build(new)
    patched = Columns(*(column.copy() for column in columns))
    for key in reached & old.tasks.keys():
        column, rank = _place(patched, old, key)
        del column[bisect_left(column, rank(key), key=rank)]
    for key in reached & new.tasks.keys():
        column, rank = _place(patched, new, key)
        insort(column, key, key=rank)
    return patched


def _place(columns: Columns, board: Board, key: str) -> tuple[list[str], Callable[[str], Any]]:
    """Returns the list that a task belongs in, and the sort key of that list."""
    column = ready.column(board, board.tasks[key])
    sort_key = recency if column == "done" else order
    return columns.of(column), lambda other: sort_key(board.tasks[other])


class _Result(NamedTuple):
    text: str
    tasks: Collection[Task]
    """In the file's order, which is the order in memory, and so several times faster to search."""
    columns: Columns
    query: Query


class Filtered:
    """Filters the columns. It keeps earlier results, so one more letter searches only those."""

    def __init__(self, board: Board, columns: Columns, stale: frozenset[str] = frozenset()) -> None:
        self._board, self._stale, self._made = board, stale, time.monotonic()
        self._results = [_Result("", board.tasks.values(), columns, Query(()))]

    def holds_for(self, board: Board, stale: frozenset[str]) -> bool:
        """Returns whether its results are still right."""
        is_old = time.monotonic() > self._made + _RESULTS_LAST and len(self._results) > 1
        return board is self._board and stale == self._stale and not is_old

    def by(self, text: str) -> Columns:
        """Returns the columns with only the tasks that match the text."""
        return self._result(text).columns

    def tasks(self, text: str) -> Collection[Task]:
        return self._result(text).tasks

    def query(self, text: str) -> Query:
        return self._result(text).query

    def _result(self, text: str) -> _Result:
        text, results = text.strip(), self._results
        while not filtertext.narrows(text, results[-1].text):
            results.pop()
        wider = results[-1]
        if text != wider.text:
            query = filtertext.parse(text, self._board, self._stale)
            found = query.select(wider.tasks)
            wanted = {task.id for task in found}
            shown = Columns(*([key for key in ids if key in wanted] for ids in wider.columns))
            results.append(_Result(text, found, shown, query))
        return results[-1]
