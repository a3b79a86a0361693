"""Declares the keys for Pulse."""

from oa_tui.ui.pages.declare import VIEWS, Toggle

ACTIONS = (
    VIEWS(1030, "pulse", "", "Pulse: work per day and per agent", Toggle("pages.pulse.view.PULSE")),
)

