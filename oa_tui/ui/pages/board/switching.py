"""Switches between the board, the tree and the list, and shows or hides the preview."""

from oa_tui.ui.kit.state.page import MAIN_VIEWS, MainViewName
from oa_tui.ui.shell.context import ActionContext


def show(context: ActionContext, name: MainViewName) -> None:
    """Changes the main view, and keeps the same task selected."""
    task = context.nav.task
    context.nav.show(name)
    if task:
        context.select(task.id)
    else:
        context.display.rebuild()
    context.say(f"{name.title()} view", "muted")


def next_view(context: ActionContext) -> None:
    index = MAIN_VIEWS.index(context.nav.preferences.view)
    show(context, MAIN_VIEWS[(index + 1) % len(MAIN_VIEWS)])


def toggle_preview(context: ActionContext) -> None:
    nav, width = context.nav, context.app.size.width
    nav.preferences.toggle_preview(width)
    context.display.rebuild()
    context.moved()
    if nav.preferences.previews_at(width) and nav.preview is None:
        context.say("There is no room for the preview.", "muted")
