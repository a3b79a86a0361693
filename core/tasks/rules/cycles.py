"""Finds cycles of tasks that wait on each other, and refuses a change that makes one.

Each task has a start and a finish. A start waits on its blockers' finish and its container's
start. A finish waits on its own start and its children's finish. Nothing here recurses, as a
chain can be as long as the board.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import groupby

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.tasks.board import Board, BoardTransition, Derived

Node = tuple[str, bool]
"""A task's id, and whether this is its finish."""


def _waits_on(board: Board, node: Node) -> Iterator[Node]:
    task_id, finish = node
    if finish:
        yield task_id, False
        yield from ((child.id, True) for child in board.children(task_id))
    elif task := board.tasks.get(task_id):
        yield from ((blocker, True) for blocker in board.blockers(task) if blocker in board.tasks)
        if container := board.containers.get(task_id):
            yield container, False


def _path(board: Board, source: Node, goal: Node, component: dict[Node, Node]) -> list[Node] | None:
    """Finds the shortest way between two nodes of one component, which it never has to leave."""
    came_from: dict[Node, Node | None] = {source: None}
    queue = deque([source])
    while queue and goal not in came_from:
        node = queue.popleft()
        for following in _waits_on(board, node):
            if following not in came_from and component[following] == component[goal]:
                came_from[following] = node
                queue.append(following)
    if goal not in came_from:
        return None
    path = [goal]
    while previous := came_from[path[-1]]:
        path.append(previous)
    return path[::-1]


def _task_ids(loop: list[Node]) -> list[str]:
    path = [task_id for task_id, _ in groupby(node[0] for node in loop)]
    return path if len(path) > 1 else path * 2


def _edges_at(board: Board, task_id: str) -> set[tuple[Node, Node]]:
    """Returns the waits that a task's own fields, or its mere existence, bring about."""
    if task_id not in board.tasks:
        return set()
    start, finish = (task_id, False), (task_id, True)
    edges = {(node, to) for node in (start, finish) for to in _waits_on(board, node)}
    if container := board.containers.get(task_id):
        edges.add(((container, True), finish))
    edges.update(((child.id, False), start) for child in board.children(task_id))
    return edges


def check(before: Board, after: Board, changed: Iterable[str]) -> None:
    """Refuses a change whose new waits lie on a loop. Loops that were there before may stay."""
    new = _new_edges(before, after, changed)
    component = _components(after, (target for _, target, _ in new))
    for source, target, task_id in new:
        if component.get(source) == component[target]:
            if path := _path(after, target, source, component):
                raise _refusal(task_id, _task_ids([source, *path]))


def _new_edges(before: Board, after: Board, changed: Iterable[str]) -> list[tuple[Node, Node, str]]:
    """Returns each wait that a change adds, and the task that brings it."""
    return sorted(
        (source, target, task_id)
        for task_id in changed
        if _links(before, task_id) != _links(after, task_id)
        for source, target in _edges_at(after, task_id) - _edges_at(before, task_id)
    )


def _links(board: Board, task_id: str) -> object:
    task = board.tasks.get(task_id)
    return task and (task.deps, task.parent_id)


def find_all(board: Board) -> list[list[str]]:
    """Returns one loop from each strongly connected component that holds unfinished work."""
    component = _components(board, _finishes(board.derive(ON_A_LOOP)))
    loops: dict[Node, list[str]] = {}
    for node, knot in component.items():
        if knot not in loops and not board.is_closed(node[0]):
            for target in _waits_on(board, node):
                if component[target] == knot:
                    loops[knot] = _task_ids([node, *(_path(board, target, node, component) or [])])
                    break
    return list({frozenset(loop): loop for loop in loops.values()}.values())


def _finishes(task_ids: Iterable[str]) -> list[Node]:
    return [(task_id, True) for task_id in task_ids]


def _on_loops_from(board: Board, roots: Iterable[Node]) -> list[str]:
    """Returns the ids of the tasks on every loop that is within reach of some nodes."""
    component = _components(board, roots)
    sizes = Counter(component.values())
    looping = {task_id for (task_id, _), knot in component.items() if sizes[knot] > 1}
    looping.update(key for key, _ in component if board.containers.get(key) == key)
    return sorted(looping)


def _build_loops(board: Board) -> list[str]:
    """Every loop has a task on it that is in a container, or that another links to."""
    return _on_loops_from(board, _finishes({*board.containers, *board.links}))


def _patch_loops(looping: list[str], step: BoardTransition) -> list[str]:
    """A loop was either there before, or has one of the new waits on it."""
    targets = [target for _, target, _ in _new_edges(*step)]
    return _on_loops_from(step.new, [*_finishes(looping), *targets])


ON_A_LOOP = Derived(_build_loops, _patch_loops)
"""The ids of the tasks that lie on any loop, closed or not. Most boards have none."""


def _components(board: Board, roots: Iterable[Node]) -> dict[Node, Node]:
    """Maps each node within reach to a representative of its strongly connected component."""
    component: dict[Node, Node] = {}
    position: dict[Node, int] = {}
    stack: list[Node] = []
    boundaries: list[int] = []
    walk: list[tuple[Node | None, Iterator[Node]]] = [(None, iter(roots))]
    while walk:
        node, edges = walk[-1]
        for target in edges:
            if target not in position:
                position[target] = len(stack)
                boundaries.append(len(stack))
                stack.append(target)
                walk.append((target, _waits_on(board, target)))
                break
            if target not in component:
                while position[target] < boundaries[-1]:
                    boundaries.pop()
        else:
            walk.pop()
            if node is not None and boundaries[-1] == position[node]:
                first = boundaries.pop()
                component.update(dict.fromkeys(stack[first:], node))
                del stack[first:]
    return component


def show(path: list[str]) -> str:
    return " → ".join(path if len(path) <= 12 else [*path[:6], "…", *path[-5:]])


def _refusal(task_id: str, path: list[str]) -> OaError:
    return invalid(
        f"That would make a cycle, in which nothing can finish: {show(path)}.",
        "Remove another link on that path first.",
        task_id=task_id,
        check="no_cycles",
        path=path,
    )
