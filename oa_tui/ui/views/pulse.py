"""Tasks opened and closed per day, how long they take, and who does them."""

from collections import Counter
from datetime import date, timedelta

from oa_tui.core import clock, pulse
from oa_tui.core.text import count
from oa_tui.ui.draw.lines import Line, cut, pad, span, spread
from oa_tui.ui.page import Room, View
from oa_tui.ui.rows import Lane, Ref, Rows
from oa_tui.ui.scene import Scene
from oa_tui.ui.views.board import notice

_LEVELS = "▁▂▃▄▅▆▇█"
_BANDS = (
    ("< 10m", 600),
    ("< 1h", 3600),
    ("< 4h", 14400),
    ("< 1d", 86400),
    ("longer", float("inf")),
)


def _lanes(scene: Scene, room: Room) -> list[Lane]:
    figures, rows, width = pulse.measure(scene.board), Rows(), min(room.width, 84)
    today = scene.now.astimezone().date()
    active = [day for day in (*figures.opened, *figures.closed) if day <= today]
    if not active:
        return [
            notice("Pulse", "Nothing to measure yet.", "This fills in as tasks open and close.")
        ]
    # The window ends on the last day with any work, so a quiet board still shows its shape.
    length = max(7, min((max(active) - min(active)).days + 1, 28, width))
    days = [max(active) - timedelta(days=back) for back in reversed(range(length))]
    peak = max(series[day] for series in (figures.opened, figures.closed) for day in days)
    cell = max(1, min(width // length, 6))
    for title, series, role in (
        ("Opened", figures.opened, "accent"),
        ("Closed", figures.closed, "good"),
    ):
        values = [series[day] for day in days]
        rows.heading(f"{title} per day")
        for line in _sparkline(values, peak, cell, role):
            rows.line(line)
        rows.line(
            spread(
                ((_day(days[0]), "faint"),),
                ((_day(days[-1]), "faint"),),
                cell * length - (cell > 1),
                0,
            )
        )
        rows.say(f"{sum(values):,} in {length} days, at most {max(values):,} a day", "muted")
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


def _sparkline(values: list[int], peak: int, cell: int, role: str) -> list[Line]:
    """Two rows high. Any work at all shows, and a day with none is a dot."""
    heights = [-(-value * 16 // peak) for value in values]
    size, gap = max(1, cell - 1), " " * (cell > 1)
    top = tuple(((_LEVELS[h - 9] if h > 8 else " ") * size + gap, role) for h in heights)
    bottom = tuple(
        (_LEVELS[min(h, 8) - 1] * size + gap, role) if h else ("·".center(size) + gap, "faint")
        for h in heights
    )
    return [top, bottom]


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
        rows.line(
            (
                *label,
                ("■" * -(-number * room // peak), role),
                (f"{' ' * bool(number)}{number:,}", "muted"),
            )
        )


PULSE = View("pulse", _lanes, subject=Ref("pulse", ""))
