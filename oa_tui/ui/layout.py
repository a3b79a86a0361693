"""Divides the terminal between the main pane and the sidebar."""

from oa_tui.ui.navigator import Navigator
from oa_tui.ui.state.page import ViewSize
from oa_tui.ui.widgets.pane import Pane

WIDE = 120
"""From this width, the board has four columns."""
SIDE_BY_SIDE = 76
"""From this width, the sessions stand beside the board. In less, they stand above it."""


def arrange(nav: Navigator, main: Pane, sidebar: Pane, width: int, height: int) -> None:
    """Sizes and places both panes, and fills them with their views' rows."""
    main.page, sidebar.page = nav.main, nav.sidebar
    main.has_keys, sidebar.has_keys = not nav.in_sidebar, nav.in_sidebar
    main.framed = sidebar.framed = width >= SIDE_BY_SIDE and height >= 8
    if width >= SIDE_BY_SIDE:
        side = min(max(width // 4, 32), 52)
        _fill(nav, sidebar, side, height, columns=sidebar.framed)
        _place(sidebar, width - side, 0, side, height)
        _fill(nav, main, width - side, height, columns=width >= WIDE and main.framed)
        _place(main, 0, 0, width - side, height)
        return
    above = _sessions_height(nav, sidebar, width, height)
    _place(sidebar, 0, 0, width, above)
    gap = 1 if above > 0 and height >= 24 else 0
    below = height - above - gap
    _fill(nav, main, width, below, columns=False)
    _place(main, 0, height - below, width, below)


def _sessions_height(nav: Navigator, sidebar: Pane, width: int, height: int) -> int:
    """Fills the sidebar of a narrow terminal, and returns the height that it needs.

    It gets up to half of the height, and more while it has the focus.
    """
    if nav.in_sidebar:
        limit = height if height < 12 else height * 3 // 4
    else:
        useful = nav.scene.snapshot.sessions or height >= 24
        limit = height // 2 if len(nav.pages) == 1 and height >= 6 and useful else 0
    _fill(nav, sidebar, width, limit, columns=False)
    needed = sidebar.page.viewport.content_height(limit)
    sidebar.fit(width, needed)
    sidebar.page.viewport.scroll(0)
    return needed


def _fill(nav: Navigator, pane: Pane, width: int, height: int, *, columns: bool) -> None:
    """Gives a pane its view's rows for this size, keeping the selection in view."""
    page = pane.page
    view_size = ViewSize(*pane.inside(width, height), columns, pane.has_keys, page.selected)
    lanes = page.view.lanes(nav.scene, view_size)
    if page.view.titled and not pane.framed and height >= 8:
        lanes = [lane.under_its_title() for lane in lanes]
    pushed_out = page.update(lanes)
    pane.fit(width, height)
    if pushed_out and pane.has_keys:
        page.reveal()
    for viewport in page.viewports:
        viewport.scroll(0)


def _place(pane: Pane, x: int, y: int, width: int, height: int) -> None:
    if pane.place != (x, y, width, height):
        pane.place = (x, y, width, height)
        pane.display = height > 0
        pane.styles.offset, pane.styles.width, pane.styles.height = (x, y), width, max(height, 0)
