"""Defines the line where a filter is typed. It is imported when first opened."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Label

from oa_tui.ui.widgets.lineinput import LineInput


class FilterBar(Horizontal):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.input = LineInput(text, "words #label @name is:ready p:0-1 parent:ID updated:2d")

    def compose(self) -> ComposeResult:
        yield Label("/")
        yield self.input
