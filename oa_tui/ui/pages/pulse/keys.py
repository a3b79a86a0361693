"""Declares the keys for Pulse."""

from oa_tui.ui.pages.declare import VIEWS, Lazy

# fmt: off
ACTIONS = (
    VIEWS(1030, "pulse", "P", "Pulse: work per day and per agent", Lazy("pages.pulse.actions.show")),
)
# fmt: on

BRIEF = {
    "pulse": "Pulse: work per day",
}
