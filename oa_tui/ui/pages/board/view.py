"""Shows the board as four columns where there is room, else in groups, or as the side pane."""

from collections.abc import Callable, Sequence
from functools import partial

from oa_tui.core.tasks.queries.columns import LIST_ORDER
from oa_tui.core.tasks.rules.ready import Column
from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit.draw import cards
from oa_tui.ui.kit.draw.empty import nothing_to_show
from oa_tui.ui.kit.lines import Line, cut, rule, span
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Key, Lane, Ref, Rows, task_id
from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.pages.board.sidepane import SidePane

_TITLES: dict[Column, str] = {
    "waiting": "Later",
    "ready": "Ready",
    "active": "In progress",
    "done": "Done",
}
"""Each column's title, from left to right."""
_CARD_LINES = 4
"""What a card usually takes, with the gap under it."""
_ROOM_FOR_DONE = 140


def board_view() -> View:
    return View("board", partial(_lanes, SidePane()), titled=False, has_preview=True)


def _lanes(side_pane: SidePane, scene: Scene, view_size: ViewSize) -> list[Lane]:
    if view_size.is_side_pane:
        return [side_pane.lane(scene, view_size)]
    if empty := nothing_to_show(scene, "Board"):
        return [empty]
    shown = scene.shown
    home = next(
        (ids[0] for ids in (shown.ready, shown.active, shown.waiting, shown.done) if ids), None
    )
    if view_size.columns:
        return _columns(scene, view_size, home)
    return [_groups(scene, view_size, home)]


def _columns(scene: Scene, view_size: ViewSize, home: str | None) -> list[Lane]:
    """Returns a lane for each column. A column too full for cards lists rows, and is wider."""
    lanes = []
    for column, title in _TITLES.items():
        ids = scene.shown.of(column)
        crowded = len(ids) * _CARD_LINES > view_size.height
        if not ids:
            weight = 0
        elif column == "done":
            weight = _weight_of_done(scene, view_size)
            crowded = crowded and weight > 0  # So narrow a lane would be a wall of scraps.
        else:
            weight = (6 if column == "ready" else 5) + (3 if crowded else 0)
        draw = partial(_draw, scene, cards.row if crowded else cards.card)
        gap = 0 if crowded else 1
        lanes.append(Lane(f"{title} {len(ids):,}", ids, draw, weight, gap=gap, home=home))
    return lanes


def _weight_of_done(scene: Scene, view_size: ViewSize) -> int:
    if scene.filter or not any(scene.shown.unfinished()):
        return 5
    return 4 if view_size.width >= _ROOM_FOR_DONE else 0


def _draw(
    scene: Scene, shape: Callable[[Scene, Task, int], list[Line]], key: Key, width: int
) -> list[Line]:
    return shape(scene, scene.board.tasks[task_id(key) or ""], width)


def _groups(scene: Scene, view_size: ViewSize, home: str | None) -> Lane:
    rows = Rows(lambda key, width: cards.row(scene, scene.board.tasks[key], width))
    for column in LIST_ORDER:
        if ids := scene.shown.of(column):
            folded = column == "done" and not scene.filter
            group(rows, scene, view_size, _TITLES[column], ids, folded=folded)
    return rows.lane("Board", home)


def group(
    rows: Rows, scene: Scene, view_size: ViewSize, title: str, keys: Sequence[Key], *, folded: bool
) -> None:
    """Adds a heading that folds, and its tasks. `folded` applies until the person chooses."""
    folded = scene.folds.get(f"group:{title}", folded)
    name, size = (("▸ " if folded else "", "muted"), span(title, "strong")), f" {len(keys):,}"
    rows.add(
        Ref("group", title),
        lambda width: [rule((*cut(name, width - len(size)), (size, "muted")), width)],
    )
    if not folded:
        rows.tasks(keys)
    elif view_size.selected is not None and view_size.selected in keys:
        rows.tasks([view_size.selected])
