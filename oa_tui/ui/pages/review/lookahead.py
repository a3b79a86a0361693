"""Colours the code that a reviewer is about to see, in the pauses between their keys."""

import asyncio
from collections.abc import Iterator
from itertools import islice

from oa_tui.ui.kit.state.rows import Key, Ref
from oa_tui.ui.pages.review.state import OpenReview

_PAUSE = 0.02
"""The wait after a key, so that its effect is painted first."""
_SLICE = 8
"""So few lines are coloured at a time that no key waits long behind them."""
_SCREEN = 60


class Lookahead:
    def __init__(self, review: OpenReview) -> None:
        self._review = review
        self._timer: asyncio.TimerHandle | None = None

    def start_at(self, selected: Key | None) -> None:
        """Colours the code ahead of the selected row, in place of what it was colouring."""
        if self._timer:
            self._timer.cancel()
        self._later(_PAUSE, lines_ahead(self._review, selected))

    def _later(self, wait: float, lines: Iterator[tuple[str, int]]) -> None:
        self._timer = asyncio.get_running_loop().call_later(wait, self._colour, lines)

    def _colour(self, lines: Iterator[tuple[str, int]]) -> None:
        review, batch = self._review, list(islice(lines, _SLICE))
        for path, index in batch:
            # The diff may have been read again since these were chosen.
            if path in review.files and index < len(review.files[path].lines):
                review.colours_of(path).of(index)
        if batch:
            self._later(0.001, lines)


def lines_ahead(review: OpenReview, selected: Key | None) -> Iterator[tuple[str, int]]:
    """Yields the path and index of the next file's first lines, then of those below the cursor."""
    files, current = list(review.files.values()), review.file_at(selected)
    following = list(review.files).index(current.path) + 1 if current else 0
    wanted = [(file, 0, _SCREEN) for file in files[following : following + 1]]
    if current and isinstance(selected, Ref):
        first = int(selected.item) if selected.kind == "line" else 0
        wanted.append((current, first, first + 2 * _SCREEN))
    for file, first, end in wanted:
        for index in range(first, min(end, len(file.lines))):
            if file.lines[index].sign != "@":
                yield file.path, index
