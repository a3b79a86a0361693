"""Opens the stand-up report, changes how far back it looks, and copies it."""

from oa_tui.core.overview import report_text
from oa_tui.core.overview.report import gather
from oa_tui.ui.actions import clipboard, pages
from oa_tui.ui.context import ActionContext
from oa_tui.ui.views.report import ReportLanes, report_view

_PERIODS = ("1d", "3d", "7d")


def show(context: ActionContext) -> None:
    pages.toggle(context, report_view(_PERIODS[0]))


def next_period(context: ActionContext) -> None:
    if isinstance(page := context.nav.main.view.lanes, ReportLanes):
        context.nav.back()
        context.open(report_view(_PERIODS[(_PERIODS.index(page.period) + 1) % len(_PERIODS)]))


def copy(context: ActionContext) -> None:
    if isinstance(page := context.nav.main.view.lanes, ReportLanes):
        text = report_text.markdown(gather(context.nav.scene.snapshot, page.since))
        clipboard.copy(context, text, "Copied the report as Markdown")
