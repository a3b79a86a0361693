"""Opens and closes the Activity page."""

from oa_tui.ui.pages.activity.view import ACTIVITY
from oa_tui.ui.shell.context import ActionContext


def show(context: ActionContext) -> None:
    context.toggle(ACTIVITY)
