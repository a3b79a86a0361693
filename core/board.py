"""Holds one immutable state of the board, with the indexes that rules and views share."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple, TypeVar

from oa_tui.core import clock, ids
from oa_tui.core.errors import OaError
from oa_tui.core.models.task import BLOCKING, Task
from oa_tui.core.text import fold, some

T = TypeVar("T")


def order(task: Task) -> tuple[int, float, str]:
    """Returns the sort key for the order of work: priority, then place, then id."""
    return task.priority, place(task), task.id


def place(task: Task) -> float:
    """Returns where a task stands within its priority: its rank, else when it was created."""
    rank = task.rank
    return clock.seconds(task.created_at) if rank is None else rank


def recency(task: Task) -> tuple[float, str]:
    """Returns a sort key that puts the most recently finished task first."""
    return -clock.seconds(task.finished_at), task.id


def searched_parts(task: Task) -> list[str]:
    """Returns a task's id, title and labels, and then each longer text that it has."""
    texts = (task.description, task.notes, task.close_reason, task.blocked_reason)
    said = [comment.text for comment in task.comments]
    return [task.id, task.title, *task.labels, *filter(None, texts), *said]


_SORTED: dict[str, tuple[Callable[[Task], bool], Callable[[Task], Any]]] = {
    "unfinished": (lambda task: task.status != "closed", order),
    "in_progress": (lambda task: task.status == "in_progress", order),
    "closed": (lambda task: task.status == "closed", recency),
}
_WORTH_PATCHING = 200


class _Place(NamedTuple):
    """Says where a contained task stands among the containers."""

    depth: int
    top: str
    """The last of its ancestors."""
    in_loop: bool = False


class Board:
    def __init__(self, tasks: Mapping[str, Task], archived: frozenset[str] = frozenset()) -> None:
        self.tasks = tasks
        self.archived = archived
        self._inherited: dict[Callable[[Board, Task], Any], dict[str, Any]] = {}
        self._texts: dict[str, str] = {}

    def with_changes(self, tasks: Mapping[str, Task], changed: Collection[str]) -> "Board":
        """Returns the next state. It patches the indexes that this one has built."""
        board, built = Board(tasks, self.archived), vars(self).copy()
        if len(changed) > _WORTH_PATCHING:
            return board
        board._texts = self._texts.copy()
        for task_id in changed:
            board._texts.pop(task_id, None)
        old = [self.tasks[key] for key in changed if key in self.tasks]
        new = [tasks[key] for key in changed if key in tasks]
        for name in built.keys() & _SORTED.keys():
            belongs, key = _SORTED[name]
            members = built[name].copy()
            vars(board)[name] = members
            for task in filter(belongs, old):
                del members[bisect_left(members, key(task), key=key)]
            for task in filter(belongs, new):
                insort(members, task, key=key)
        if "_named_parents" in built:
            named = {k: v for k, v in built["_named_parents"].items() if k not in changed}
            board._named_parents = named | _parents_named_by(new)
        if "_linked" in built:
            linked = built["_linked"].copy()
            board._linked = linked
            for task in old:
                for dep in task.deps:
                    linked[dep.id] = tuple(key for key in linked.get(dep.id, ()) if key != task.id)
            _link(linked, new)
        return board

    def __contains__(self, task_id: object) -> bool:
        """Tells whether an id is taken, here or in the archive."""
        return task_id in self.tasks or task_id in self.archived

    def task(self, task_id: str) -> Task:
        if task := self.tasks.get(task_id):
            return task
        raise no_such_task(task_id, archived=task_id in self.archived)

    def is_closed(self, task_id: str) -> bool:
        task = self.tasks.get(task_id)
        return task.status == "closed" if task else task_id in self.archived

    def text_of(self, task: Task) -> str:
        """Returns all that a search looks through in one of this board's tasks, folded."""
        text = self._texts.get(task.id)
        if text is None:
            text = self._texts[task.id] = fold("\n".join(searched_parts(task)))
        return text

    def _sorted(self, name: str) -> list[Task]:
        belongs, key = _SORTED[name]
        return sorted(filter(belongs, self.tasks.values()), key=key)

    @cached_property
    def unfinished(self) -> list[Task]:
        """Lists every task that is not closed, in the order of work."""
        return self._sorted("unfinished")

    @cached_property
    def in_progress(self) -> list[Task]:
        if "unfinished" in vars(self):
            return [task for task in self.unfinished if task.status == "in_progress"]
        return self._sorted("in_progress")

    @cached_property
    def in_review(self) -> list[Task]:
        return [task for task in self.unfinished if task.in_review]

    @property
    def held(self) -> list[Task]:
        """The tasks that have a holder: those in progress, and then those in review."""
        return [*self.in_progress, *self.in_review]

    @cached_property
    def closed(self) -> list[Task]:
        return self._sorted("closed")

    @cached_property
    def _named_parents(self) -> dict[str, str]:
        return _parents_named_by(self.tasks.values())

    @cached_property
    def containers(self) -> dict[str, str]:
        """Maps each contained task to its `parentId`, else to the task that its dotted id names."""
        return {key: parent for key, parent in self._named_parents.items() if parent in self.tasks}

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
        """Returns the containers above a task, nearest first. A loop in the file ends the list.

        This walks the whole chain. To ask about every task, use `depth`, `top` or `inherited`.
        """
        chain = {task_id: None}
        above = self.containers.get(task_id)
        while above and above not in chain:
            chain[above] = None
            above = self.containers.get(above)
        return [self.tasks[above] for above in list(chain)[1:]]

    @cached_property
    def _places(self) -> dict[str, _Place]:
        return _places_in(self.containers)

    def depth(self, task_id: str) -> int:
        """Counts the containers above a task."""
        return self._places[task_id].depth if task_id in self._places else 0

    def top(self, task_id: str) -> Task | None:
        """Returns the outermost container above a task, if it has one."""
        return self.tasks[self._places[task_id].top] if self.depth(task_id) else None

    def contains_itself(self, task_id: str) -> bool:
        """Tells whether the containers above a task lead back to it, as in a damaged file."""
        return task_id in self._places and self._places[task_id].in_loop

    def inherited(self, task_id: str, ask: Callable[["Board", Task], T | None]) -> T | None:
        """Returns the first answer that `ask` gives for a task's containers, nearest first.

        The board keeps the answers for each `ask`, so pass a named function and not a lambda.
        In a loop, the task is the last of its own containers.
        """
        known = self._inherited.setdefault(ask, {})
        passed: set[str] = set()
        answer: T | None = None
        key = self.containers.get(task_id)
        while key is not None and key not in passed and answer is None:
            if key in known:
                answer = known[key]
                break
            passed.add(key)
            answer = ask(self, self.tasks[key])
            key = self.containers.get(key)
        known.update(dict.fromkeys(passed, answer))
        return answer

    def subtree(self, *task_ids: str) -> Iterator[Task]:
        """Yields some tasks and all that they contain, once each, containers first."""
        seen: set[str] = set()
        stack = [self.task(task_id) for task_id in reversed(task_ids)]
        while stack:
            task = stack.pop()
            if task.id not in seen:
                seen.add(task.id)
                yield task
                stack += reversed(self.children(task.id))

    def blockers(self, task: Task) -> list[str]:
        """Returns the ids of a task's blocking dependencies, met or not.

        A parent-child link to the task's own container does not block it.
        """
        container, found = self.containers.get(task.id), {}
        for dep in task.deps:
            if dep.type == "blocks" or (dep.type in BLOCKING and dep.id != container):
                found[dep.id] = True
        return list(found)

    def open_blockers(self, task: Task) -> list[str]:
        return list(filterfalse(self.is_closed, self.blockers(task))) if task.deps else []

    @cached_property
    def _linked(self) -> dict[str, tuple[str, ...]]:
        """Maps each id to the tasks that have a blocking kind of dependency on it."""
        linked: dict[str, tuple[str, ...]] = {}
        _link(linked, [task for task in self.tasks.values() if task.deps])
        return linked

    def depended_on(self) -> Iterable[str]:
        """Returns every id that may have dependents."""
        return self._linked.keys()

    def dependents(self, task_id: str) -> list[Task]:
        """Returns the tasks that this one blocks, in the order of work."""
        linked = map(self.tasks.__getitem__, self._linked.get(task_id, ()))
        found = [
            t for t in linked if self.containers.get(t.id) != task_id or task_id in self.blockers(t)
        ]
        return sorted(found, key=order) if len(found) > 1 else found

    def names(self, task_ids: Iterable[str]) -> str:
        """Returns a short list of tasks for a message."""
        return some(
            [self.tasks[i].label if i in self.tasks else f"{i} (missing)" for i in task_ids]
        )


