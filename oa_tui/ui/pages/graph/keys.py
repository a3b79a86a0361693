"""Declares the keys for the graph of dependencies."""

from oa_tui.core.tasks.rules import ready
from oa_tui.ui.pages import when
from oa_tui.ui.pages.declare import VIEWS, Lazy
from oa_tui.ui.shell.navigator import Navigator


def _waits(nav: Navigator) -> object:
    return nav.task and ready.column(nav.scene.board, nav.task) == "waiting"


ACTIONS = (
    VIEWS(920, "why", "w", "Why it waits, and what it unblocks", Lazy("pages.graph.actions.show"), "why", when.one_task, _waits, needs="a task to be selected"),
)

BRIEF = {
    "why": "Why it waits, what it frees",
}
