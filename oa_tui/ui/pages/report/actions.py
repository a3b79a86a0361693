"""Opens the report, changes how far back it looks, and copies it."""

from oa_tui.core.answering import allowed
from oa_tui.core.base import clock
from oa_tui.core.overview import agentwork, report_text
from oa_tui.core.overview.agentwork import AgentWork
from oa_tui.core.overview.report import gather
from oa_tui.ui.kit.state.page import View
from oa_tui.ui.pages.report.view import ReportLanes
from oa_tui.ui.shell import clipboard
from oa_tui.ui.shell.context import ActionContext

_PERIODS = ("1d", "3d", "7d")


def show(context: ActionContext) -> None:
    _toggle(context, _PERIODS[0])


def next_period(context: ActionContext) -> None:
    if isinstance(page := context.nav.main.view.lanes, ReportLanes):
        context.nav.back()
        _toggle(context, _PERIODS[(_PERIODS.index(page.period) + 1) % len(_PERIODS)])


def _toggle(context: ActionContext, period: str) -> None:
    """Opens or closes the page at once. What is slow to read follows."""
    page = ReportLanes(period, clock.since(period, clock.now()))
    snapshot = context.nav.scene.snapshot

    def read() -> tuple[AgentWork, dict[str, list[str]]]:
        work = agentwork.since(snapshot, page.since)
        deeds = {key: allowed.for_task(snapshot.project, key) for key in work.allowed if key}
        return work, {key: [each.words for each in listed] for key, listed in deeds.items()}

    def done(found: tuple[AgentWork, dict[str, list[str]]]) -> None:
        page.work, page.deeds = found
        context.display.rebuild()

    context.toggle(View("report", page))
    if context.nav.main.view.lanes is page:
        context.fetch(read, done)


def copy(context: ActionContext) -> None:
    if isinstance(page := context.nav.main.view.lanes, ReportLanes):
        text = report_text.markdown(gather(context.nav.scene.snapshot, page.since, page.work))
        clipboard.copy(context, text, "Copied the report as Markdown")
