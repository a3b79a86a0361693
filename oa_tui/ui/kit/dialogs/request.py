"""Defines the dialog that shows an agent's request whole, and takes the person's answer."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rich.cells import chop_cells
from textual.widget import Widget

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import reveal
from oa_tui.ui.kit.dialogs.dialog import STEPS, Dialog
from oa_tui.ui.kit.draw.chrome import Hint
from oa_tui.ui.kit.lines import BLANK, Line, wrap_indented
from oa_tui.ui.kit.widgets.bars import Hints
from oa_tui.ui.kit.widgets.canvas import Canvas

AFTER_TYPING = 1.0
"""After a key that means nothing here, no answer counts for this many seconds."""
_FRAME = 4
"""The rows of the border and of the line of keys."""
_MOST_OFFERS = 5
"""The most keys that `offer` can put in the place of the first ones."""
_PAGES = {"space": 1, "pagedown": 1, "ctrl+d": 1, "pageup": -1, "ctrl+u": -1}


_SIGNS = {"+": ("+", "good"), "-": ("-", "bad"), " ": (" ", "muted")}


class Reply(NamedTuple):
    """Holds one key of the dialog, and what it does."""

    key: str
    label: str
    run: Callable[["RequestDialog"], None]
    needs_reading: bool = False
    """Whether the key works only once all of the request has been on the screen."""
    answers: bool = True
    """Whether the key answers the request, and so stops working when that has gone."""


class Shown(NamedTuple):
    """Holds the words of a request, as the dialog shows them."""

    title: str
    heading: str
    text: str
    options: tuple[str, ...] = ()
    meanings: tuple[str, ...] = ()
    is_command: bool = False
    note: str = ""
    folders: tuple[str, ...] = ()
    diff: str = ""


def _exact_lines(text: str, width: int) -> list[Line]:
    """Breaks a command or a path at the margin, since wrapping at words would drop spaces."""
    lines: list[Line] = []
    for line in reveal(text).split("\n"):
        parts = chop_cells(line, max(2, width - 3)) or [""]
        lines += [((" │ ", "accent"), (part, "strong")) for part in parts]
    return lines


def _diff_lines(diff: str, width: int) -> list[Line]:
    """Draws every character of a change. A line that is broken has its sign only once."""
    lines: list[Line] = []
    for line in diff.split("\n"):
        sign, role = _SIGNS.get(line[:1], ("", "faint"))
        text = reveal(line[len(sign) :]).replace("<U+0009>", "→   ")
        for number, part in enumerate(chop_cells(text, max(2, width - 3)) or [""]):
            lead = f" {'…' if number else sign:<2}"
            lines.append(((lead, "faint" if number else "strong"), (part, role)))
    return lines


class RequestDialog(Dialog):
    """Shows a request. It stays open when that has gone, so a late key reaches nothing else.

    `pause` is how long the keyboard has to be still before an answer counts. That keeps a key
    that is held, doubled or typed ahead from answering what no one has read.
    """

    MAX_WIDTH = 100

    def __init__(
        self, shown: Shown, replies: Sequence[Reply], is_open: Callable[[], bool], pause: float
    ) -> None:
        super().__init__(shown.title, [("escape", "later")])
        self._shown, self._replies, self._is_open = shown, list(replies), is_open
        self._pause, self._ready_at = pause, float("inf")
        self._body = Canvas()
        self._offers = [Hints(classes="answer") for _ in range(max(len(replies), _MOST_OFFERS))]
        self._notes = [(shown.note, "muted")] if shown.note else []
        self._hint = ""
        self._top = self._page = 0
        self._has_shown_all = self.is_sending = False

    def content(self) -> Iterable[Widget]:
        return self._body, *self._offers

    def on_mount(self) -> None:
        self.call_after_refresh(self._start_pause)
        self.set_interval(0.1, self._check)

    def on_resize(self) -> None:
        self._top = 0  # The lines are wrapped anew, so staying put could skip some.

    def _start_pause(self) -> None:
        self._ready_at = time.monotonic() + self._pause

    def _check(self) -> None:
        can_answer = any(reply.answers for reply in self._replies)
        if can_answer and not self.is_sending and not self._is_open():
            self._withdraw([("It was answered elsewhere, or is no longer asked.", "warn")])

    def offer(self, replies: Sequence[Reply], notes: list[tuple[str, str]]) -> None:
        """Puts other answers in the place of those on offer, unless the request has gone."""
        if any(reply.answers for reply in self._replies):
            self._replies = [*replies, *(reply for reply in self._replies if not reply.answers)]
            self._notes, self._hint = notes, ""
            self._start_pause()
            self.draw()

    def explain(self, hint: str) -> None:
        """Says why a key did nothing."""
        self._hint = hint
        self.draw()

    def fail(self, error: OaError) -> None:
        self.is_sending = False
        self._withdraw([(error.reason, "warn"), (error.remediation, "muted")])

    def _withdraw(self, notes: list[tuple[str, str]]) -> None:
        self._replies = [reply for reply in self._replies if not reply.answers]
        self._notes, self._hint = notes, ""
        self.draw()

    def _request_lines(self, width: int) -> list[Line]:
        shown = self._shown
        lines = [BLANK, *wrap_indented(((" ", ""),), shown.heading, "muted", width, 2)]
        if shown.is_command:
            lines += _exact_lines(shown.text, width)
        else:
            lines += wrap_indented(((" ", ""),), shown.text, "strong", width)
        for folder in shown.folders:
            lines += [((" Folder:", "warn"),), *_exact_lines(folder, width)]
        if shown.diff:
            lines += _diff_lines(shown.diff, width)
        if shown.options:
            lines.append(BLANK)
        for number, option in enumerate(shown.options, 1):
            lines += wrap_indented(((f" {number} ", "key"),), option, "", width)
            if number <= len(shown.meanings) and (meaning := shown.meanings[number - 1]):
                lines += wrap_indented((("   ", ""),), meaning, "muted", width)
        return lines

    def draw(self) -> None:
        super().draw()
        width = self.inner_width - 1
        lines, notes = self._request_lines(width), list[Line]()
        for text, role in [(self._hint, "warn")] if self._hint else self._notes:
            notes += wrap_indented(((" ", ""),), text, role, width, 3)
        offered = [reply for reply in self._replies if reply.label]
        self._page = max(0, self.app.size.height - _FRAME - len(offered) - len(notes) - 1)
        self._top = max(0, min(self._top, len(lines) - self._page))
        below = len(lines) - self._top - self._page
        self._has_shown_all = self._has_shown_all or (below <= 0 and self._page > 0)
        more: Line = ((f" ↓ {below:,} more lines: j, space", "warn"),) if below > 0 else BLANK
        if self._page == 0:
            more = ((" Too small to show it", "warn"),)
        self._body.paint_fitted([*lines[self._top : self._top + self._page], more, *notes])
        for number, widget in enumerate(self._offers):
            widget.display = number < len(offered)
            if widget.display:
                reply = offered[number]
                widget.offer([Hint(reply.key, reply.key, reply.label)], self.inner_width)

    def take_key(self, key: str) -> bool:
        reply = next((reply for reply in self._replies if reply.key == key), None)
        is_too_soon = time.monotonic() < self._ready_at
        if key in ("escape", "ctrl+c") or (key == "q" and not is_too_soon):
            self.close()
            return True
        if key in STEPS or key in _PAGES:
            self._top += STEPS.get(key) or _PAGES[key] * max(1, self._page - 1)
            self._hint = ""
        elif reply is None:  # The person is typing something that was meant for elsewhere.
            self._pause, is_too_soon = max(self._pause, AFTER_TYPING), True
        elif is_too_soon:
            self._hint = "Too soon. Read it, then press again."
        elif reply.needs_reading and not self._has_shown_all:
            self._hint = "Scroll to its end first."
        elif not self.is_sending:
            reply.run(self)
            return True
        if is_too_soon:
            self._start_pause()
        self.draw()
        return True
