"""Defines what every dialog has: a titled box, a line of keys, and Escape to leave."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget

from oa_tui.core.base.text import one_line
from oa_tui.ui.kit.draw.chrome import Hint, key_label
from oa_tui.ui.kit.themes import stylesheet
from oa_tui.ui.kit.widgets.bars import ActionClicked, Hints

STEPS = {"j": 1, "down": 1, "k": -1, "up": -1}
"""The keys that scroll a dialog with no text field, and by how many lines."""


class Dialog(ModalScreen[None]):
    AUTO_FOCUS = ""
    CSS_PATH = stylesheet("dialog")
    MAX_WIDTH: ClassVar[int] = 84

    def __init__(self, title: str, keys: Sequence[tuple[str, str]], classes: str = "") -> None:
        super().__init__(classes=classes)
        self._title, self._keys = title, keys
        self._hints = Hints(id="keys")
        self.closed = False

    @property
    def inner_width(self) -> int:
        """Returns the width inside the box."""
        return max(4, min(self.app.size.width, self.MAX_WIDTH) - 2)

    def compose(self) -> ComposeResult:
        with VerticalScroll(id="box", can_focus=False) as box:
            box.border_title = Content(one_line(self._title))
            box.styles.width = self.MAX_WIDTH
            yield from self.content()
            yield self._hints

    def content(self) -> Iterable[Widget]:
        """Returns the widgets to put in the box."""
        return ()

    def draw(self) -> None:
        """Paints whatever depends on the width."""
        self._hints.offer(
            [Hint(key, key_label(key), word) for key, word in self._keys], self.inner_width
        )

    def on_mount(self) -> None:
        self.draw()
        self.set_focus(next(iter(self.query("Input, TextArea")), None))

    def on_resize(self) -> None:
        self.draw()

    def take_key(self, key: str) -> bool:
        if key in ("escape", "ctrl+c"):
            self.close()
            return True
        return False

    def close(self) -> None:
        """Closes the dialog. If another has opened on top of it, it closes when that one does."""
        self.closed = True
        while isinstance(top := self.app.screen, Dialog) and top.closed:
            self.app.pop_screen()

    @on(ActionClicked)
    def _press(self, message: ActionClicked) -> None:
        message.stop()
        self.take_key(message.action)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self and self.focused is None:
            self.close()
