"""Marking tasks, so that the next edit changes them all at once."""

from itertools import chain

from oa_tui.ui.context import Desk
from oa_tui.ui.state.rows import task_id


def toggle(desk: Desk) -> None:
    nav = desk.nav
    if task := nav.task:
        if nav.marked.pop(task.id, True):
            nav.marked[task.id] = None
        nav.page.step(1)
        desk.display.rebuild()


def mark_range(desk: Desk) -> None:
    """From the last marked task to the selected one."""
    nav, port = desk.nav, desk.nav.page.port
    ids = [task_id(key) for key in port.lane.keys]
    here = set(ids)
    anchor = next((ids.index(key) for key in reversed(nav.marked) if key in here), port.cursor)
    first, last = sorted((anchor, port.cursor))
    nav.marked |= dict.fromkeys(filter(None, ids[first : last + 1]))
    desk.display.rebuild()


def mark_all(desk: Desk) -> None:
    """Whatever the filter matches. With no filter, every unfinished task."""
    scene = desk.nav.scene
    desk.nav.marked = dict.fromkeys(chain(*scene.shown[: 4 if scene.filter.strip() else 3]))
    desk.display.rebuild()
