"""Opens and closes the help."""

from oa_tui.ui.pages.help.sections import sections
from oa_tui.ui.pages.help.view import help_view
from oa_tui.ui.shell.context import ActionContext


def show(context: ActionContext) -> None:
    context.toggle(help_view(sections(context.keymap.offered())))
