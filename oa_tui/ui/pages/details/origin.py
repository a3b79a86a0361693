"""Shows, beside a task's details, the list that they were opened from."""

from functools import partial

from oa_tui.ui.kit.draw import cards
from oa_tui.ui.kit.lines import Line
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Key, Lane, task_id
from oa_tui.ui.kit.state.scene import Scene


def origin(lane: Lane) -> View:
    """Returns a view with the rows that a lane had, and each task as it is now."""
    return View("origin", partial(_lanes, lane), shows_selection=True)


def _lanes(lane: Lane, scene: Scene, _view_size: ViewSize) -> list[Lane]:
    def draw(key: Key, width: int) -> list[Line]:
        if (shown := task_id(key)) is None:
            return lane.draw(key, width)
        if task := scene.board.tasks.get(shown):
            return cards.row(scene, task, width, (cards.state(scene, task),))
        return cards.link(scene, shown, width)

    return [Lane(lane.title, lane.keys, draw)]
