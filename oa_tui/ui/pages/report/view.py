"""Shows the stand-up report."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from oa_tui.core.base import clock
from oa_tui.core.overview import report_text
from oa_tui.core.overview.report import Entry, Report, gather
from oa_tui.ui.kit.lines import Line, span, spread, wrap_indented
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene

_STEP_MARKS = {"completed": ("✓", "good"), "in_progress": ("▶", "active")}


@dataclass(frozen=True)
class ReportLanes:
    """Builds the page, and tells its actions which period it covers."""

    period: str
    since: datetime

    def __call__(self, scene: Scene, _view_size: ViewSize) -> list[Lane]:
        return [_rows(gather(scene.snapshot, self.since)).lane(f"Report · {self.period}")]


def report_view(period: str) -> View:
    """Returns the page for a period such as `1d`."""
    return View("report", ReportLanes(period, clock.since(period, clock.now())))


def _rows(report: Report) -> Rows:
    rows = Rows()
    rows.say(report_text.heading(report), "muted")
    for title, entries, more in report_text.shown(report):
        rows.heading(title)
        for entry in entries:
            place = f"{title.partition(' (')[0]} {entry.at}"
            rows.add(Ref("task", entry.task.id, place), partial(_draw, entry))
        if more:
            rows.say(f"and {more:,} more", "faint")
    if not any(report.to_read.values()):
        rows.blank()
        rows.say("Nothing to report.", "strong")
    return rows


def _draw(entry: Entry, width: int) -> list[Line]:
    facts = " · ".join(filter(None, [entry.who, report_text.progress(entry)]))
    lines = wrap_indented((), entry.task.title, "", width, 2)
    if len(lines) == 1 and width >= 70:
        lines[0] = spread(lines[0], (span(facts, "muted"),), width)
    elif facts:
        lines += wrap_indented((("  ", ""),), facts, "faint", width, 1)
    if entry.text:
        lines += wrap_indented((("  ", ""),), report_text.brief(entry.text), "muted", width, 4)
    for status, content in report_text.steps(entry):
        mark, role = _STEP_MARKS.get(status, ("○", "faint"))
        lines += wrap_indented(((f"  {mark} ", role),), content, "muted", width, 1)
    return lines
