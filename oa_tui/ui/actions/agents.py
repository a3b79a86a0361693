"""Opens the Agents page, and changes what it shows of the selected agent."""

from oa_tui.ui.actions import pages
from oa_tui.ui.context import ActionContext
from oa_tui.ui.views.agents import agents_view


def show(context: ActionContext) -> None:
    """Opens the page on the session that is selected, else on the most pressing. Or closes it."""
    nav = context.nav
    selected = nav.ref("session", "todo")
    pages.toggle(context, agents_view())
    if selected and nav.shows_agents:
        if not nav.page.select(selected._replace(kind="session", item="")):
            nav.page.home()
        context.moved()


def switch_close_up(context: ActionContext) -> None:
    nav = context.nav
    if nav.session and nav.session.pane and nav.session.state != "ended":
        nav.prefers_timeline = not nav.prefers_timeline
        context.display.rebuild()
    else:
        context.say("It has no tmux pane to show.", "muted")


def scroll_close_up(context: ActionContext, by: int) -> None:
    if page := context.nav.close_up:
        page.viewport.scroll(by * max(1, page.viewport.height // 2))
        context.display.repaint()


def open_task(context: ActionContext) -> None:
    session = context.nav.session
    if session and (task := context.nav.scene.snapshot.task_of(session)):
        pages.details(context, task.id)
    else:
        context.say("It holds no task.", "muted")
