"""Shows every task in one list, sorted and grouped as the person chose."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from oa_tui.core.base import clock
from oa_tui.core.tasks.board import Board, order
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit.draw import cards
from oa_tui.ui.kit.draw.empty import nothing_to_show
from oa_tui.ui.kit.state.filtered import Filtered
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Key, Lane, Ref, Rows, task_id
from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.pages.board.view import group

SORTS: dict[str, Callable[[Board, Task], Any]] = {
    "priority": lambda _, task: (task.closed, order(task)),
    "last changed": lambda _, task: -clock.seconds(task.updated_at),
    "newest": lambda _, task: -clock.seconds(task.created_at),
    "oldest": lambda _, task: (task.closed, clock.seconds(task.created_at)),
    "unblocks most": lambda board, task: (
        task.closed,
        -len(ready.unblocks(board, task)),
        order(task),
    ),
    "title": lambda _, task: task.title.casefold(),
}


def _epic(board: Board, task: Task) -> list[str]:
    """Returns the title of the epic that a task is grouped under, in a list of one or none."""
    gates = (
        board.tasks[d.id] for d in task.deps if d.type == "parent-child" and d.id in board.tasks
    )
    top = board.top(task.id) or next(gates, None)
    own = task if task.type == "epic" or board.children(task.id) else None
    epic = top or own
    return [epic.title] if epic else []


GROUPS: dict[str, Callable[[Board, Task], Iterable[str]]] = {
    "none": lambda _board, _task: (),
    "epic": _epic,
    "assignee": lambda _, task: [f"@{task.assignee}"] if task.assignee else [],
    "label": lambda _, task: [f"#{label}" for label in dict.fromkeys(task.labels)],
}


@lru_cache(maxsize=1)
def _arranged(
    board: Board, filtered: Filtered, text: str, sort: str, by: str
) -> list[tuple[str, list[Key], bool]]:
    """Returns each group's name, its rows, and whether all its tasks are closed."""
    tasks = sorted(filtered.tasks(text), key=lambda task: SORTS[sort](board, task))
    if by != "none":
        rest = f"No {by}"
    elif text.strip():
        rest = "Matching"
    else:
        rest = "All tasks"
    # Most tasks of a real board are closed, and would bury the others in every group.
    done_apart = by != "none" and not text.strip()
    groups: dict[str, list[Key]] = defaultdict(list)
    unfinished = set()
    for task in tasks:
        places = ["Done"] if done_apart and task.closed else GROUPS[by](board, task)
        for number, name in enumerate(places or [rest]):
            groups[name].append(Ref("task", task.id, name) if number else task.id)
            if not task.closed:
                unfinished.add(name)
    names = sorted(groups, key=lambda name: (name not in unfinished, name == rest))
    return [(name, groups[name], name not in unfinished) for name in names]


def _lanes(scene: Scene, view_size: ViewSize) -> list[Lane]:
    if empty := nothing_to_show(scene, "List"):
        return [empty]
    sort = scene.sort if scene.sort in SORTS else "priority"
    by = scene.group if scene.group in GROUPS else "none"
    tasks = scene.board.tasks
    rows = Rows(
        lambda key, width: cards.row(scene, tasks[key], width, (cards.state(scene, tasks[key]),))
    )
    groups = _arranged(scene.board, scene.filtered, scene.filter, sort, by)
    for name, keys, finished in groups:
        folded = finished and len(groups) > 1 and not scene.filter
        group(rows, scene, view_size, name, keys, folded=folded)
    home = next((key for key in rows.keys if task_id(key)), None)
    return [rows.lane(f"List by {sort}", home)]


LIST = View("list", _lanes, has_preview=True)
