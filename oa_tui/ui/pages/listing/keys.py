"""Declares the keys for sorting and grouping the list."""

from oa_tui.ui.pages import when
from oa_tui.ui.pages.declare import VIEWS, Lazy

ACTIONS = (
    VIEWS(590, "list.sort", "O", "Sort the list", Lazy("pages.listing.actions.choose", "sort"), "sort", hinted=when.showing("list")),
    VIEWS(600, "list.group", "=", "Group the list", Lazy("pages.listing.actions.choose", "group"), "group", hinted=when.showing("list")),
)

BRIEF = {
    "list.sort list.group": "Sort, group the list",
}
