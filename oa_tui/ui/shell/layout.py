"""Divides the terminal between the main pane, the sidebar and the preview."""

from dataclasses import replace
from typing import NamedTuple

from oa_tui.ui.kit.state import roster
from oa_tui.ui.kit.state.page import Page, View, ViewSize
from oa_tui.ui.kit.state.rows import Ref
from oa_tui.ui.kit.widgets.pane import Pane
from oa_tui.ui.shell.navigator import Navigator

WIDE = 120
"""From this width, the board has four columns."""
SIDE_BY_SIDE = 76
"""From this width, the sessions stand beside the board. In less, the two are one list."""
_FILES_BESIDE_DIFF = 110
_LEAST_FOR_COLUMNS = 88
"""What the board has of a wide terminal. A preview that leaves it less makes it one list."""
_LEAST_FOR_PREVIEW = 12
_ROOM_FOR_DETAILS = 84
_LEAST_FOR_ORIGIN = 36
"""With this much more, details have the list that they came from in the preview's pane."""
_LEAST_FOR_CLOSE_UP = 14
"""In fewer lines, the Agents page has only its table."""


class Panes(NamedTuple):
    main: Pane
    sidebar: Pane
    preview: Pane


def arrange(nav: Navigator, panes: Panes, width: int, height: int) -> None:
    """Sizes and places the panes, and fills all but the preview with their views' rows."""
    main, sidebar, preview = panes
    _follow_the_width(nav, is_side_pane=width < SIDE_BY_SIDE)
    main.page, sidebar.page = nav.main, nav.sidebar
    nav.scene = replace(nav.scene, steps_in_view=frozenset())
    main.has_keys, sidebar.has_keys, preview.has_keys = not nav.in_sidebar, nav.in_sidebar, False
    for pane in panes:
        pane.framed = width >= SIDE_BY_SIDE and height >= 8
    previewing = nav.can_preview and nav.preferences.previews_at(width)
    previewing = previewing and height >= _LEAST_FOR_PREVIEW
    main.widens = not previewing
    if nav.shows_agents:
        _place(preview, 0, 0, 0, 0)
        _arrange_agents(nav, main, sidebar, width, height)
        return
    nav.close_up = None
    if nav.review or nav.page.view.spans_projects:
        _fill(nav, main, width, height, columns=width >= _FILES_BESIDE_DIFF and main.framed)
        _place(main, 0, 0, width, height)
        _place(sidebar, 0, 0, width, 0)
        _place(preview, 0, 0, 0, 0)
        return
    if width >= SIDE_BY_SIDE:
        _arrange_side_by_side(nav, panes, width, height, previewing=previewing)
    else:
        under_main = height // 2 if previewing else 0
        _place(sidebar, 0, 0, width, 0)
        _place(preview, 0, height - under_main, width, under_main)
        selected = main.page.selected
        _fill(nav, main, width, height - under_main, columns=False)
        if main.page.selected != selected:  # It has chosen a first row, which now grows.
            _fill(nav, main, width, height - under_main, columns=False)
        _place(main, 0, 0, width, height - under_main)


def grow_the_selected(nav: Navigator, main: Pane) -> None:
    """Fills the side pane's list again from the same scene, now that another row is selected."""
    _, _, width, height = main.place or (0, 0, 0, 0)
    _fill(nav, main, width, height, columns=False)
    main.page.reveal()


def _follow_the_width(nav: Navigator, *, is_side_pane: bool) -> None:
    """Keeps the selection on the same thing when the sidebar and the board join or part."""
    board, was_side_pane = nav.pages[0], nav.is_side_pane
    nav.is_side_pane = is_side_pane
    if is_side_pane and nav.in_sidebar:
        nav.show_one_list().selected = nav.sidebar.selected
    elif was_side_pane and not is_side_pane and board.view.name == "board":
        if isinstance(board.selected, Ref) and board.selected.kind in ("session", "todo"):
            nav.sidebar.selected, nav.in_sidebar = board.selected, len(nav.pages) == 1
        if isinstance(board.selected, Ref) and board.selected.kind != "action":
            board.selected = None
    board = nav.pages[0]
    if is_side_pane and isinstance(board.selected, Ref) and board.selected.kind == "session":
        if session := nav.scene.snapshot.sessions.get(board.selected.id):
            board.selected = roster.row_of(nav.scene, session)  # It may have taken a task.


