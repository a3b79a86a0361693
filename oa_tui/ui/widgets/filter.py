"""The line where a filter is typed. Imported when it is first opened."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Label


class FilterBar(Horizontal):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.input = Input(text, "words #label @name is:ready", compact=True, select_on_focus=False)
        self.input.cursor_blink = False

    def compose(self) -> ComposeResult:
        yield Label("/")
        yield self.input
