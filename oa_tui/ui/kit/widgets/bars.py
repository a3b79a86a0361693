"""Defines the header, the warning and the footer."""

from collections.abc import Sequence

from textual import events
from textual.message import Message

from oa_tui.ui.kit.draw import chrome
from oa_tui.ui.kit.draw.chrome import Hint
from oa_tui.ui.kit.lines import Line, width_of
from oa_tui.ui.kit.widgets.canvas import Canvas


class ActionClicked(Message):
    """Says that the person clicked a hint or a banner, and which action that stands for."""

    def __init__(self, action: str) -> None:
        super().__init__()
        self.action = action


class Banner(Canvas):
    """Shows the header or the warning. A click on it opens Needs you."""

    def on_click(self) -> None:
        self.post_message(ActionClicked("needs"))


class Hints(Canvas):
    """Shows keys and what they do. Each can be clicked."""

    _shown: Sequence[Hint] = ()

    def offer(self, hints: Sequence[Hint], width: int) -> None:
        """Shows as many of the hints as fit."""
        self._shown = chrome.hints_that_fit(hints, width)
        self.paint([tuple(part for hint in self._shown for part in chrome.draw_hint(hint))])

    def tell(self, lines: list[Line]) -> None:
        """Shows a message in place of the hints."""
        self._shown = ()
        self.paint(lines)

    def on_click(self, event: events.Click) -> None:
        right_edge = 0
        for hint in self._shown:
            right_edge += width_of(chrome.draw_hint(hint))
            if event.x < right_edge:
                self.post_message(ActionClicked(hint.action))
                return
