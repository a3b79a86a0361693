"""Shows the stand-up report."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from oa_tui.core.overview import report_text
from oa_tui.core.overview.agentwork import AgentWork
from oa_tui.core.overview.report import Entry, Report, gather
from oa_tui.core.overview.report_text import Fact
from oa_tui.ui.kit.lines import Line, cut, span, spread, width_of, wrap_indented
from oa_tui.ui.kit.state.page import ViewSize
from oa_tui.ui.kit.state.rows import Lane, Ref, RefKind, Rows
from oa_tui.ui.kit.state.scene import Scene

_MOST_DEEDS = 8
_STEP_MARKS = {"completed": ("✓", "good"), "in_progress": ("▶", "active")}


@dataclass(eq=False)
class ReportLanes:
    """Builds the page, and tells its actions which period it covers."""

    period: str
    since: datetime
    work: AgentWork | None = None
    """As it was when the page was opened. None until that has been read."""
    deeds: dict[str, list[str]] = field(default_factory=dict)
    """By task, what rules allowed. A command can hold a secret, so a copy has only their number."""

    def __call__(self, scene: Scene, _view_size: ViewSize) -> list[Lane]:
        report = gather(scene.snapshot, self.since, self.work or AgentWork())
        return [_rows(report, self.deeds).lane(f"Report · {self.period}")]


def _rows(report: Report, deeds: dict[str, list[str]]) -> Rows:
    rows = Rows()
    rows.say(report_text.heading(report), "muted")
    for title, entries, more in report_text.shown(report):
        rows.heading(title)
        for entry in entries:
            place = f"{title.partition(' (')[0]} {entry.at}"
            rows.add(Ref("task", entry.task.id, place), partial(_draw, entry))
        if more:
            rows.say(f"and {more:,} more", "faint")
    about_agents = list(report_text.of_agents(report))
    for title, facts, more in about_agents:
        rows.heading(title)
        if title.startswith(report_text.BY_AGENT):
            rows.say(report_text.WHOLE_TOTALS, "faint")
        for number, fact in enumerate(facts):
            kind: RefKind = "task" if fact.task in report.board.tasks else "note"
            notes = deeds.get(fact.task or "", []) if title.startswith(report_text.ALLOWED) else []
            draw = partial(_draw_fact, fact, notes[:_MOST_DEEDS])
            rows.add(Ref(kind, fact.task or "", f"{title} {number}"), draw)
        if more:
            rows.say(f"and {more:,} more", "faint")
    if not any(report.to_read.values()) and not about_agents:
        rows.blank()
        rows.say("Nothing to report.", "strong")
    return rows


def _draw_fact(fact: Fact, notes: list[str], width: int) -> list[Line]:
    subject, text = (span(fact.subject),), (span(fact.text, "muted"),)
    if width_of(text) <= width // 2:
        lines = [spread(subject, text, width)]
    else:
        lines, notes = [cut(subject, width)], [fact.text, *notes]
    for note in notes:
        lines += wrap_indented((("  ", ""),), note, "muted", width, 4)
    return lines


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
