"""Shows containers and epics, with their progress and the tasks in them."""

from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.queries import hierarchy
from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit.draw import cards
from oa_tui.ui.kit.draw.empty import nothing_to_show
from oa_tui.ui.kit.lines import Line, bar
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Lane, Rows
from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.pages.board.view import group


class _Place(NamedTuple):
    depth: int
    parent: str | None


_ON_ITS_OWN = _Place(0, None)


@lru_cache(maxsize=1)
def _places(board: Board) -> dict[str, _Place]:
    """Returns the depth and parent of each task in a hierarchy, in the order shown."""
    outline = hierarchy.outline(board)
    parents = {child.id: key for key, children in outline.below.items() for child in children}
    tops = [task for task in outline.tops if task.id in outline.below]
    tops.sort(key=lambda top: all(task.closed for task, _ in outline.walk(top)))
    return {
        t.id: _Place(depth, parents.get(t.id)) for top in tops for t, depth in outline.walk(top)
    }


def parent_of(scene: Scene, task_id: str) -> str | None:
    return _places(scene.board).get(task_id, _ON_ITS_OWN).parent


def is_folded(scene: Scene, task: Task) -> bool | None:
    """Returns whether a branch is folded, or None for a leaf. Finished branches start folded."""
    below = hierarchy.outline(scene.board).below.get(task.id)
    if not below:
        return None
    finished = task.closed and all(child.closed for child in below)
    return scene.folds.get(f"tree:{task.id}", finished and not scene.filter)


def _lanes(scene: Scene, view_size: ViewSize) -> list[Lane]:
    if empty := nothing_to_show(scene, "Tree"):
        return [empty]
    places, tasks = _places(scene.board), scene.board.tasks
    rows = Rows(partial(_draw, scene))
    matching = set(chain(*scene.shown)) if scene.filter else None
    wanted = _with_parents(scene, matching) if matching else None
    pinned = (
        _with_parents(scene, {view_size.selected}) if isinstance(view_size.selected, str) else set()
    )
    hidden_below = None
    for key, (depth, _) in places.items():
        if hidden_below is not None and depth <= hidden_below:
            hidden_below = None
        if (hidden_below is None or key in pinned) and (not wanted or key in wanted):
            rows.tasks([key])
        if hidden_below is None and is_folded(scene, tasks[key]):
            hidden_below = depth
    if not places:
        rows.say("No task contains another yet. Moving one under a parent starts a tree.", "muted")
    loose = [key for key in scene.shown.as_one_list() if key not in places]
    home = next((k for k in chain(rows.keys, loose) if k in (matching or tasks)), None)
    if loose:
        group(
            rows, scene, view_size, "On their own", loose, folded=bool(places) and not scene.filter
        )
    return [rows.lane("Tree", home)]


def _with_parents(scene: Scene, keys: set[str]) -> set[str]:
    found = set(keys)
    for key in keys:
        parent = parent_of(scene, key)
        while parent and parent not in found:
            found.add(parent)
            parent = parent_of(scene, parent)
    return found


def _draw(scene: Scene, key: str, width: int) -> list[Line]:
    task, depth = scene.board.tasks[key], _places(scene.board).get(key, _ON_ITS_OWN).depth
    indent, folded = "  " * min(depth, width // 12), is_folded(scene, task)
    if folded is None:
        mark = cards.state(scene, task)
    elif folded:
        mark = ("▸ ", "strong")
    else:
        mark = ("▾ ", "strong")
    lines = cards.row(scene, task, width, ((indent, ""), mark), cards.InTree(parent_of(scene, key)))
    if folded is not None:
        done, total = hierarchy.outline(scene.board).score(task)
        size = min(24, width - len(indent) - 16)
        lines.append(
            ((f"{indent}     ", ""), *bar(done, total, size), (f" {done}/{total}", "muted"))
        )
    return lines


TREE = View("tree", _lanes, has_preview=True)
