"""Declares the keys for Activity."""

from oa_tui.ui.pages.declare import VIEWS, Lazy

# fmt: off
ACTIONS = (
    VIEWS(1020, "activity", "A", "Activity: who did what", Lazy("pages.activity.actions.show")),
)
# fmt: on
