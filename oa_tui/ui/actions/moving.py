"""Actions that move around, and change no file."""

from oa_tui.ui.actions import pages
from oa_tui.ui.context import Desk
from oa_tui.ui.state.rows import Ref, task_id
from oa_tui.ui.views.sessions import current_item


def step(desk: Desk, by: int) -> None:
    desk.nav.page.step(by)
    desk.display.repaint()


def leap(desk: Desk, by: int) -> None:
    desk.nav.page.leap(by)
    desk.display.repaint()


def jump(desk: Desk, by: int) -> None:
    desk.nav.page.jump(by)
    desk.display.repaint()


def across(desk: Desk, by: int) -> None:
    nav = desk.nav
    columns = len(nav.main.ports) > 1
    if nav.in_sidebar and columns:
        if by < 0:
            to_board(desk)
    elif nav.page.across(by):
        desk.moved()
    elif by > 0 and columns:
        to_sidebar(desk)


def to_sidebar(desk: Desk) -> None:
    if key := current_item(desk.nav.scene):
        desk.nav.in_sidebar = True
        desk.select(key)
    else:
        desk.say("No agent sessions yet.", "muted")


def to_board(desk: Desk) -> None:
    desk.nav.in_sidebar = False
    desk.display.rebuild()
    desk.moved()


def enter(desk: Desk) -> None:
    """Open a task, fold a group or session, or take what an empty page offers."""
    nav = desk.nav
    key = nav.page.current
    if (target := task_id(key)) is not None:
        pages.details(desk, target)
    elif nav.need:
        from oa_tui.ui.actions.remedies import open_need

        open_need(desk)
    elif isinstance(key, Ref) and key.kind == "action":
        desk.run(key.id)
    elif isinstance(key, Ref) and key.kind in ("group", "session", "todo"):
        fold(desk, key)


def fold(desk: Desk, key: Ref) -> None:
    port, kind = desk.nav.page.port, "group" if key.kind == "group" else "session"
    below = port.lane.keys[port.cursor + 1 : port.cursor + 2]
    is_open = key.kind == "todo" or any(
        task_id(k) or getattr(k, "kind", "") == "todo" for k in below
    )
    name = f"{kind}:{key.id}"
    desk.nav.folds[name] = is_open and not desk.nav.folds.get(name, False)
    desk.select(Ref(kind, key.id))


def back(desk: Desk) -> None:
    nav = desk.nav
    if nav.in_sidebar:
        return to_board(desk)
    if len(nav.pages) > 1:
        nav.back()
    elif nav.marked:
        nav.marked = {}
    else:
        desk.filtering.set("")
    return desk.display.rebuild()


def leave(desk: Desk) -> None:
    back(desk) if len(desk.nav.pages) > 1 else desk.app.exit()


def filter_tasks(desk: Desk) -> None:
    del desk.nav.pages[1:]
    desk.nav.in_sidebar = False
    desk.filtering.edit()


def switch_theme(desk: Desk) -> None:
    desk.app.theme = "light" if desk.app.current_theme.dark else "dark"
