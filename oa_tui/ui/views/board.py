"""Shows the board as four columns where there is room, else as one list in groups."""

from collections.abc import Sequence

from oa_tui.core.rules.ready import Column
from oa_tui.ui.draw import cards
from oa_tui.ui.lines import Line, cut, rule, span
from oa_tui.ui.state.columns import LIST_ORDER
from oa_tui.ui.state.page import View, ViewSize
from oa_tui.ui.state.rows import Key, Lane, Ref, Rows, task_id
from oa_tui.ui.state.scene import Scene
from oa_tui.ui.views.empty import nothing_to_show

_TITLES: dict[Column, str] = {
    "waiting": "Waiting",
    "ready": "Ready",
    "active": "In progress",
    "done": "Done",
}
"""Each column's title, from left to right."""


def _lanes(scene: Scene, view_size: ViewSize) -> list[Lane]:
    if empty := nothing_to_show(scene, "Board"):
        return [empty]
    shown = scene.shown
    home = next(
        (ids[0] for ids in (shown.ready, shown.active, shown.waiting, shown.done) if ids), None
    )
    return _columns(scene, home) if view_size.columns else [_groups(scene, view_size, home)]


def _columns(scene: Scene, home: str | None) -> list[Lane]:
    def draw(key: Key, width: int) -> list[Line]:
        return cards.card(scene, scene.board.tasks[task_id(key) or ""], width)

    weights: dict[Column, int] = {"waiting": 5, "ready": 6, "active": 5, "done": 0}
    if scene.filter or not any(scene.shown.unfinished()):
        weights["done"] = 4
    lanes = []
    for column, title in _TITLES.items():
        ids = scene.shown.of(column)
        weight = weights[column] if ids else 0
        lanes.append(Lane(f"{title} {len(ids):,}", ids, draw, weight, gap=1, home=home))
    return lanes


def _groups(scene: Scene, view_size: ViewSize, home: str | None) -> Lane:
    rows = task_rows(scene)
    for column in LIST_ORDER:
        if ids := scene.shown.of(column):
            folded = column == "done" and not scene.filter
            group(rows, scene, view_size, _TITLES[column], ids, folded=folded)
    return rows.lane("Board", home)


def task_rows(scene: Scene) -> Rows:
    return Rows(lambda key, width: cards.row(scene, scene.board.tasks[key], width))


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


BOARD = View("board", _lanes, titled=False)
