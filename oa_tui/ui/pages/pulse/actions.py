"""Opens and closes the Pulse page."""

from oa_tui.ui.pages.pulse.view import PULSE
from oa_tui.ui.shell.context import ActionContext


def show(context: ActionContext) -> None:
    context.toggle(PULSE)
