"""Opens and leaves the page of all projects, and opens or forgets one of them."""

from functools import partial

from oa_tui.ui.kit.state.page import Page
from oa_tui.ui.pages.general import moving
from oa_tui.ui.pages.projects.view import projects_view
from oa_tui.ui.shell.context import ActionContext


def toggle(context: ActionContext) -> None:
    tabs = context.display.tabs
    if context.nav.main is tabs.page:
        tabs.close(tabs.opened)
    else:
        tabs.show(tabs.page or Page(projects_view(tabs.known)))
    context.display.rebuild()


def leave(context: ActionContext) -> None:
    """Goes back to the project that was open. `oa --all` has none behind it, and quits."""
    if context.display.tabs.for_all:
        moving.quit_unless_busy(context)
    else:
        toggle(context)


def open_selected(context: ActionContext) -> None:
    """Opens the selected row's project, where the person last was in it."""
    tabs = context.display.tabs
    root = tabs.selected_root()
    if root is None or not tabs.close(root):
        context.say("That project has not been read.", "warn")
    context.display.rebuild()


def forget(context: ActionContext) -> None:
    tabs = context.display.tabs

    def done(_: object) -> None:
        context.display.rebuild()
        context.say("Forgotten until it is next used. Nothing in it was touched.")

    if root := tabs.selected_root():
        # Not on its own writing thread, which may be waiting on its disk.
        context.fetch(partial(tabs.feeds.forget, root), done)
