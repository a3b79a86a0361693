"""Keeps one view's lanes, with the selection and each lane's scroll position."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from oa_tui.ui.kit.state.rows import Key, Lane, Ref, is_step, selectable, task_id
from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.kit.state.viewport import Viewport

MainViewName = Literal["board", "tree", "list"]

MAIN_VIEWS: tuple[MainViewName, ...] = ("board", "tree", "list")
"""The views that can be the bottom page, in the order that they are cycled through."""


class ViewSize(NamedTuple):
    """Tells a view how much space it has, and what is selected in it."""

    width: int
    height: int
    columns: bool = False
    """Whether there is room for lanes side by side."""
    focused: bool = True
    selected: Key | None = None
    """The selected row, which a view must show even inside a folded group."""
    is_side_pane: bool = False
    """Whether the terminal is too narrow for a sidebar."""


@dataclass(frozen=True)
class View:
    """Describes a kind of page: how to turn a scene into rows, and how the page behaves."""

    name: str
    lanes: Callable[[Scene, ViewSize], list[Lane]]
    subject: Key | None = None
    """What keys act on in a page that is about one thing."""
    root: str | None = None
    """The task that a graph starts from. Keys act on the selected row, not on this."""
    titled: bool = True
    """Whether the page shows its title even in a pane that has no frame."""
    whole_width: bool = False
    """Whether the page takes the sidebar's place too."""
    only: frozenset[str] | None = None
    """The ids of the actions that work on it, if not all do."""
    has_preview: bool = False
    """Whether it lists tasks, so that the preview can follow its selection."""
    lists_needs: bool = False
    """Whether it lists what needs the person, so that no warning has to."""
    spans_projects: bool = False
    """Whether its rows come from every project, and not only the open one."""
    shows_selection: bool = False
    """Whether its selected row is highlighted even without the focus."""
    close_up: "Callable[[str], View] | None" = None
    """In a table of agents, makes the view of one session that stands under the table."""
    watches: str | None = None
    """The session whose screen or timeline it shows."""
    beside: "Callable[[Lane], View] | None" = None
    """Makes the view that stands beside this one, from the lane that it was opened from."""
    after_key: Callable[[Key | None], None] | None = None
    """Is called with the selected row after each action that a key runs."""

    def shows_same_as(self, other: "View") -> bool:
        return (self.name, self.subject, self.root) == (other.name, other.subject, other.root)


