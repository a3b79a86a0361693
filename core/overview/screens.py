"""Reads what an agent's tmux pane shows. It never changes the pane."""

from oa_tui.core.base.errors import OaError
from oa_tui.core.hosts import tmux


def capture(place: str) -> str | None:
    """Returns the visible rows of a pane that `tmux.here` named, or None if it is gone.

    The text has the pane's escape sequences in it, so it must never be printed as it is.
    """
    if (pane := tmux.pane_at(place)) is None:
        return None
    commands = ["display-message", "-p", "#{pid}", ";", "capture-pane", "-e", "-p", "-t", pane.id]
    try:
        output = tmux.on_server(pane.socket, *commands, timeout=2)
    except OaError:
        return None
    answered_by, _, rows = output.partition("\n")
    return rows if answered_by == pane.server else None