def _parents_named_by(tasks: Iterable[Task]) -> dict[str, str]:
    candidates = (task for task in tasks if task.parent_id or "." in task.id)
    named = {
        t.id: ids.get_parent_id(t.id) if t.parent_id is None else t.parent_id for t in candidates
    }
    return {key: parent for key, parent in named.items() if parent}


def _places_in(containers: Mapping[str, str]) -> dict[str, _Place]:
    """Works out the place of each contained task, passing each link once."""
    places: dict[str, _Place] = {}
    for key in containers:
        path: dict[str, None] = {}
        while key in containers and key not in places and key not in path:
            path[key] = None
            key = containers[key]
        climbed = list(path)
        if key in path:
            first = climbed.index(key)
            climbed, loop = climbed[:first], climbed[first:]
            for position, member in enumerate(loop):
                places[member] = _Place(len(loop) - 1, loop[position - 1], in_loop=True)
        above = places.get(key, _Place(0, key))
        for steps, member in enumerate(reversed(climbed), 1):
            places[member] = _Place(above.depth + steps, above.top)
    return places


def _link(linked: dict[str, tuple[str, ...]], tasks: Iterable[Task]) -> None:
    added: dict[str, dict[str, None]] = defaultdict(dict)
    for task in tasks:
        for dep in task.deps:
            if dep.type in BLOCKING:
                added[dep.id][task.id] = None
    for key, dependents in added.items():
        linked[key] = (*linked.get(key, ()), *dependents)


def no_such_task(task_id: str, *, archived: bool = False) -> OaError:
    if archived:
        remedy = "Archived tasks are in tasks-archive.jsonl and cannot be changed."
        return OaError("not_found", f"{task_id} is archived.", remedy, task_id=task_id)
    remedy = "`oa list` and `oa search` show the ids."
    return OaError("not_found", f"There is no task {task_id!r}.", remedy, task_id=task_id)