def _arrange_side_by_side(
    nav: Navigator, panes: Panes, width: int, height: int, *, previewing: bool
) -> None:
    """Puts the sessions on the right, and the preview under them. Long lists displace it."""
    main, sidebar, preview = panes
    side, under_main = 0, 0
    if nav.main.view.whole_width and not nav.in_sidebar:
        _place(sidebar, 0, 0, 0, 0)
    elif not nav.scene.snapshot.sessions:
        sidebar.framed = False
        lines = _fill_to_fit(nav, sidebar, width, height // 8)
        height -= lines
        _place(sidebar, 0, height, width, lines)
        if previewing:
            side = _preview_width(width)
            _place(preview, width - side, 0, side, height)
    elif previewing and _lines_of_the_lists(nav) <= height * 2 // 3:
        side = _preview_width(width)
        limit = max(height // 2, _lines_of_the_lists(nav))
        above = _fill_to_fit(nav, sidebar, side, height * 3 // 4 if nav.in_sidebar else limit)
        _place(sidebar, width - side, 0, side, above)
        _place(preview, width - side, above, side, height - above)
        _note_steps_in_view(nav)
    else:
        side = min(max(width // 4, 32), 52)
        _fill(nav, sidebar, side, height, columns=sidebar.framed)
        _place(sidebar, width - side, 0, side, height)
        _note_steps_in_view(nav)
        if previewing:
            under_main = height * 2 // 5
            _place(preview, 0, height - under_main, width - side, under_main)
    left = 0
    if nav.origin and main.framed and width - side >= _ROOM_FOR_DETAILS + _LEAST_FOR_ORIGIN:
        left = min(width - side - _ROOM_FOR_DETAILS, 64)
        _place(preview, 0, 0, left, height)
    elif not previewing:
        _place(preview, 0, 0, 0, 0)
    room = width - side - left
    columns = main.framed and width >= WIDE and room >= _LEAST_FOR_COLUMNS
    _fill(nav, main, room, height - under_main, columns=columns)
    _place(main, left, 0, room, height - under_main)


def _preview_width(width: int) -> int:
    return min(max(width * 3 // 10, min(width * 9 // 20, 44)), 90)


def _lines_of_the_lists(nav: Navigator) -> int:
    """Returns about how many lines the sidebar needs to show whole the lists under way."""
    scene, frame, around_a_list = nav.scene, 3, 3
    at_work = (
        s for s in scene.snapshot.sessions.values() if roster.rank(scene, s) <= roster.AT_WORK
    )
    notes = 2 * len(scene.session_needs)
    return frame + notes + sum(len(session.todos) + around_a_list for session in at_work)


def fill_preview(nav: Navigator, preview: Pane, *, afresh: bool) -> None:
    """Fills the preview with the selected row, if it has room and does not show that already."""
    _, _, width, height = preview.place or (0, 0, 0, 0)
    if height <= 0:
        nav.preview = None
        return
    if nav.origin and (beside := nav.main.view.beside):
        if afresh:
            _fill_origin(nav, nav.origin, beside(nav.origin.viewport.lane), preview, width, height)
        return
    view = nav.view_for_preview()
    if nav.preview is None or not nav.preview.view.shows_same_as(view):
        nav.preview = preview.page = Page(view)
    elif not afresh:
        return
    _fill(nav, preview, width, height, columns=False)


def _fill_origin(
    nav: Navigator, below: Page, view: View, pane: Pane, width: int, height: int
) -> None:
    if nav.preview is None or not nav.preview.view.shows_same_as(view):
        nav.preview = pane.page = Page(view)
    pane.page.view, turned = view, pane.page.selected != below.selected
    pane.page.selected = below.selected
    _fill(nav, pane, width, height, columns=False)
    if turned:
        pane.page.reveal()


def _arrange_agents(nav: Navigator, table: Pane, lower: Pane, width: int, height: int) -> None:
    """Puts the table of agents above the close-up of the selected one, in the sidebar's pane."""
    limit = height * 3 // 5 if height >= _LEAST_FOR_CLOSE_UP else height
    _fill(nav, table, width, limit, columns=False)
    above = height
    if nav.session and limit < height:
        frame = 2 if table.framed else 0
        above = table.page.viewport.content_height(limit - frame) + frame
    table.fit(width, above)
    table.page.viewport.scroll(0)
    _place(table, 0, 0, width, above)
    gap = 1 if not table.framed and height >= 24 else 0
    _place(lower, 0, above + gap, width, height - above - gap)
    fill_close_up(nav, lower)


def fill_close_up(nav: Navigator, lower: Pane) -> None:
    """Fills the pane under the table of agents with the selected one, if it has any room."""
    close_up = nav.main.view.close_up
    _, _, width, height = lower.place or (0, 0, 0, 0)
    if close_up is None or nav.session is None or height <= 0:
        nav.close_up = None
        return
    view = close_up(nav.session.session_id)
    if nav.close_up is None or not nav.close_up.view.shows_same_as(view):
        nav.close_up = Page(view)
    lower.page = nav.close_up
    _fill(nav, lower, width, height, columns=False)


def _note_steps_in_view(nav: Navigator) -> None:
    viewport, sessions = nav.sidebar.viewport, nav.scene.snapshot.sessions
    shown = set()
    for key in (viewport.lane.keys[index] for index in viewport.in_view()):
        if isinstance(key, Ref) and key.kind == "todo":
            step = sessions[key.id].current
            if step and step.id == key.item:
                shown.add(key.id)
    nav.scene = replace(nav.scene, steps_in_view=frozenset(shown))


def _fill_to_fit(nav: Navigator, sidebar: Pane, width: int, limit: int) -> int:
    """Fills the sidebar within so many lines, and returns how many it needs."""
    frame = 2 if sidebar.framed else 0
    _fill(nav, sidebar, width, limit, columns=sidebar.framed)
    needed = sidebar.page.viewport.content_height(limit - frame) + frame
    sidebar.fit(width, needed)
    sidebar.page.viewport.scroll(0)
    return needed


def _fill(nav: Navigator, pane: Pane, width: int, height: int, *, columns: bool) -> None:
    """Gives a pane its view's rows for this size, keeping the selection in view."""
    page = pane.page
    has_title_row = page.view.titled and not pane.framed and height >= 8
    inside = pane.inside(width, height - 1 if has_title_row else height)
    lanes = page.view.lanes(
        nav.scene, ViewSize(*inside, columns, pane.has_keys, page.selected, nav.is_side_pane)
    )
    if has_title_row:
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
