"""Shows the tasks opened and closed per day, how long they take, and who does them."""

from collections import Counter
from datetime import date
from math import ceil

from oa_tui.core.base import clock
from oa_tui.core.base.text import count
from oa_tui.core.tasks.queries import pulse
from oa_tui.ui.kit.draw.empty import notice
from oa_tui.ui.kit.lines import Line, Span, cut, pad, span, spread
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene

_LEVELS = "▁▂▃▄▅▆▇█"
_BANDS = (
    ("< 10m", 600),
    ("< 1h", 3600),
    ("< 4h", 14400),
    ("< 1d", 86400),
    ("longer", float("inf")),
)


def _lanes(scene: Scene, view_size: ViewSize) -> list[Lane]:
    figures, rows, width = pulse.measure(scene.board), Rows(), min(view_size.width, 84)
    days = pulse.calendar(figures, scene.now.astimezone().date(), min(28, width))
    dated = [day for day in days if day]
    if not dated:
        return [
            notice("Pulse", "Nothing to measure yet.", "This fills in as tasks open and close.")
        ]
    peak = max(series[day] for series in (figures.opened, figures.closed) for day in dated)
    cell = max(1, min(width // len(days), 6))
    last_gap = 1 if cell > 1 else 0
    first, last = (((_day(day), "faint"),) for day in (dated[0], dated[-1]))
    for title, series, role in (
        ("Opened", figures.opened, "accent"),
        ("Closed", figures.closed, "good"),
    ):
        rows.heading(f"{title} per day")
        rows.lines(_sparkline([series[day] if day else None for day in days], peak, cell, role))
        rows.line(spread(first, last, min(width, max(24, cell * len(days) - last_gap)), 0))
        values = [series[day] for day in dated]
        rows.say(f"{sum(values):,} in {len(dated)} days, at most {max(values):,} a day", "muted")
    if None in days:
        rows.say("~ a week or more with no work", "faint")
    _durations(rows, "Time in progress", figures.in_progress, width)
    _durations(rows, "From created to closed", figures.lifetimes, width)
    for title, tally in (
        ("In progress, by agent", figures.held_by),
        ("Closed, by agent", figures.closed_by),
    ):
        if tally:
            rows.heading(title)
            _bars(
                rows, [(name or "no one", n) for name, n in tally.most_common(8)], width, "active"
            )
    return [rows.lane("Pulse")]


def _day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _sparkline(values: list[int | None], peak: int, cell: int, role: str) -> list[Line]:
    """Draws a bar chart two lines high. Any work shows as a bar, and a day with none as a dot."""
    size = max(1, cell - 1)
    gap = " " if cell > 1 else ""
    top: list[Span] = []
    bottom: list[Span] = []
    for value in values:
        height = ceil((value or 0) * 16 / peak)
        top.append(((_LEVELS[height - 9] if height > 8 else " ") * size + gap, role))
        if height:
            bottom.append((_LEVELS[min(height, 8) - 1] * size + gap, role))
        else:
            bottom.append((("~" if value is None else "·").center(size) + gap, "faint"))
    return [tuple(top), tuple(bottom)]


def _durations(rows: Rows, title: str, seconds: list[float], width: int) -> None:
    rows.heading(title)
    if not seconds:
        rows.say("No closed task records this yet.", "muted")
        return
    bands = Counter(next(name for name, limit in _BANDS if length < limit) for length in seconds)
    _bars(rows, [(name, bands[name]) for name, _ in _BANDS], width, "accent")
    median = clock.span(seconds[len(seconds) // 2]).replace("now", "under 1m")
    rows.say(f"median {median}, of {count(len(seconds), 'task')}", "muted")


def _bars(rows: Rows, values: list[tuple[str, int]], width: int, role: str) -> None:
    peak, room = max(number for _, number in values), max(1, min(width, 60) - 18)
    for name, number in values:
        label = pad(cut((span(name, "muted"),), 9), 10)
        bar = ("■" * ceil(number * room / peak), role)
        rows.line((*label, bar, (f" {number:,}" if number else "0", "muted")))


PULSE = View("pulse", _lanes, subject=Ref("page", "pulse"))
