"""Works out how a board's tasks are linked: their parents, their depth and their blockers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from oa_tui.core.base import ids
from oa_tui.core.tasks.task import BLOCKING, Task


def named_parents(tasks: Iterable[Task]) -> dict[str, str]:
    """Maps tasks to their `parentId`, else to what their dotted id names. It need not exist."""
    candidates = (task for task in tasks if task.parent_id or "." in task.id)
    named = {
        t.id: ids.get_parent_id(t.id) if t.parent_id is None else t.parent_id for t in candidates
    }
    return {key: parent for key, parent in named.items() if parent}


def patched_parents(named: dict[str, str], old: list[Task], new: list[Task]) -> dict[str, str]:
    """Returns `named_parents` once the new tasks have taken the place of the old."""
    before, after = named_parents(old), named_parents(new)
    if before == after:
        return named
    return {key: parent for key, parent in named.items() if key not in before} | after


def blocking_links(tasks: Iterable[Task]) -> dict[str, list[str]]:
    """Maps each id to the tasks that have a blocking kind of dependency on it."""
    links: dict[str, dict[str, None]] = defaultdict(dict)
    for task in tasks:
        for dep in task.deps:
            if dep.type in BLOCKING:
                links[dep.id][task.id] = None
    return {key: list(dependents) for key, dependents in links.items()}


def patched_links(
    links: dict[str, list[str]], old: list[Task], new: list[Task]
) -> dict[str, list[str]]:
    """Returns `blocking_links` once the new tasks have taken the place of the old."""
    before, after = blocking_links(old), blocking_links(new)
    if before == after:
        return links
    links, gone = links.copy(), {task.id for task in old}
    for key in before.keys() | after.keys():
        staying = [other for other in links.pop(key, ()) if other not in gone]
        if dependents := staying + after.get(key, []):
            links[key] = dependents
    return links


class Nesting(NamedTuple):
    """Says where a contained task stands among the containers."""

    depth: int
    top: str
    """The id of its outermost container."""
    in_loop: bool = False


def nestings(containers: Mapping[str, str]) -> dict[str, Nesting]:
    """Works out how deep each contained task lies, passing each link once."""
    found: dict[str, Nesting] = {}
    for key in containers:
        path: dict[str, None] = {}
        while key in containers and key not in found and key not in path:
            path[key] = None
            key = containers[key]
        climbed = list(path)
        if key in path:
            first = climbed.index(key)
            climbed, loop = climbed[:first], climbed[first:]
            for position, member in enumerate(loop):
                found[member] = Nesting(len(loop) - 1, loop[position - 1], in_loop=True)
        above = found.get(key, Nesting(0, key))
        for steps, member in enumerate(reversed(climbed), 1):
            found[member] = Nesting(above.depth + steps, above.top)
    return found


def depth_first(tops: Iterable[Task], below: Callable[[Task], Sequence[Task]]) -> Iterator[Task]:
    """Yields some tasks and all that is below them, once each. It takes `tops` one at a time."""
    seen: set[str] = set()
    for top in tops:
        stack = [top]
        while stack:
            task = stack.pop()
            if task.id not in seen:
                seen.add(task.id)
                yield task
                stack += reversed(below(task))
