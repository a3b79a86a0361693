"""Narrows the columns to the tasks that match the filter."""

import time
from collections.abc import Collection, Iterator
from typing import NamedTuple

from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.queries import filtertext
from oa_tui.core.tasks.queries.columns import Columns
from oa_tui.core.tasks.queries.filtertext import Query
from oa_tui.core.tasks.task import Task

_RESULTS_LAST = 60
"""For how many seconds a filter's results hold. Those of `updated:` change with time."""


class _Result(NamedTuple):
    text: str
    ids: Collection[str]
    """In the file's order, which is the order in memory, and so several times faster to search."""
    columns: Columns
    query: Query


class Filtered:
    """Filters the columns. It keeps earlier results, so one more letter searches only those."""

    def __init__(self, board: Board, columns: Columns, stale: frozenset[str] = frozenset()) -> None:
        self._board, self._stale, self._made = board, stale, time.monotonic()
        self._results = [_Result("", board.tasks.keys(), columns, filtertext.parse("", board))]

    def holds_for(self, board: Board, stale: frozenset[str]) -> bool:
        """Returns whether the kept results are still right for this board."""
        is_old = time.monotonic() > self._made + _RESULTS_LAST and len(self._results) > 1
        return board is self._board and stale == self._stale and not is_old

    def by(self, text: str) -> Columns:
        """Returns the columns with only the tasks that match the text."""
        return self._result(text).columns

    def tasks(self, text: str) -> Iterator[Task]:
        return (self._board.tasks[task_id] for task_id in self._result(text).ids)

    def query(self, text: str) -> Query:
        return self._result(text).query

    def _result(self, text: str) -> _Result:
        text, results = text.strip(), self._results
        while not filtertext.narrows(text, results[-1].text):
            results.pop()
        wider = results[-1]
        if text != wider.text:
            query = filtertext.parse(text, self._board, self._stale)
            found = query.select(wider.ids)
            wanted = set(found)
            shown = Columns(*([key for key in ids if key in wanted] for ids in wider.columns))
            results.append(_Result(text, found, shown, query))
        return results[-1]
