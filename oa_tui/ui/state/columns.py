"""Which column each task is in, and in what order."""

from bisect import bisect_left, insort
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from oa_tui.core.board import Board, order, recency
from oa_tui.core.models.task import Task
from oa_tui.core.queries import filtertext
from oa_tui.core.rules import ready

_WORTH_PATCHING = 500


class Columns(NamedTuple):
    """Task ids, in the order shown."""

    waiting: list[str]
    ready: list[str]
    active: list[str]
    done: list[str]


def build(board: Board) -> Columns:
    startable, waiting = ready.split(board)
    return Columns(
        [task.id for task in waiting if task.status != "in_progress"],
        [task.id for task in startable if task.status != "in_progress"],
        [task.id for task in board.in_progress],
        [task.id for task in board.closed],
    )


def patch(columns: Columns, old: Board, new: Board, changed: Collection[str]) -> Columns:
    """The columns of `new`, moving only the tasks that a change can have reached."""
    if old is new:
        return columns
    if len(changed) > _WORTH_PATCHING or old.archived != new.archived:
        return build(new)
    reached = {*changed, *(task.id for key in changed for task in new.dependents(key))}
    for board in (old, new):
        reached |= {task.id for task in board.subtree(*(reached & board.tasks.keys()))}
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
    task = board.tasks[key]
    if task.closed:
        return columns.done, lambda other: recency(board.tasks[other])
    column = columns.ready if ready.is_ready(board, task) else columns.waiting
    column = columns.active if task.status == "in_progress" else column
    return column, lambda other: order(board.tasks[other])


class _Result(NamedTuple):
    text: str
    tasks: Collection[Task]
    """In the file's order, which is the order in memory, and so several times faster to search."""
    columns: Columns


class Filtered:
    """Keeps the result for each beginning of the text, so that a key searches only the matches."""

    def __init__(self, board: Board, columns: Columns) -> None:
        self._board = board
        self._results = [_Result("", board.tasks.values(), columns)]

    def by(self, text: str) -> Columns:
        text, results = text.strip(), self._results
        while not filtertext.narrows(text, results[-1].text):
            results.pop()
        if text != (wider := results[-1]).text:
            found = filtertext.parse(text, self._board).select(wider.tasks)
            wanted = {task.id for task in found}.__contains__
            shown = Columns(*(list(filter(wanted, column)) for column in wider.columns))
            results.append(_Result(text, found, shown))
        return results[-1].columns
