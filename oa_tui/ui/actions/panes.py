"""Switches to an agent's tmux pane."""

from functools import partial

from oa_tui.core.hosts import tmux
from oa_tui.ui.context import ActionContext


def go_to_pane(context: ActionContext, session_id: str | None = None) -> None:
    session = context.nav.scene.snapshot.sessions.get(session_id or "") or context.nav.agent
    if session and session.pane:
        context.fetch(partial(tmux.jump, session.pane), lambda _: None)
    else:
        context.say("No hook has reported its tmux pane.", "muted")
