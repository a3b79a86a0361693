"""Draws a page's lanes side by side, with their frame and the selection, and handles the mouse."""

from collections.abc import Container, Sequence

from textual import events
from textual.message import Message

from oa_tui.ui.kit.lines import Line, Span, cut, span, width_of
from oa_tui.ui.kit.state.page import Page
from oa_tui.ui.kit.state.rows import Key, selectable, task_id
from oa_tui.ui.kit.state.viewport import Viewport
from oa_tui.ui.kit.widgets.canvas import Canvas

_NARROW_LANE = 18


class Pane(Canvas):
    class Clicked(Message):
        def __init__(self, pane: "Pane", key: Key, *, twice: bool) -> None:
            super().__init__()
            self.pane, self.key, self.twice = pane, key, twice

    def __init__(self, page: Page, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.page = page
        self.place: tuple[int, int, int, int] | None = None
        self.framed = False
        self.has_keys = True
        self.widens = True
        """Whether a narrow lane widens when the person moves into it."""
        self.fresh: Container[Key] = ()
        self.marked: Container[str] = ()
        self._widths: list[int] = []

    @property
    def _border(self) -> int:
        """Returns the thickness of the frame, in cells."""
        return 1 if self.framed else 0

    def inside(self, width: int, height: int) -> tuple[int, int]:
        """Returns the width and height left for a single lane's text in a pane of this size."""
        return max(1, width - 2 - 2 * self._border), max(1, height - 2 * self._border)

    def fit(self, width: int, height: int) -> None:
        """Divides the width among the lanes by weight. A lane of no weight stays narrow."""
        page = self.page
        widened = page.widened if self.widens else None
        weights = [
            viewport.lane.weight or (5 if number == widened and viewport.lane.keys else 0)
            for number, viewport in enumerate(page.viewports)
        ]
        least = min(_NARROW_LANE, width // 6 - 2)
        narrow = [least if p.lane.keys else len(p.lane.title) + 2 for p in page.viewports]
        room = width - (len(weights) + 1 if self.framed else 1)
        spare = room - sum(size for size, weight in zip(narrow, weights, strict=True) if not weight)
        self._widths = [
            spare * weight // sum(weights) if weight else size
            for size, weight in zip(narrow, weights, strict=True)
        ]
        self._widths[weights.index(max(weights))] += room - sum(self._widths)
        for viewport, lane_width in zip(page.viewports, self._widths, strict=True):
            viewport.resize(max(1, lane_width - 1 - self._border), self.inside(width, height)[1])

    def redraw(self) -> None:
        page = self.page
        lanes = [self._lane(viewport) for viewport in page.viewports]
        left: Line = (("│", "rule"),) if self.framed else ()
        lines = [left + sum(parts, ()) for parts in zip(*lanes, strict=True)]
        if self.framed:
            titles = [viewport.lane.title for viewport in page.viewports]
            top = _frame_top(titles, self._widths, page.active if self.has_keys else None)
            lines = [top, *lines, _frame_bottom(self._widths)]
        self.paint(lines)

    def _lane(self, viewport: Viewport) -> list[Line]:
        page, visible = self.page, viewport.visible()
        shows_selection = self.has_keys or page.view.shows_selection
        cursor = (
            viewport.cursor
            if viewport is page.viewport and page.present and shows_selection
            else None
        )
        thumb = viewport.thumb(len({index for index, _ in visible} - {None}))
        lines = []
        previous = viewport.top if viewport.skip else None
        for y, (index, line) in enumerate(visible):
            gutter: Span = (" ", "")
            shade = ""
            if index is not None:
                key = viewport.lane.keys[index]
                gutter, shade = self._gutter(key, selected=index == cursor, first=index != previous)
            line = (gutter, *line, (" " * self._border, ""))
            if shade:
                line = tuple(
                    (text, f"{role} {shade}" if isinstance(role, str) else role)
                    for text, role in line
                )
            lines.append((*line, _frame_edge(thumb=y in thumb, framed=self.framed)))
            previous = index
        return lines

    def _gutter(self, key: Key, *, selected: bool, first: bool) -> tuple[Span, str]:
        """Returns the mark beside a row, and the shade behind it."""
        task = task_id(key)
        if first and task is not None and task in self.marked:
            return ("◆" if selected else "◇", "warn"), "selected" if selected else "resting"
        if selected:
            return ("▌", "accent"), "selected"
        if (task or key) in self.fresh:
            return ("•" if first else " ", "good"), "fresh"
        return (" ", ""), "resting" if task is not None and task in self.marked else ""

    def _lane_at(self, x: int) -> int:
        for number, width in enumerate(self._widths):
            x -= width + 1
            if x < self._border:
                return number
        return len(self._widths) - 1

    def on_click(self, event: events.Click) -> None:
        if not self._widths:
            return
        number, y = self._lane_at(event.x), event.y - self._border
        viewport = self.page.viewports[number]
        if not 0 <= y < viewport.height:
            return
        index = viewport.visible()[y].row
        if index is not None and selectable(key := viewport.lane.keys[index]):
            self.post_message(self.Clicked(self, key, twice=event.chain == 2))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 3)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -3)

    def _wheel(self, event: events.MouseEvent, by: int) -> None:
        event.stop()
        if self._widths:
            self.page.viewports[self._lane_at(event.x)].scroll(by)
            self.redraw()


def _frame_top(titles: Sequence[str], widths: Sequence[int], active: int | None) -> Line:
    line: list[Span] = []
    for index, (title, width) in enumerate(zip(titles, widths, strict=True)):
        text = cut((span(f" {title} ", "accent strong" if index == active else "muted"),), width)
        line += [("┬" if index else "╭", "rule"), *text, ("─" * (width - width_of(text)), "rule")]
    return (*line, ("╮", "rule"))


def _frame_bottom(widths: Sequence[int]) -> Line:
    return (("╰" + "┴".join("─" * width for width in widths) + "╯", "rule"),)


def _frame_edge(*, thumb: bool, framed: bool) -> Span:
    """Draws one cell of a lane's right edge, which is also its scroll bar."""
    if thumb:
        return "┃" if framed else "▕", "faint"
    return "│" if framed else " ", "rule"
