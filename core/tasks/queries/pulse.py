"""Measures how work has been going, from the tasks' own timestamps."""

from collections import Counter
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import dropwhile
from typing import NamedTuple

from oa_tui.core.tasks.board import Board

_LULL = 7
"""This many days in a row with no work are left out of the calendar."""


class Pulse(NamedTuple):
    """The figures of a board's pace: tasks opened and closed by day, and how long they took."""

    opened: Counter[date]
    closed: Counter[date]
    in_progress: list[float]
    """Seconds from start to close, of the tasks that record both, in order."""
    lifetimes: list[float]
    """Seconds from creation to close, in order."""
    closed_by: Counter[str]
    held_by: Counter[str]


@lru_cache(maxsize=1)
def measure(board: Board) -> Pulse:
    tasks = board.tasks.values()
    done = [task for task in tasks if task.closed]
    return Pulse(
        _per_day([task.created_at for task in tasks]),
        _per_day([task.finished_at for task in done]),
        _lengths([(task.started_at, task.closed_at) for task in done]),
        _lengths([(task.created_at, task.closed_at) for task in done]),
        Counter(task.assignee or "" for task in done),
        Counter(task.assignee or "" for task in board.in_progress),
    )


def calendar(figures: Pulse, today: date, limit: int) -> list[date | None]:
    """Returns the latest days, up to the last with any work. None stands for a long lull."""
    busy = sorted((d for d in {*figures.opened, *figures.closed} if d <= today), reverse=True)
    days: list[date | None] = []
    for day, earlier in zip(busy[:limit], [*busy[1:], None], strict=False):
        days.append(day)
        if earlier:
            quiet = (day - earlier).days - 1
        else:
            days_wanted = min(_LULL, limit)  # A short history is padded to a week.
            quiet = max(0, days_wanted - len(days))
        if quiet >= _LULL:
            days.append(None)
        else:
            days += [day - timedelta(days=n + 1) for n in range(quiet)]
    return list(dropwhile(lambda day: day is None, reversed(days[:limit])))


def _per_day(moments: list[datetime | None]) -> Counter[date]:
    """Counts moments by local day. Placeholder years, such as 1 and 9999, are left out."""
    return Counter(m.astimezone().date() for m in moments if m and 1971 < m.year < 9000)


def _lengths(spans: list[tuple[datetime | None, datetime | None]]) -> list[float]:
    return sorted(
        (end - start).total_seconds() for start, end in spans if start and end and end >= start
    )
