"""Moves the selection and the focus, switches the theme, suspends and quits."""

import os
import signal
from collections.abc import Callable

from textual.app import SuspendNotSupported

from oa_tui.ui.kit.state.page import Page
from oa_tui.ui.kit.state.rows import Key, Ref, RefKind, is_step, task_id
from oa_tui.ui.pages.details import actions as details
from oa_tui.ui.pages.sessions.view import current_item
from oa_tui.ui.shell.context import ActionContext


def move(context: ActionContext, how: Callable[[Page, int], None], by: int) -> None:
    how(context.nav.page, by)
    context.display.repaint()


def move_across(context: ActionContext, by: int) -> None:
    nav = context.nav
    columns = len(nav.main.viewports) > 1
    if nav.in_sidebar and columns:
        if by < 0:
            to_board(context)
    elif nav.page.move_across(by):
        context.moved()
    elif by > 0 and columns:
        to_sidebar(context)


def to_sidebar(context: ActionContext) -> None:
    """Selects the current step of the selected agent, or else of the newest."""
    nav = context.nav
    if (key := current_item(nav.scene, nav.agent)) is None:
        context.say("No agent sessions yet.", "muted")
    elif not nav.is_side_pane:
        nav.in_sidebar = True
        context.select(key)
    elif not is_step(key) and nav.agent:
        context.run("todo.add")
    else:
        context.go_to(key)


def to_board(context: ActionContext) -> None:
    if context.nav.is_side_pane and (session := context.nav.session):
        context.go_to(Ref("session", session.session_id))
        return
    context.nav.in_sidebar = False
    context.display.rebuild()
    context.moved()


def enter(context: ActionContext) -> None:
    """Opens a need, a task or an agent, folds a group, or runs what an empty page offers."""
    nav = context.nav
    key = nav.page.current
    if nav.need:
        from oa_tui.ui.pages.needs.actions import open_need

        open_need(context)
    elif (target := task_id(key)) is not None:
        details.show(context, target)
    elif nav.shows_agents:
        from oa_tui.ui.pages.agents.actions import open_task

        open_task(context)
    elif isinstance(key, Ref) and key.kind == "action":
        context.run(key.id)
    elif nav.shows_one_list and nav.session:
        context.run("todo.edit" if nav.todo else "agents")
    elif isinstance(key, Ref) and key.kind in ("group", "session", "todo"):
        fold(context, key)


def fold(context: ActionContext, key: Ref) -> None:
    viewport = context.nav.page.viewport
    kind: RefKind = "group" if key.kind == "group" else "session"
    below = viewport.lane.keys[viewport.cursor + 1 : viewport.cursor + 2]
    is_open = key.kind == "todo" or any(
        task_id(k) or is_step(k) or (kind == "group" and _is_session(k)) for k in below
    )
    name = f"{kind}:{key.id}"
    context.nav.folds[name] = is_open and not context.nav.folds.get(name, False)
    context.select(Ref(kind, key.id))


def _is_session(key: Key) -> bool:
    return isinstance(key, Ref) and key.kind == "session"


def back(context: ActionContext) -> None:
    """Goes back one step: leaves the sidebar, closes a page, or clears the marks or the filter."""
    nav = context.nav
    if nav.on_steps:
        to_board(context)
        return
    if len(nav.pages) > 1:
        nav.back()
    elif nav.marked:
        nav.marked = {}
    else:
        context.filtering.set("")
    context.display.rebuild()


def leave(context: ActionContext) -> None:
    if len(context.nav.pages) > 1:
        back(context)
    else:
        quit_unless_busy(context)


def quit_unless_busy(context: ActionContext) -> None:
    """Asks first while a launch or a merge is under way."""
    if not (busy := context.display.tabs.running_jobs()):
        context.app.exit()
        return
    from oa_tui.ui.kit.dialogs.offer import Offer
    from oa_tui.ui.kit.dialogs.question import QuestionDialog

    text = f"A task is {busy[0]} Quitting stops that. Nothing is lost, and it can be repeated."
    context.show(QuestionDialog("Quit?", [(text, "")], [Offer("y", "quit", context.app.exit)]))


def switch_theme(context: ActionContext) -> None:
    context.app.theme = "light" if context.app.current_theme.dark else "dark"


def suspend(context: ActionContext) -> None:
    """Suspends once the pending writes are done, so that no agent waits on a lock that we hold."""
    context.background(lambda: None, lambda _: _stop(context))


def _stop(context: ActionContext) -> None:
    # A shell with job control gives each job a group of its own. A tmux pane of ours has none.
    if os.getpgrp() == os.getsid(0):
        context.say("There is no shell here to suspend to.", "muted")
        return
    try:
        with context.app.suspend():
            # Textual's handler would stop only this process, and not `make` or `uvx` above it.
            handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            os.killpg(os.getpgrp(), signal.SIGTSTP)
            signal.signal(signal.SIGTSTP, handler)
    except SuspendNotSupported:
        context.say("This terminal cannot suspend.", "muted")
