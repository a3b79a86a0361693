"""Opens the stand-up report, changes how far back it looks, and copies it."""

from oa_tui.core.overview import report_text
from oa_tui.core.overview.report import gather
from oa_tui.ui.pages.report.view import ReportLanes, report_view
from oa_tui.ui.shell import clipboard
from oa_tui.ui.shell.context import ActionContext

_PERIODS = ("1d", "3d", "7d")


def show(context: ActionContext) -> None:
    context.toggle(report_view(_PERIODS[0]))


def next_period(context: ActionContext) -> None:
    if isinstance(page := context.nav.main.view.lanes, ReportLanes):
        context.nav.back()
        context.open(report_view(_PERIODS[(_PERIODS.index(page.period) + 1) % len(_PERIODS)]))


def copy(context: ActionContext) -> None:
    if isinstance(page := context.nav.main.view.lanes, ReportLanes):
        text = report_text.markdown(gather(context.nav.scene.snapshot, page.since))
        clipboard.copy(context, text, "Copied the report as Markdown")
