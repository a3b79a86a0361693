"""Marks tasks, so that the next edit changes them all at once."""

from itertools import chain

from oa_tui.ui.kit.state.rows import task_id
from oa_tui.ui.shell.context import ActionContext


def toggle(context: ActionContext) -> None:
    nav = context.nav
    if task := nav.task:
        if task.id in nav.marked:
            del nav.marked[task.id]
        else:
            nav.marked[task.id] = None
        nav.page.step(1)
        context.display.rebuild()


def mark_range(context: ActionContext) -> None:
    """Marks every task from the last marked one to the selected one."""
    nav, viewport = context.nav, context.nav.page.viewport
    ids = [task_id(key) for key in viewport.lane.keys]
    here = set(ids)
    anchor = next((ids.index(key) for key in reversed(nav.marked) if key in here), viewport.cursor)
    first, last = sorted((anchor, viewport.cursor))
    nav.marked |= dict.fromkeys(filter(None, ids[first : last + 1]))
    context.display.rebuild()


def mark_all(context: ActionContext) -> None:
    """Marks whatever the filter matches or, with no filter, every unfinished task."""
    scene = context.nav.scene
    if scene.filter.strip():
        context.nav.marked = dict.fromkeys(chain(*scene.shown))
    else:
        context.nav.marked = dict.fromkeys(scene.shown.unfinished())
    context.display.rebuild()
