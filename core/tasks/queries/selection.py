"""Selects tasks by field, for the command line and the Python API."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from oa_tui.core.base import clock
from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import invalid, one_of
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import fold, slug
from oa_tui.core.tasks.board import Board, order
from oa_tui.core.tasks.queries import columns
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import PRIORITIES, STATUSES, TYPES, Task


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Selects the tasks that match every field that is set. Any one of a field's values will do."""

    status: Sequence[str] = ()
    type: Sequence[str] = ()
    labels: Sequence[str] = ()
    priority: int | None = None
    priority_max: int | None = None
    assignee: str | None = None
    unassigned: bool = False
    limit: int | None = None

    def select(self, board: Board, tasks: Iterable[Task]) -> list[Task]:
        return list(islice(self._each_match(board, tasks), self.limit))

    def _each_match(self, board: Board, tasks: Iterable[Task]) -> Iterator[Task]:
        for field, usual in (("status", STATUSES), ("type", TYPES)):
            if wanted := set(map(slug, _many(getattr(self, field)))):
                # A value that only another tool writes is still worth filtering by.
                for value in wanted.difference(usual):
                    if all(getattr(task, field) != value for task in board.tasks.values()):
                        one_of(field, value, usual)
                tasks = _having(field, wanted, tasks)
        for number in {self.priority, self.priority_max} - {None}:
            one_of("priority", number, PRIORITIES)
        if self.limit is not None and self.limit < 0:
            raise invalid(f"{self.limit} is not a valid limit.", "Use 0 or more.", check="schema")
        return filter(self._matches, tasks)

    def _matches(self, task: Task) -> bool:
        return (
            self.priority in (None, task.priority)
            and (self.priority_max is None or task.priority <= self.priority_max)
            and self.assignee in (None, task.assignee)
            and not (self.unassigned and task.assignee)
            and (not self.labels or any(label in task.labels for label in _many(self.labels)))
        )


def _having(field: str, wanted: set[str], tasks: Iterable[Task]) -> Iterator[Task]:
    return (task for task in tasks if getattr(task, field) in wanted)


def _many(values: Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values


def pick_next(board: Board, actor: Actor, wanted: Filter) -> Task | None:
    """Returns the task that a claim would take. An unnamed actor counts as the wanted assignee."""
    among = replace(wanted, limit=None)._each_match(board, board.unfinished)
    return ready.pick_next(board, actor._replace(name=actor.name or wanted.assignee), among)


def everything(board: Board) -> Iterator[Task]:
    """Yields every task in the order of work, with closed tasks last."""
    yield from board.unfinished
    yield from sorted(board.closed, key=order)


def search(board: Board, text: str) -> Iterator[Task]:
    """Yields the tasks that have every word somewhere in their id, text, labels or comments."""
    words = fold(text).split()
    return (t for t in everything(board) if all(word in board.text_of(t.id) for word in words))


def untouched(board: Board, days: float) -> list[Task]:
    """Returns the unfinished tasks that no one has changed for `days`, the oldest first."""
    cutoff = clock.now().timestamp() - days * 86400
    ages = {task.id: clock.seconds(task.updated_at or task.created_at) for task in board.unfinished}
    return sorted((t for t in board.unfinished if ages[t.id] <= cutoff), key=lambda t: ages[t.id])


def counts(board: Board) -> dict[str, int]:
    """Returns how many tasks each column holds."""
    ids = columns.of(board)
    return {
        "ready": len(ids.ready),
        "inProgress": len(ids.active),
        "waiting": len(ids.waiting),
        "closed": len(ids.done),
    }


def stats(board: Board) -> Json:
    def tally(field: str) -> dict[str, int]:
        values = Counter(getattr(task, field) for task in board.tasks.values())
        return {str(key): values[key] for key in sorted(values.keys() - {None})}

    # Unlike the Ready column, this follows `oa ready`, which lists containers too.
    sizes = counts(board)
    opened = sum(task.status == "open" for task in ready.ready(board))
    sizes |= {"ready": opened, "waiting": sizes["waiting"] + sizes["ready"] - opened}
    return {
        "total": len(board.tasks),
        **sizes,
        "archived": len(board.archived - board.tasks.keys()),
        **{
            f"by{field.title()}": tally(field)
            for field in ("status", "type", "priority", "assignee")
        },
    }
