"""Colours code in the pauses between keys: what is on the screen, then what is about to be."""

import asyncio
from collections.abc import Callable, Iterator
from itertools import islice

from oa_tui.core.work.patch import DiffLine
from oa_tui.ui.kit.lines import Line
from oa_tui.ui.kit.state.rows import Key, Ref
from oa_tui.ui.pages.review.state import OpenReview
from oa_tui.ui.pages.review.syntax import shown

_PAUSE = 0.02
"""The wait after a key, so that its effect is painted first."""
_SLICE = 8
"""So few lines are coloured at a time that no key waits long behind them."""
_SCREEN = 60


class Lookahead:
    def __init__(self, review: OpenReview, redraw: Callable[[], object]) -> None:
        self._review, self._redraw = review, redraw
        self._timer: asyncio.TimerHandle | None = None
        self._drawn_plain: list[tuple[str, DiffLine]] = []
        self._selected: Key | None = None

    def coloured(self, path: str, line: DiffLine) -> Line:
        """Returns a line to draw. One far down its file is plain, and is drawn again later."""
        if (spans := self._review.colours_of(path).of(line)) is not None:
            return spans
        self._drawn_plain.append((path, line))
        self.start_at(self._selected)
        return ((shown(line), ""),)

    def start_at(self, selected: Key | None) -> None:
        """Colours the code ahead of the selected row, in place of what it was colouring."""
        if self._timer:
            self._timer.cancel()
        self._selected = selected
        self._later(_PAUSE, self._steps())

    def _later(self, wait: float, steps: Iterator[None]) -> None:
        self._timer = asyncio.get_running_loop().call_later(wait, self._colour, steps)

    def _colour(self, steps: Iterator[None]) -> None:
        timer = self._timer
        # A redraw among the steps may have started afresh.
        if list(islice(steps, _SLICE)) and self._timer is timer:
            self._later(0.001, steps)

    def _steps(self) -> Iterator[None]:
        if self._drawn_plain:
            yield from self._steps_to(self._drawn_plain[-_SCREEN:])
            self._drawn_plain.clear()
            self._redraw()
        yield from self._steps_to(list(_lines_ahead(self._review, self._selected)))

    def _steps_to(self, lines: list[tuple[str, DiffLine]]) -> Iterator[None]:
        for path, line in lines:
            if path in self._review.files:  # The diff may have been read again meanwhile.
                yield from self._review.colours_of(path).steps_to(line)


def _lines_ahead(review: OpenReview, selected: Key | None) -> Iterator[tuple[str, DiffLine]]:
    """Yields the next file's first lines, then those below the cursor, each with its path."""
    files, current = list(review.files.values()), review.file_at(selected)
    following = list(review.files).index(current.path) + 1 if current else 0
    wanted = [(file, 0, _SCREEN) for file in files[following : following + 1]]
    if current and isinstance(selected, Ref):
        first = int(selected.item) if selected.kind == "line" else 0
        wanted.append((current, first, first + 2 * _SCREEN))
    for file, first, end in wanted:
        for line in file.lines[first:end]:
            if line.sign != "@":
                yield file.path, line
