"""Defines a one-line text field, and the filter line that holds one."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.suggester import Suggester
from textual.widgets import Input, Label

from oa_tui.core.base.text import one_line


class LineInput(Input):
    def __init__(
        self, text: str = "", placeholder: str = "", suggester: Suggester | None = None
    ) -> None:
        super().__init__(
            one_line(text), placeholder, suggester=suggester, compact=True, select_on_focus=False
        )
        self.cursor_blink = False
        self.take_paste: Callable[[str], bool] | None = None
        """Is offered a pasted text first, and returns whether it has dealt with it."""

    def on_paste(self, event: events.Paste) -> None:
        if self.take_paste and self.take_paste(event.text):
            event.stop().prevent_default()
            return
        # Input's own handler runs next. It would keep controls, and drop all but the first line.
        event.text = one_line(event.text.strip("\r\n"))

    def on_resize(self) -> None:
        if self.has_focus:
            self.on_focus()

    def on_focus(self) -> None:
        """Scrolls the cursor into view, which Input itself does only once the cursor moves."""
        self.call_after_refresh(self.mutate_reactive, Input.selection)


class FilterBar(Horizontal):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.input = LineInput(text, "words #label @name is:ready p:0-1 parent:ID updated:2d")

    def compose(self) -> ComposeResult:
        yield Label("/")
        yield self.input
