"""Reads what an agent's tmux pane shows. It never changes the pane."""

import re

from oa_tui.core import tmux
from oa_tui.core.errors import OaError


def capture(place: str) -> str | None:
    """Returns the visible rows of a pane that `tmux.here` named, or None if it is gone.

    The text has the pane's escape sequences in it, so it must never be printed as it is.
    """
    named = re.fullmatch(r"(%\d+) (/.+),(\d+)", place)
    if named is None:
        return None
    pane, socket, server = named.groups()
    commands = ["display-message", "-p", "#{pid}", ";", "capture-pane", "-e", "-p", "-t", pane]
    try:
        output = tmux.on_server(socket, *commands, timeout=2)
    except OaError:
        return None
    answered_by, _, rows = output.partition("\n")
    # A later server on the same socket gives the same ids to other panes.
    return rows if answered_by == server else None
