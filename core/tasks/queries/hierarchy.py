"""Says what a task inherits from its containers, and where in a hierarchy work can start."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import over_limit
from oa_tui.core.base.model import Json
from oa_tui.core.tasks.board import Board, order
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task
from oa_tui.core.tasks.tasklinks import depth_first

_DEEPEST_TREE = 40


def roots(board: Board) -> list[Task]:
    return sorted((t for t in board.tasks.values() if t.id not in board.containers), key=order)


def _is_mine(task: Task, actor: Actor) -> bool:
    if task.status != "in_progress":
        return False
    both_anonymous = task.holder is None and actor.holder is None
    return both_anonymous or actor.is_behind(task.assignee, task.session)


def _workable(board: Board, actor: Actor, task: Task) -> bool:
    """Tells whether a task is a ready leaf that no one else holds or has been given."""
    if _is_mine(task, actor):
        return ready.is_ready(board, task) and not board.unfinished_children(task.id)
    return ready.can_start(board, task) and ready.is_free_for(task, actor)


def next_ready(board: Board, actor: Actor, root: str | None = None) -> Task | None:
    """Returns the actor's own task, else the first workable leaf, depth first in work order."""
    tops = [board.task(root)] if root else (t for t in board.unfinished if _is_top(board, t))
    within = {task.id for task in board.subtree(root)} if root else board.tasks
    held = (task for task in board.in_progress if task.id in within)
    leaves = depth_first(tops, lambda task: board.children(task.id))
    return next((t for group in (held, leaves) for t in group if _workable(board, actor, t)), None)


def _is_top(board: Board, task: Task) -> bool:
    """Tells whether no unfinished task leads down to this one, a loop in the file aside."""
    container = board.containers.get(task.id)
    return not container or board.is_closed(container) or board.contains_itself(task.id)


def in_the_way(board: Board, task: Task) -> list[Task]:
    """Returns what must be finished before this task can be: its blockers, else its children."""
    if wait := ready.held_back(board, task):
        return sorted((board.tasks[key] for key in wait.blockers if key in board.tasks), key=order)
    return board.unfinished_children(task.id)


def upstream(board: Board, task: Task) -> Iterator[Task]:
    """Yields a task and all that is in its way, depth first."""
    return depth_first([task], lambda other: in_the_way(board, other))


def work_towards(board: Board, actor: Actor, task: Task) -> Task | None:
    """Returns the task itself if nothing is in its way, else the first workable leaf that is."""
    if task.status not in ("open", "in_progress"):
        return task
    if not ready.held_back(board, task) and not board.unfinished_children(task.id):
        return task
    found = [other for other in upstream(board, task) if _workable(board, actor, other)]
    return min(found, key=lambda other: other.status != "in_progress", default=None)


def progress(board: Board, root: str | None = None) -> dict[str, int]:
    """Counts by state a task and all that it contains, or the whole board."""
    tasks = list(board.subtree(root) if root else board.tasks.values())
    completed = sum(task.closed for task in tasks)
    startable = sum(ready.is_ready(board, task) for task in tasks)
    blocked = len(tasks) - completed - startable
    return {"total": len(tasks), "completed": completed, "ready": startable, "blocked": blocked}


def inheritance(board: Board, task: Task) -> dict[str, Task]:
    """Returns the tasks whose context and learnings a task gets: itself, parent and milestone."""
    chain = {"own": task}
    if top := board.top(task.id):
        chain["parent"] = board.tasks[board.containers[task.id]]
        if board.depth(task.id) > 1:
            chain["milestone"] = top
    return chain


@dataclass(frozen=True)
class Outline:
    """Holds the tree that people see, which shows parent-child links as well as containment."""

    board: Board
    tops: list[Task]
    below: dict[str, list[Task]]

    def walk(self, task: Task) -> Iterator[tuple[Task, int]]:
        seen, stack = set(), [(task, 0)]
        while stack:
            task, depth = stack.pop()
            if task.id not in seen:
                seen.add(task.id)
                yield task, depth
                stack += [(child, depth + 1) for child in reversed(self.below.get(task.id, ()))]

    def score(self, task: Task) -> tuple[int, int]:
        """Returns how many of the tasks below this one are closed, and how many there are."""
        return score(self.board, task)

    def to_json(self, task: Task, depth: int = 0) -> Json:
        check_depth(depth)
        children = [self.to_json(child, depth + 1) for child in self.below.get(task.id, ())]
        return {"task": task.to_json(), "children": children}


def shown_under(board: Board, task: Task) -> str | None:
    """Returns a task's parent in the tree: its container, else its first parent-child link."""
    gates = (d.id for d in task.deps if d.type == "parent-child" and d.id in board.tasks)
    return board.containers.get(task.id) or next(gates, None)


def shown_below(board: Board, task_id: str) -> list[Task]:
    """Returns the tasks directly under one in the tree, without building all of the tree."""
    gated = (t for t in board.dependents(task_id) if t.id not in board.containers)
    return [*board.children(task_id), *(t for t in gated if shown_under(board, t) == task_id)]


def _known_scores(_board: Board) -> dict[str, tuple[int, int]]:
    return {}


def score(board: Board, task: Task) -> tuple[int, int]:
    """Returns how many of the tasks under this one are closed, at any depth, and their number."""
    scores = board.remembered(_known_scores)
    below: dict[str, list[Task]] = {}
    stack = [task.id]
    while stack:
        key = stack.pop()
        if key not in scores:
            # Each task has one parent, so only the first can be met again, in a damaged file.
            below[key] = [child for child in shown_below(board, key) if child.id != task.id]
            stack += [child.id for child in below[key]]
    for key in reversed(below):  # Each comes after all that is under it.
        closed = sum(scores[child.id][0] + child.closed for child in below[key])
        scores[key] = closed, sum(scores[child.id][1] + 1 for child in below[key])
    return scores[task.id]


def check_depth(depth: int) -> None:
    if depth > _DEEPEST_TREE:
        reason = f"The tree is over {_DEEPEST_TREE} levels deep, or loops."
        raise over_limit(reason, "See `oa doctor`.", "tree_depth", _DEEPEST_TREE, depth)


@lru_cache(maxsize=1)
def outline(board: Board) -> Outline:
    parents: dict[str, str] = {}
    for task in board.tasks.values():
        if parent := shown_under(board, task):
            parents[task.id] = parent
    _cut_loops(parents)
    tops: list[Task] = []
    below = defaultdict[str, list[Task]](list)
    for task in sorted(board.tasks.values(), key=lambda task: (task.closed, order(task))):
        if task.id in parents:
            below[parents[task.id]].append(task)
        else:
            tops.append(task)
    return Outline(board, tops, dict(below))


def _cut_loops(parents: dict[str, str]) -> None:
    """Lifts one task of each loop to the top, or none of its tasks would be shown."""
    reached_from: dict[str, str] = {}
    for first in list(parents):
        key = first
        while key in parents and key not in reached_from:
            reached_from[key] = first
            key = parents[key]
        if reached_from.get(key) == first:
            del parents[key]
