"""One view's lanes, with the selection and where each lane is scrolled to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from oa_tui.ui.state.rows import Key, Lane, Ref, selectable, task_id
from oa_tui.ui.state.scene import Scene
from oa_tui.ui.state.viewport import Viewport


class Room(NamedTuple):
    """What a view knows of where it is shown."""

    width: int
    height: int
    columns: bool = False
    """Whether there is room for lanes side by side."""
    focused: bool = True
    selected: Key | None = None
    """Never to be folded out of sight."""


@dataclass(frozen=True)
class View:
    name: str
    lanes: Callable[[Scene, Room], list[Lane]]
    subject: Key | None = None
    """What keys act on in a page that is about one thing."""
    titled: bool = True
    """Whether it needs its title even where there is no frame."""


class Page:
    """The selection is a key, not a position: other writers' changes never move it."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.ports: list[Viewport] = []
        self.active = 0
        self.widened: int | None = None
        """The lane that the person last moved into."""
        self.selected: Key | None = None
        self.present = False
        """Whether the selected row still exists. If not, keys act on nothing."""

    @property
    def port(self) -> Viewport:
        return self.ports[self.active]

    @property
    def current(self) -> Key | None:
        return self.selected if self.present else None

    def update(self, lanes: list[Lane]) -> bool:
        """Take new rows. Returns whether the selection should be scrolled back into view."""
        if len(lanes) != len(self.ports):
            self.ports, self.active, self.widened = [Viewport(lane) for lane in lanes], 0, None
            if not self._locate():
                self.home()
            return True
        was_in_view = self.present and self.port.cursor in self.port.in_view()
        neighbours = self._neighbours()
        for port, lane in zip(self.ports, lanes, strict=True):
            port.replace(lane)
        # What an empty page offers is always selected, and the selection outlives the offer.
        offered = _is_offer(self.selected) or _is_offer(lanes[0].home)
        if self.selected is None or (offered and not self._locate()):
            self.home()
            return self.present
        # Pushed out by rows that arrived above it, rather than moved away by a change to itself.
        return self._locate() and was_in_view and bool(neighbours & self._neighbours())

    def _neighbours(self) -> set[Key]:
        at = self.port.cursor
        return set(self.port.lane.keys[max(0, at - 1) : at + 2]) - {self.selected or ""}

    def _locate(self) -> bool:
        self.present = False
        if self.selected is not None:
            for number in sorted(range(len(self.ports)), key=lambda n: n != self.active):
                port = self.ports[number]
                if (index := port.index(self.selected, port.cursor)) is not None:
                    self.active, port.cursor, self.present = number, index, True
                    break
        return self.present

    def home(self) -> None:
        """Select the row that a view starts on."""
        self.selected, self.present = None, False
        for number, port in enumerate(self.ports):
            if port.lane.home is not None and (index := port.index(port.lane.home)) is not None:
                return self.pick(number, index)
        if self.view.subject is None:
            for number, port in enumerate(self.ports):
                if (index := _find(port, 0, 1, 200)) is not None:
                    return self.pick(number, index)
        return None

    def pick(self, lane: int, index: int) -> None:
        self.active = self.widened = lane
        self.port.cursor, self.selected, self.present = index, self.port.lane.keys[index], True

    def select(self, key: Key) -> bool:
        """Select a row, or any row that shows the same task."""
        self.selected = key
        if not self._locate() and isinstance(key, str):
            keys = self.port.lane.keys
            self.selected = next((k for k in keys if task_id(k) == key), key)
            self._locate()
        self.widened = self.active
        return self.present

    def reveal(self) -> None:
        if self.present:
            self.port.reveal(self.port.cursor)

    def step(self, by: int) -> None:
        """Move to the next row. Through a stretch of plain text, scroll instead."""
        port = self.port
        in_view = port.in_view()
        tall = self.present and len(port.lines(port.cursor)) > port.height
        if tall and port.top == port.cursor:
            hidden = len(port.lines(port.cursor)) - port.height - port.skip if by > 0 else port.skip
            if hidden > 0:
                return port.scroll(by)
        start = port.cursor + by if self.present else min(port.cursor, len(port.lane.keys) - 1)
        reading = self.view.subject is not None
        if reading and in_view and not (self.present and port.cursor in in_view):
            start = in_view[0 if by > 0 else -1]
        found = _find(port, start, by, 200)
        if found is not None and (not reading or found in in_view):
            self.pick(self.active, found)
            return self.reveal()
        if reading and by < 0 and not (port.top or port.skip):
            self.selected, self.present = None, False
        return port.scroll(by)

    def leap(self, by: int) -> None:
        """Move a page up or down."""
        port = self.port
        before = port.top, port.skip
        port.scroll(by * max(1, port.height - 2))
        if (port.top, port.skip) == before:
            self.jump(by)
        elif self.view.subject is None and (rows := port.in_view()):
            if (found := _find(port, rows[min(1, len(rows) - 1)], 1, len(rows))) is not None:
                self.pick(self.active, found)

    def jump(self, by: int) -> None:
        """Move to the first row, or the last."""
        port = self.port
        if not port.lane.keys:
            return
        end = 0 if by < 0 else len(port.lane.keys) - 1
        port.top, port.skip = end, 0 if by < 0 else 10**9
        port.scroll(0)
        if self.view.subject is not None:
            self.selected, self.present = None, False
        elif (found := _find(port, end, -by, 200)) is not None:
            self.pick(self.active, found)
            self.reveal()

    def across(self, by: int) -> bool:
        """Move to the next lane, or in a single lane to the next group. False at the edge."""
        if len(self.ports) == 1:
            return self._next_group(by)
        for number in range(self.active + by, len(self.ports) if by > 0 else -1, by):
            port = self.ports[number]
            start = port.cursor if port.cursor in port.in_view() else port.top
            if (found := _find(port, start, 1, 200)) is not None:
                self.pick(number, found)
                return True
        return False

    def _next_group(self, by: int) -> bool:
        keys, at = self.port.lane.keys, self.port.cursor
        groups = [n for n, key in enumerate(keys) if type(key) is Ref and key.kind in _GROUPS]
        inside = sum(index <= at for index in groups) - 1
        if not 0 <= inside + by < len(groups):
            return False
        index = groups[inside + by]
        has_rows = index + 1 < len(keys) and task_id(keys[index + 1]) is not None
        self.pick(0, index + has_rows)
        self.port.top, self.port.skip = index, 0
        self.port.scroll(0)
        return True

    def successor(self) -> Key | None:
        """The task to land on when the selected one leaves its place."""
        keys, at = self.port.lane.keys, self.port.cursor
        near = [keys[n] for n in (at + 1, at - 1) if self.present and 0 <= n < len(keys)]
        return next((key for key in near if task_id(key)), None)


_GROUPS = ("group", "session")


def _is_offer(key: Key | None) -> bool:
    return isinstance(key, Ref) and key.kind == "action"


def _find(port: Viewport, start: int, by: int, most: int) -> int | None:
    keys = port.lane.keys
    indexes = range(start, len(keys) if by > 0 else -1, by)[:most] if 0 <= start < len(keys) else ()
    return next((index for index in indexes if selectable(keys[index])), None)
