"""Declares the keys for the help."""

from oa_tui.ui.pages.declare import VIEWS, Lazy

ACTIONS = (
    VIEWS(1080, "help", "?", "Help", Lazy("pages.help.sections.show"), "help"),
)
