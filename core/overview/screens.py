"""Reads what an agent's tmux pane shows. It never changes the pane."""

from contextlib import suppress

from oa_tui.core.base.errors import OaError
from oa_tui.core.hosts.current import HOST


def capture(place: str) -> str | None:
    """Returns a pane's rows with their escape sequences, or None if it is gone."""
    with suppress(OaError):
        return pane.coloured_rows() if (pane := HOST.pane_at(place)) else None
    return None
