"""Defines a list that typing narrows. It serves the command palette and every small choice."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from textual import on
from textual.widget import Widget
from textual.widgets import Input

from oa_tui.core.base.text import fold
from oa_tui.ui.kit.dialogs.dialog import Dialog
from oa_tui.ui.kit.lines import Line, span, spread, width_of, wrap_indented
from oa_tui.ui.kit.state.page import Page, View
from oa_tui.ui.kit.state.rows import Ref, Rows
from oa_tui.ui.kit.widgets.lineinput import LineInput
from oa_tui.ui.kit.widgets.pane import Pane

_MOVES = {"up": -1, "ctrl+p": -1, "shift+tab": -1, "down": 1, "ctrl+n": 1, "tab": 1}


class Choice(NamedTuple):
    label: str
    choose: Callable[[], object]
    note: str = ""
    """Shown at the right, such as a key or an id."""
    lead: Line = ()


Source = Callable[[str], Sequence[Choice]]


def matching(choices: Iterable[Choice], text: str) -> list[Choice]:
    """Returns the choices that have every word of the text. Exact matches lead, then prefixes."""
    text = fold(text.strip())
    found = [c for c in choices if all(w in fold(f"{c.label} {c.note}") for w in text.split())]
    found.sort(key=lambda choice: not fold(choice.label).startswith(text))
    return sorted(found, key=lambda choice: fold(choice.label) != text)


class Picker(Dialog):
    """Offers the choices of a list that match the text, or those that a function finds for it."""

    def __init__(
        self, title: str, source: Sequence[Choice] | Source, placeholder: str = ""
    ) -> None:
        super().__init__(title, [("enter", "choose"), ("escape", "close")])
        self._source = source if callable(source) else partial(matching, source)
        self._input = LineInput(placeholder=placeholder)
        self._pane = Pane(Page(View("choices", lambda *_: [])), id="choices")
        self._choices: Sequence[Choice] = ()
        self._text: str | None = None
        self._most_lines = 2

    def content(self) -> Iterable[Widget]:
        return self._input, self._pane

    def draw(self) -> None:
        super().draw()
        page = self._pane.page
        if self._text != self._input.value:
            self._text = self._input.value
            self._choices = self._source(self._text)
            page = self._pane.page = Page(page.view)
            page.update([self._rows().lane("")])
        # It grows with its choices and never shrinks, so that it stays still as one types.
        self._most_lines = max(self._most_lines, 2 * len(self._choices))
        height = max(1, min(self.app.size.height - 8, self._most_lines, 14))
        self._pane.styles.height = height
        self._pane.fit(self.inner_width, height)
        page.reveal()
        self._pane.redraw()

    def _rows(self) -> Rows:
        rows = Rows()
        for number, choice in enumerate(self._choices):
            rows.add(Ref("choice", str(number)), partial(_draw, choice))
        if not self._choices:
            rows.say("Nothing matches.", "muted")
        return rows

    @on(Input.Changed)
    def _narrow(self) -> None:
        self.draw()

    @on(Pane.Clicked)
    def _clicked(self, message: Pane.Clicked) -> None:
        self._pane.page.select(message.key)
        self.take_key("enter")

    def take_key(self, key: str) -> bool:
        page = self._pane.page
        if key in _MOVES:
            page.step(_MOVES[key])
        elif key in ("pageup", "pagedown"):
            page.move_page(1 if key == "pagedown" else -1)
        elif key != "enter":
            return super().take_key(key)
        elif isinstance(page.current, Ref):
            self.close()
            self._choices[int(page.current.id)].choose()
            return True
        self._pane.redraw()
        return True


def _draw(choice: Choice, width: int) -> list[Line]:
    note = (span(choice.note, "key" if len(choice.note) < 8 else "faint"),)
    lines = wrap_indented(
        choice.lead, choice.label, "", width - min(width_of(note), width // 3) - 1, 2
    )
    return [spread(lines[0], note, width, width_of(lines[0])), *lines[1:]]
