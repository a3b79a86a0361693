"""Declares the keys for the stand-up report."""

from oa_tui.ui.pages import when
from oa_tui.ui.pages.declare import VIEWS, Lazy

ACTIONS = (
    VIEWS(200, "report.copy", "y", "In the report: copy it as Markdown", Lazy("pages.report.actions.copy"), "copy", when.showing("report")),
    VIEWS(210, "report.period", "]", "In the report: 1, 3 or 7 days", Lazy("pages.report.actions.next_period"), "period", when.showing("report")),
    VIEWS(1040, "report", "H", "Report for a stand-up, or after a night", Lazy("pages.report.actions.show"), "report", hinted=lambda nav: nav.on_top and nav.keeping),
)

BRIEF = {"report": "Report, with tokens"}
