"""The one-line widgets around the board."""

from collections.abc import Sequence

from textual import events
from textual.message import Message

from oa_tui.ui.draw import chrome
from oa_tui.ui.lines import Line, width_of
from oa_tui.ui.widgets.canvas import Canvas


class ActionClicked(Message):
    def __init__(self, action: str) -> None:
        super().__init__()
        self.action = action


class Alert(Canvas):
    """The header and the warning: a click opens what needs the person."""

    def on_click(self) -> None:
        self.post_message(ActionClicked("needs"))


class Hints(Canvas):
    """Keys and what they do. Each can be clicked."""

    _targets: Sequence[tuple[int, str]] = ()

    def offer(self, hints: Sequence[tuple[str, str, str]], width: int) -> None:
        """Show as many `(action, key, word)` as fit."""
        kept = [hints[n] for n in chrome.hints_that_fit([hint[1:] for hint in hints], width)]
        drawn = [chrome.hint(key, word) for _, key, word in kept]
        self._targets = [(width_of(line), hint[0]) for line, hint in zip(drawn, kept, strict=True)]
        self.paint([sum(drawn, ())])

    def tell(self, lines: list[Line]) -> None:
        self._targets = ()
        self.paint(lines)

    def on_click(self, event: events.Click) -> None:
        x = event.x
        for width, action in self._targets:
            if (x := x - width) < 0:
                self.post_message(ActionClicked(action))
                return
