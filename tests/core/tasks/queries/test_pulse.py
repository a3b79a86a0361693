from datetime import date, datetime, timedelta

import pytest

from oa_tui.core.tasks.queries import pulse
from tests.core.boards import board
from tests.support import task

TODAY = date(2025, 3, 1)


def at(back, hour=12):
    """An hour of the local day so many days ago."""
    return (datetime(2025, 3, 1, hour) - timedelta(back)).astimezone().isoformat()


def test_work_is_counted_by_day_length_and_agent():
    done = {"status": "closed", "createdAt": at(1), "closedAt": at(0)}
    figures = pulse.measure(
        board(
            task("a", assignee="codex", startedAt=at(0, 10), **done),
            task("b", **done),
            task("c", status="in_progress", assignee="claude", createdAt=at(0)),
        )
    )
    assert figures.opened == {TODAY - timedelta(1): 2, TODAY: 1}
    assert figures.closed == {TODAY: 2}
    assert (figures.in_progress, figures.lifetimes) == ([7200], [86400, 86400])
    assert (figures.closed_by, figures.held_by) == ({"codex": 1, "": 1}, {"claude": 1})


def test_impossible_times_are_left_out():
    backwards = task("a", status="closed", createdAt=at(0), closedAt=at(1))
    figures = pulse.measure(board(backwards, task("b", createdAt="0001-01-01T00:00:00Z")))
    assert (figures.opened, figures.lifetimes) == ({TODAY: 1}, [])


@pytest.mark.parametrize(
    ("busy", "most", "expected"),
    [
        ([], 28, []),
        ([-5], 28, []),
        ([0], 28, [6, 5, 4, 3, 2, 1, 0]),
        ([10, 17], 28, [17, 16, 15, 14, 13, 12, 11, 10]),
        ([0, 300, 302, 304], 28, [304, 303, 302, 301, 300, None, 0]),
        ([0, 1, 300], 3, [1, 0]),
        (range(50), 3, [2, 1, 0]),
    ],
)
def test_the_calendar_skips_long_stretches_with_no_work(busy, most, expected):
    figures = pulse.measure(board(*(task(f"t{back}", createdAt=at(back)) for back in busy)))
    assert [day and (TODAY - day).days for day in pulse.calendar(figures, TODAY, most)] == expected