class Page:
    """Holds an open view.

    The selection is a key, not a position, so others' changes never move it.
    """

    def __init__(self, view: View) -> None:
        self.view = view
        self.viewports: list[Viewport] = []
        self.active = 0
        self.widened: int | None = None
        """The lane that the person last moved into."""
        self.selected: Key | None = None
        self.present = False
        """Whether the selected row still exists. If not, keys act on nothing."""

    @property
    def viewport(self) -> Viewport:
        return self.viewports[self.active]

    @property
    def current(self) -> Key | None:
        return self.selected if self.present else None

    def update(self, lanes: list[Lane]) -> bool:
        """Takes new rows, and returns whether the selection should be scrolled back into view."""
        if len(lanes) != len(self.viewports):
            self.viewports, self.active, self.widened = [Viewport(lane) for lane in lanes], 0, None
            if not self._locate():
                self.home()
            return True
        was_in_view = self.present and self.viewport.shows(self.viewport.cursor)
        neighbours = self._neighbours()
        for viewport, lane in zip(self.viewports, lanes, strict=True):
            viewport.replace(lane)
        if self.view.lists_needs and not any(map(selectable, lanes[0].keys)):
            self.selected = None  # With all dealt with, the next need is selected as it comes.
        # An empty page selects the action that it offers. When that goes, select a real row.
        offered = _is_offer(self.selected) or _is_offer(lanes[0].home)
        if self.selected is None or (offered and not self._locate()):
            self.home()
            return self.present
        # Follow a row that new rows pushed down, but not one that a change to itself moved away.
        return self._locate() and was_in_view and bool(neighbours & self._neighbours())

    def _neighbours(self) -> set[Key]:
        at = self.viewport.cursor
        return set(self.viewport.lane.keys[max(0, at - 1) : at + 2]) - {self.selected or ""}

    def _locate(self) -> bool:
        """Finds the selected row, looking in the active lane first. Returns whether it exists."""
        self.present = False
        if self.selected is not None:
            for number in sorted(range(len(self.viewports)), key=lambda n: n != self.active):
                viewport = self.viewports[number]
                if (index := viewport.index(self.selected, viewport.cursor)) is not None:
                    self.active, viewport.cursor, self.present = number, index, True
                    break
        return self.present

    def home(self) -> None:
        """Selects the row that the view starts on."""
        self.selected, self.present = None, False
        for number, viewport in enumerate(self.viewports):
            home = viewport.lane.home
            if home is not None and (index := viewport.index(home)) is not None:
                return self.pick(number, index)
        if self.view.subject is None:
            for number, viewport in enumerate(self.viewports):
                if (index := _find(viewport, 0, 1, 200)) is not None:
                    return self.pick(number, index)
        return None

    def pick(self, lane: int, index: int) -> None:
        """Selects a row by its position."""
        self.active = self.widened = lane
        self.viewport.cursor = index
        self.selected, self.present = self.viewport.lane.keys[index], True

    def select(self, key: Key) -> bool:
        """Selects a row, or any row that shows the same task. Returns whether there is one."""
        self.selected = key
        if not self._locate() and isinstance(key, str):
            keys = self.viewport.lane.keys
            self.selected = next((k for k in keys if task_id(k) == key), key)
            self._locate()
        self.widened = self.active
        return self.present

    def select_nearest(self) -> None:
        """Selects the task nearest to where the selection was, after its row has gone."""
        keys = self.viewport.lane.keys
        at = min(self.viewport.cursor, len(keys))
        for distance in range(200):
            for index in (at + distance, at - 1 - distance):
                if 0 <= index < len(keys) and task_id(keys[index]):
                    return self.pick(self.active, index)
        return self.home()

    def reveal(self) -> None:
        """Scrolls the selection into view, with as much of the list under it as fits."""
        if self.present:
            viewport, last = self.viewport, self.viewport.cursor
            if viewport.lane.passes_over_steps and not is_step(self.selected):
                while any(map(is_step, viewport.lane.keys[last + 1 : last + 2])):
                    last += 1
                viewport.reveal(last)
            viewport.reveal(viewport.cursor)

    def step(self, by: int) -> None:
        """Selects the next or previous row. Where there is only plain text, it scrolls instead."""
        viewport = self.viewport
        in_view = viewport.in_view()
        tall = self.present and len(viewport.lines(viewport.cursor)) > viewport.height
        if tall and viewport.top == viewport.cursor:
            hidden = viewport.skip
            if by > 0:
                hidden = len(viewport.lines(viewport.cursor)) - viewport.height - viewport.skip
            if hidden > 0:
                return viewport.scroll(by)
        start = (
            viewport.cursor + by
            if self.present
            else min(viewport.cursor, len(viewport.lane.keys) - 1)
        )
        reading = self.view.subject is not None
        if reading and in_view and not (self.present and viewport.cursor in in_view):
            start = in_view[0 if by > 0 else -1]
        found = _find(viewport, start, by, _FARTHEST, self.current)
        if found is not None and (not reading or found in in_view):
            self.pick(self.active, found)
            return self.reveal()
        if reading and by < 0 and not (viewport.top or viewport.skip):
            self.selected, self.present = None, False
        return viewport.scroll(by)

    def move_page(self, by: int) -> None:
        """Moves one screenful up or down."""
        viewport = self.viewport
        before = viewport.top, viewport.skip
        viewport.scroll(by * max(1, viewport.height - 2))
        if (viewport.top, viewport.skip) == before:
            self.move_to_end(by)
        elif self.view.subject is None and (rows := viewport.in_view()):
            if (found := _find(viewport, rows[min(1, len(rows) - 1)], 1, len(rows))) is not None:
                self.pick(self.active, found)

    def move_to_end(self, by: int) -> None:
        """Moves to the first row if `by` is negative, else to the last."""
        viewport = self.viewport
        if not viewport.lane.keys:
            return
        end = 0 if by < 0 else len(viewport.lane.keys) - 1
        viewport.top, viewport.skip = end, 0 if by < 0 else 10**9
        viewport.scroll(0)
        if self.view.subject is not None:
            self.selected, self.present = None, False
        elif (found := _find(viewport, end, -by, 200)) is not None:
            self.pick(self.active, found)
            self.reveal()

    def move_across(self, by: int) -> bool:
        """Moves to the next lane or, with one lane, to the next group.

        Returns False at the edge.
        """
        if len(self.viewports) == 1:
            return self._next_group(by)
        for number in range(self.active + by, len(self.viewports) if by > 0 else -1, by):
            viewport = self.viewports[number]
            start = viewport.cursor if viewport.cursor in viewport.in_view() else viewport.top
            if (found := _find(viewport, start, 1, 200)) is not None:
                self.pick(number, found)
                return True
        return False

    def _next_group(self, by: int) -> bool:
        keys, at = self.viewport.lane.keys, self.viewport.cursor
        kinds = _GROUPS_OF_ONE_LIST if self.viewport.lane.passes_over_steps else _GROUPS
        groups = [n for n, key in enumerate(keys) if type(key) is Ref and key.kind in kinds]
        inside = bisect_right(groups, at) - 1
        if not 0 <= inside + by < len(groups):
            return False
        index = groups[inside + by]
        has_rows = index + 1 < len(keys) and task_id(keys[index + 1]) is not None
        has_rows = has_rows or not selectable(keys[index])
        self.pick(0, index + 1 if has_rows else index)
        self.viewport.top, self.viewport.skip = index, 0
        self.viewport.scroll(0)
        return True

    def successor(self) -> Key | None:
        """Returns the task to select when the selected one leaves its place."""
        keys, at = self.viewport.lane.keys, self.viewport.cursor
        near = [keys[n] for n in (at + 1, at - 1) if self.present and 0 <= n < len(keys)]
        return next((key for key in near if task_id(key)), None)


_GROUPS = ("group", "session")
_GROUPS_OF_ONE_LIST = ("group", "heading")
_FARTHEST = 1200
"""One move passes over at most this many rows, which is more than any TODO list has."""


def _is_offer(key: Key | None) -> bool:
    return isinstance(key, Ref) and key.kind == "action"


def _find(
    viewport: Viewport, start: int, by: int, limit: int, coming_from: Key | None = None
) -> int | None:
    """Returns the index of the first selectable row, among `limit` rows from `start`."""
    keys = viewport.lane.keys
    if not 0 <= start < len(keys):
        return None
    indexes = range(start, len(keys) if by > 0 else -1, by)[:limit]
    return next((n for n in indexes if viewport.lane.stops_at(keys[n], coming_from)), None)
