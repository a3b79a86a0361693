"""Opens and leaves the page of all projects, and opens or forgets one of them."""

from functools import partial

from oa_tui.ui.actions import moving
from oa_tui.ui.context import ActionContext
from oa_tui.ui.state.page import Page
from oa_tui.ui.views.projects import projects_view


def toggle(context: ActionContext) -> None:
    board = context.display.switchboard
    if context.nav.main is board.page:
        board.close(board.opened)
    else:
        board.show(board.page or Page(projects_view(board.known)))
    context.display.rebuild()


def leave(context: ActionContext) -> None:
    """Goes back to the project that was open. `oa --all` has none behind it, and quits."""
    if context.display.switchboard.for_all:
        moving.quit_unless_busy(context)
    else:
        toggle(context)


def open_selected(context: ActionContext) -> None:
    """Opens the selected row's project, where the person last was in it."""
    board = context.display.switchboard
    root = board.selected_root()
    if root is None or not board.close(root):
        context.say("That project has not been read.", "warn")
    context.display.rebuild()


def forget(context: ActionContext) -> None:
    board = context.display.switchboard

    def done(_: object) -> None:
        context.display.rebuild()
        context.say("Forgotten until it is next used. Nothing in it was touched.")

    if root := board.selected_root():
        # Not on its own writing thread, which may be waiting on its disk.
        context.fetch(partial(board.workspace.forget, root), done)
