"""Opens the graph of what a task waits on and unblocks."""

from oa_tui.ui.pages.graph.view import graph_view
from oa_tui.ui.shell.context import ActionContext


def show(context: ActionContext) -> None:
    if task := context.nav.task:
        context.open(graph_view(task.id))
