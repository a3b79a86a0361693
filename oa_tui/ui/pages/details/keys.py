"""Declares the keys for a task's details."""

from oa_tui.ui.pages import when
from oa_tui.ui.pages.declare import VIEWS, Lazy

ACTIONS = (
    VIEWS(570, "details.next", "] l right", "In details: the next task", Lazy("pages.details.actions.turn", 1), "next", when.showing("details"), needs="a task's details"),
    VIEWS(580, "details.previous", "[ h left", "In details: the previous task", Lazy("pages.details.actions.turn", -1), "previous", when.showing("details"), needs="a task's details"),
)

BRIEF = {
    "details.next details.previous": "Next, previous in details",
}
