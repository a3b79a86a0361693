"""Switches to an agent's tmux pane."""

from oa_tui.core.hosts.current import HOST
from oa_tui.ui.context import ActionContext


def go_to_pane(context: ActionContext, session_id: str | None = None) -> None:
    session = context.nav.scene.snapshot.sessions.get(session_id or "") or context.nav.agent
    if session and (pane := HOST.pane_at(session.pane)):
        context.fetch(pane.show, lambda _: None)
    else:
        context.say("No hook has reported its tmux pane.", "muted")
