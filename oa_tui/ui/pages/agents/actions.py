"""Opens the Agents page, changes what it shows of the selected agent, and goes to its pane."""

from oa_tui.core.hosts.current import HOST
from oa_tui.ui.kit.state.roster import Roster
from oa_tui.ui.pages.agents.view import agents_view
from oa_tui.ui.pages.details import actions as details
from oa_tui.ui.shell import panes
from oa_tui.ui.shell.context import ActionContext


def show(context: ActionContext) -> None:
    """Opens the page on the session that is selected, else on the most pressing. Or closes it."""
    nav = context.nav
    if nav.is_side_pane and not nav.shows_agents:
        _show_one(context)
        return
    selected = nav.ref("session", "todo")
    context.toggle(agents_view())
    if selected and nav.shows_agents:
        if not nav.page.select(selected._replace(kind="session", item="")):
            nav.page.home()
        context.moved()


def _show_one(context: ActionContext) -> None:
    """Opens or closes the selected agent's screen. The side pane itself is the list of agents."""
    nav = context.nav
    if session := nav.agent or next(iter(Roster().in_order(nav.scene)), None):
        context.toggle(nav.views.close_up(session.session_id))
    else:
        context.say("No agent is running.", "muted")


def switch_close_up(context: ActionContext) -> None:
    nav = context.nav
    if nav.watched and nav.watched.pane and nav.watched.state != "ended":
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
        details.show(context, task.id)
    else:
        context.say("It holds no task.", "muted")


def go_to_pane(context: ActionContext, session_id: str | None = None) -> None:
    session = context.nav.scene.snapshot.sessions.get(session_id or "") or context.nav.agent
    if session and (pane := HOST.pane_at(session.pane)):
        panes.go_to(context, pane)
    else:
        context.say("No hook has reported its tmux pane.", "muted")
