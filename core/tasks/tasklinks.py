"""Gathers which task names which, as its parent or its blocker, and follows a change to that."""

from collections import defaultdict
from collections.abc import Iterable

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
