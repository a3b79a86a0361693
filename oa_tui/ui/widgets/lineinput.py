"""Defines a one-line text field. It is imported with the first filter or dialog."""

from textual import events
from textual.suggester import Suggester
from textual.widgets import Input

from oa_tui.core.base.text import one_line


class LineInput(Input):
    def __init__(
        self, text: str = "", placeholder: str = "", suggester: Suggester | None = None
    ) -> None:
        super().__init__(
            one_line(text), placeholder, suggester=suggester, compact=True, select_on_focus=False
        )
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        # Input's own handler runs next. It would keep controls, and drop all but the first line.
        event.text = one_line(event.text.strip("\r\n"))

    def on_resize(self) -> None:
        if self.has_focus:
            self.on_focus()

    def on_focus(self) -> None:
        """Scrolls the cursor into view, which Input itself does only once the cursor moves."""
        self.call_after_refresh(self.mutate_reactive, Input.selection)
