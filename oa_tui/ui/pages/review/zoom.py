"""Gives a review the whole window, and gives back only what it took."""

from collections.abc import Callable
from contextlib import suppress

from oa_tui.core.base.errors import OaError
from oa_tui.core.hosts.current import HOST
from oa_tui.core.hosts.host import HostPane
from oa_tui.ui.kit.state.page import Page

Size = tuple[int, int]


class Zoom:
    """Remembers a zoom of ours. `begin` and `end` wait for the host, so run them in the queue."""

    def __init__(self) -> None:
        self._pane: HostPane | None = None
        self._size_before: Size = (0, 0)
        self._has_grown = False

    @property
    def is_ours(self) -> bool:
        return self._pane is not None

    def begin(self, size: Size) -> bool:
        """Zooms the dashboard's pane, which has this size. False if it fills its window already."""
        self._size_before, self._has_grown = size, False
        pane = HOST.pane_at(HOST.place_of())
        self._pane = pane if pane and pane.zoom() else None
        return self.is_ours

    def end(self) -> None:
        pane, self._pane = self._pane, None
        if pane:
            with suppress(OaError):  # The host may have ended.
                pane.unzoom()

    def follow(
        self, pages: list[Page], size: Size, queue: Callable[[Callable[[], None]], None]
    ) -> None:
        """Ends the zoom once the review is closed, however that came about.

        It forgets a zoom that the person has ended, as the next one may be their own.
        """
        if size != self._size_before:
            self._has_grown = True
        elif self._has_grown:
            self._pane = None
        if self.is_ours and all(page.view.name != "review" for page in pages):
            queue(self.end)
