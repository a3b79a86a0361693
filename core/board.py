"""One immutable state of the board, with the indexes that rules and views share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from oa_tui.core import clock, ids
from oa_tui.core.errors import OaError
from oa_tui.core.models.task import BLOCKING, Task
from oa_tui.core.text import some


def order(task: Task) -> tuple[int, float, str]:
    """The order of work: priority, then age, then id."""
    return task.priority, clock.seconds(task.created_at), task.id


class Board:
    def __init__(self, tasks: Mapping[str, Task], archived: frozenset[str] = frozenset()) -> None:
        self.tasks = tasks
        self.archived = archived

    def __contains__(self, task_id: object) -> bool:
        """Whether an id is taken, here or in the archive."""
        return task_id in self.tasks or task_id in self.archived

    def task(self, task_id: str) -> Task:
        if task := self.tasks.get(task_id):
            return task
        raise no_such_task(task_id, archived=task_id in self.archived)

    def resolve(self, text: str) -> str:
        """The id that `text` is, or is a unique part of."""
        if text in self.tasks or text in self.archived or not text:
            return self.task(text).id
        matches = [task_id for task_id in self.tasks if text.lower() in task_id.lower()]
        # Every part of an id is also a part of its children's, so they do not count against it.
        found = set(matches)
        matches = [match for match in matches if ids.get_parent_id(match) not in found]
        if len(matches) > 1:
            raise OaError(
                "validation_failed",
                f"{text} could mean {some(matches, 5)}.",
                "Give more of the id.",
                check="ambiguous_id",
            )
        return self.task(matches[0] if matches else text).id

    def is_closed(self, task_id: str) -> bool:
        task = self.tasks.get(task_id)
        return task.closed if task else task_id in self.archived

    @cached_property
    def unfinished(self) -> list[Task]:
        """Every task that is not closed, in the order of work."""
        return sorted((task for task in self.tasks.values() if task.status != "closed"), key=order)

    @cached_property
    def in_progress(self) -> list[Task]:
        return sorted((t for t in self.tasks.values() if t.status == "in_progress"), key=order)

    @cached_property
    def containers(self) -> dict[str, str]:
        """Each contained task's container: its `parentId`, else the task its dotted id names."""
        found = {}
        for task_id, task in self.tasks.items():
            parent = task.parent_id
            if parent is None and "." in task_id:
                parent = ids.get_parent_id(task_id)
            if parent and parent in self.tasks:
                found[task_id] = parent
        return found

    @cached_property
    def _children(self) -> dict[str, list[Task]]:
        children = defaultdict(list)
        for child, parent in self.containers.items():
            children[parent].append(self.tasks[child])
        return {parent: sorted(tasks, key=order) for parent, tasks in children.items()}

    def children(self, task_id: str) -> list[Task]:
        return self._children.get(task_id, [])

    def unfinished_children(self, task_id: str) -> list[Task]:
        return [child for child in self.children(task_id) if not child.closed]

    def ancestors(self, task_id: str) -> list[Task]:
        """The containers above a task, nearest first. A loop in the file ends the list."""
        chain = {task_id: None}
        while (task_id := self.containers.get(task_id, "")) and task_id not in chain:
            chain[task_id] = None
        return [self.tasks[above] for above in list(chain)[1:]]

    def subtree(self, task_id: str) -> Iterator[Task]:
        """A task and all that it contains, each container before its children."""
        seen: set[str] = set()
        stack = [self.task(task_id)]
        while stack:
            task = stack.pop()
            if task.id not in seen:
                seen.add(task.id)
                yield task
                stack += reversed(self.children(task.id))

    def blockers(self, task: Task) -> list[str]:
        """Its blocking dependencies, met or not. Containment wins over a gate on one parent."""
        container = self.containers.get(task.id)
        return list(
            dict.fromkeys(
                dep.id
                for dep in task.deps
                if dep.type in BLOCKING and (dep.id != container or dep.type == "blocks")
            )
        )

    def open_blockers(self, task: Task) -> list[str]:
        if not task.deps:
            return []
        return [blocker for blocker in self.blockers(task) if not self.is_closed(blocker)]

    @cached_property
    def _dependents(self) -> dict[str, list[Task]]:
        dependents = defaultdict(list)
        for task in self.tasks.values():
            if task.deps:
                for blocker in self.blockers(task):
                    dependents[blocker].append(task)
        return dependents

    def dependents(self, task_id: str) -> list[Task]:
        """The tasks that have this one as a blocking dependency."""
        return self._dependents.get(task_id, [])

    def names(self, task_ids: Iterable[str]) -> str:
        """Tasks as a message names them."""
        return some(
            [self.tasks[i].label if i in self.tasks else f"{i} (missing)" for i in task_ids]
        )


def no_such_task(task_id: str, *, archived: bool = False) -> OaError:
    if archived:
        remedy = "Archived tasks are in tasks-archive.jsonl and cannot be changed."
        return OaError("not_found", f"{task_id} is archived.", remedy, task_id=task_id)
    remedy = "`oa list` and `oa search` show the ids."
    return OaError("not_found", f"There is no task {task_id!r}.", remedy, task_id=task_id)
