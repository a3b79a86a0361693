"""Declares the keys for the help."""

from oa_tui.ui.pages.declare import VIEWS, Lazy

# fmt: off
ACTIONS = (
    VIEWS(1080, "help", "?", "Help", Lazy("pages.help.actions.show"), "help"),
)
# fmt: on
