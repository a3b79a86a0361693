"""Scrolls one lane. Only the rows in view are ever drawn or measured."""

from contextlib import suppress
from typing import NamedTuple

from oa_tui.ui.kit.lines import BLANK, Line, pad
from oa_tui.ui.kit.state.rows import Key, Lane, selectable


class VisibleLine(NamedTuple):
    row: int | None
    """The index of the row that the line is part of. None between and after rows."""
    line: Line


class Viewport:
    """Scrolls a lane. Its position is a row and a line in it, so rows may have any height."""

    def __init__(self, lane: Lane) -> None:
        self.lane = lane
        self.width = 0
        self.height = 0
        self.top = 0
        """The index of the first row in view."""
        self.skip = 0
        """How many lines of that row are scrolled out of view."""
        self.cursor = 0
        """Where the selection is, or last was, in this lane."""
        self._drawn: dict[int, list[Line]] = {}

    def resize(self, width: int, height: int) -> None:
        if width != self.width:
            self._drawn.clear()
        self.width, self.height = width, height

    def index(self, key: Key | None, near: int = 0) -> int | None:
        """Returns the index of a row, looking around `near` first."""
        keys = self.lane.keys
        for start in (max(0, near - 50), 0):
            with suppress(ValueError):
                return keys.index(key, start)
        return None

    def replace(self, lane: Lane) -> None:
        """Takes new rows, and keeps those in view at the same place on the screen."""
        old, self.lane = self.lane.keys, lane
        self._drawn.clear()
        if self.top or self.skip:
            for offset in range(min(4, len(old) - self.top)):
                at = self.top + offset
                found = self.index(old[at], at)
                # A row that moved by itself must not drag the window along.
                if found is not None and lane.keys[found + 1 : found + 2] == old[at + 1 : at + 2]:
                    self.top = max(0, found - offset)
                    break
        self.top = max(0, min(self.top, len(lane.keys) - 1))

    def lines(self, index: int) -> list[Line]:
        if index not in self._drawn:
            if len(self._drawn) > 1000:
                self._drawn.clear()
            drawn = self.lane.draw(self.lane.keys[index], self.width) or [BLANK]
            self._drawn[index] = [pad(line, self.width) for line in drawn]
        return self._drawn[index]

    def _size(self, index: int) -> int:
        return len(self.lines(index)) + self.lane.gap

    def visible(self) -> list[VisibleLine]:
        """Returns each line in view, from the top."""
        blank = VisibleLine(None, pad(BLANK, self.width))
        shown: list[VisibleLine] = []
        for index in range(self.top, len(self.lane.keys)):
            skip = min(self.skip, self._size(index) - 1) if index == self.top else 0
            lines = self.lines(index)[skip : skip + self.height]
            shown += [VisibleLine(index, line) for line in lines]
            shown += [blank] * self.lane.gap
            if len(shown) >= self.height:
                break
        return (shown + [blank] * self.height)[: self.height]

    def in_view(self) -> range:
        """Returns the indexes of the rows in view."""
        rows = [index for index, _ in self.visible() if index is not None]
        return range(rows[0], rows[-1] + 1) if rows else range(0)

    def shows(self, index: int) -> bool:
        """Returns whether a row is in view. For the top row, that needs no drawing."""
        return (index == self.top and self.height > 0) or index in self.in_view()

    def content_height(self, limit: int) -> int:
        """Returns how many lines the rows take, counting no further than `limit`."""
        total = 0
        for index in range(len(self.lane.keys)):
            total += self._size(index)
            if total >= limit:
                return limit
        return total

    def scroll(self, by: int) -> None:
        if not self.lane.keys:
            return
        top, skip = self.top, self.skip + by
        while skip < 0 and top > 0:
            top -= 1
            skip += self._size(top)
        while top < len(self.lane.keys) - 1 and skip >= self._size(top):
            skip -= self._size(top)
            top += 1
        self.top, self.skip = top, max(skip, 0)
        # Each row has a line at least, so the last ones need be drawn only when they are near.
        if len(self.lane.keys) - top <= self.height + 1:
            end = self._ending_with(len(self.lane.keys) - 1)
            self.top, self.skip = min((self.top, self.skip), end)

    def reveal(self, index: int) -> None:
        """Scrolls just enough to show a row whole, with the heading above it if there is one."""
        first = index
        while first and index - first < 2 and not selectable(self.lane.keys[first - 1]):
            first -= 1
        if (first, 0) < (self.top, self.skip):
            self.top, self.skip = first, 0
        lowest = self._ending_with(index, highest=self.top)
        self.top, self.skip = min(max((self.top, self.skip), lowest), (index, 0))
        self.scroll(0)

    def _ending_with(self, index: int, highest: int = 0) -> tuple[int, int]:
        """Returns the position that puts this row's last line at the bottom.

        No row above `highest` is drawn to find it: the answer stops at that row.
        """
        room = self.height + self.lane.gap
        for top in range(index, highest - 1, -1):
            room -= self._size(top)
            if room <= 0:
                return top, -room
        return highest, 0

    @property
    def at_end(self) -> bool:
        return (self.top, self.skip) >= self._ending_with(len(self.lane.keys) - 1)

    def thumb(self, shown: int) -> range:
        """Returns the lines that the scroll bar covers, given how many rows are in view."""
        total = len(self.lane.keys)
        if shown >= total and not self.skip and self.at_end:
            return range(0)
        size = max(1, min(self.height * shown // max(total, 1), self.height - 1))
        start = min(self.height - size, (self.height - size) * self.top // max(total - shown, 1))
        return range(start, start + size)
