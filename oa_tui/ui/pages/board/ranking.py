"""Moves the selected task up or down within its priority."""

from functools import partial

from oa_tui.core.store.commands import ranking
from oa_tui.core.tasks.queries import hierarchy
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit.state.rows import task_id
from oa_tui.ui.pages.board.tasks import change_these
from oa_tui.ui.shell.context import ActionContext
from oa_tui.ui.shell.navigator import Navigator


def shift(context: ActionContext, by: int) -> None:
    """Moves the task past the one that is shown next to it, whatever the filter hides between."""
    nav = context.nav
    if (task := nav.task) is None:
        return
    if nav.page.view.name == "list" and nav.preferences.sort != "priority":
        context.say("Sort the list by priority first.", "muted")
        return
    other = _neighbour(nav, task, by)
    if other is None or other.closed or other.priority != task.priority:
        context.say(f"Already {'first' if by < 0 else 'last'} of P{task.priority} here.", "muted")
        return
    edit = partial(ranking.put_next_to, other_id=other.id, above=by < 0)
    change_these(context, [task], edit, "Moved up" if by < 0 else "Moved down")


def _neighbour(nav: Navigator, task: Task, by: int) -> Task | None:
    """Returns the next task in the same group. In the tree, that is the next with its parent."""
    board, viewport = nav.scene.board, nav.page.viewport
    keys, in_tree = viewport.lane.keys, nav.page.view.name == "tree"
    parent = hierarchy.shown_under(board, task)
    for index in range(viewport.cursor + by, len(keys) if by > 0 else -1, by):
        other = board.tasks.get(task_id(keys[index]) or "")
        if other is None or not in_tree:
            return other
        if parent is None and not hierarchy.shown_below(board, task.id):
            # Tasks on their own are listed column by column.
            return other if ready.column(board, other) == ready.column(board, task) else None
        if hierarchy.shown_under(board, other) == parent:
            return other
    return None
