"""Declares the keys for Activity."""

from oa_tui.ui.pages.declare import VIEWS, Toggle

ACTIONS = (
    VIEWS(1020, "activity", "L", "Activity: who did what", Toggle("pages.activity.view.ACTIVITY")),
)
