"""Holds one immutable state of the board, with what rules and views derive from it.

What is derived names tasks by id. So it can be kept in the index, and a board that comes from
there parses only the tasks that someone asks for.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import filterfalse
from typing import Any, Generic, NamedTuple, TypeVar

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import fold, some
from oa_tui.core.tasks import tasklinks
from oa_tui.core.tasks.task import BLOCKING, Task
from oa_tui.core.tasks.tasksets import Edited, LazyTasks, TaskList

T = TypeVar("T")

WORTH_PATCHING = 500
"""A change to more tasks than this has everything derived afresh."""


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


class BoardTransition(NamedTuple):
    """A board before and after a change, from which a derived value is patched."""

    old: "Board"
    new: "Board"
    changed: Collection[str]
    """The ids of all the tasks that differ, and perhaps of others."""

    def tasks_before(self) -> list[Task]:
        return [self.old.tasks[key] for key in self.changed if key in self.old.tasks]

    def tasks_after(self) -> list[Task]:
        return [self.new.tasks[key] for key in self.changed if key in self.new.tasks]


class Derived(Generic[T]):
    """Says how to work something out from a whole board, and how to follow a small change.

    The value is plain JSON data, and no one alters it. `patch` may give up by returning None.
    """

    def __init__(
        self, build: "Callable[[Board], T]", patch: Callable[[T, BoardTransition], T | None]
    ) -> None:
        self.build, self.patch = build, patch


class Board:
    """All of a project's tasks at one moment. It is immutable, and caches what it derives."""

    def __init__(
        self,
        tasks: Mapping[str, Task],
        archived: frozenset[str] = frozenset(),
        kept: Mapping[Derived[Any], Callable[[], Any]] | None = None,
    ) -> None:
        """`kept` has a way to load each value that was derived from these tasks before."""
        self.tasks = tasks
        self.archived = archived
        self._kept = kept or {}
        self._derived: dict[Derived[Any], Any] = {}
        self._origin: tuple[Board, Collection[str]] | None = None
        self._answers: dict[Callable[[Board], Any], Any] = {}
        self._inherited: dict[Callable[[Board, Task], Any], dict[str, Any]] = {}
        self._texts: dict[str, str] = {}
        self._children: dict[str, list[Task]] = {}

    def with_changes(self, tasks: Mapping[str, Task], changed: Collection[str]) -> "Board":
        """Returns the next board, with every derived value patched. It lets this one be freed."""
        board = self._followed_by(tasks, changed)
        if board._origin:
            for what in [*self._kept, *self._derived]:
                board._recall(what)
            board._origin, board._texts = None, self._texts.copy()
            for task_id in changed:
                board._texts.pop(task_id, None)
        return board

    def with_edits(self, edits: Mapping[str, Task | None]) -> "Board":
        """Returns a short-lived board with edits, which patches derived values only if asked."""
        return self._followed_by(Edited(self.tasks, edits), edits)

    def _followed_by(self, tasks: Mapping[str, Task], changed: Collection[str]) -> "Board":
        board = Board(tasks, self.archived)
        if len(changed) <= WORTH_PATCHING:
            board._origin = self, changed
        return board

    def derive(self, what: Derived[T]) -> T:
        """Returns a derived value: cached, loaded or patched if possible, and otherwise built."""
        value = self._recall(what)
        if value is None:
            value = self._derived[what] = what.build(self)
        return value

    def _recall(self, what: Derived[T]) -> T | None:
        """Returns a derived value, unless that would take a pass over every task."""
        value: T | None = self._derived.get(what)
        if value is None and what in self._kept:
            value = self._kept[what]()
        elif value is None and self._origin:
            old, changed = self._origin
            if (earlier := old._recall(what)) is not None:
                value = what.patch(earlier, BoardTransition(old, self, changed))
        if value is not None:
            self._derived[what] = value
        return value

    def remembered(self, ask: "Callable[[Board], T]") -> T:
        """Returns a function's answer for this board, asking once. It must not hold the board."""
        if ask not in self._answers:
            self._answers[ask] = ask(self)
        answer: T = self._answers[ask]
        return answer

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

    def text_of(self, task_id: str) -> str:
        """Returns all that a search looks through in one of this board's tasks, folded."""
        text = self._texts.get(task_id)
        if text is None:
            tasks = self.tasks
            task = tasks.glance_at(task_id) if isinstance(tasks, LazyTasks) else tasks[task_id]
            text = self._texts[task_id] = fold("\n".join(searched_parts(task)))
        return text

    @property
    def unfinished(self) -> TaskList:
        """Every task that is not closed, in the order of work."""
        return TaskList(self.derive(_UNFINISHED), self.tasks)

    @property
    def in_progress(self) -> TaskList:
        return TaskList(self.derive(_IN_PROGRESS), self.tasks)

    @property
    def in_review(self) -> TaskList:
        return TaskList(self.derive(_IN_REVIEW), self.tasks)

    @property
    def held(self) -> list[Task]:
        """The tasks that have a holder: those in progress, and then those in review."""
        return [*self.in_progress, *self.in_review]

    @property
    def blocked_in_a_session(self) -> TaskList:
        """The tasks that are marked blocked, and still name the session that held them."""
        return TaskList(self.derive(_BLOCKED_IN_A_SESSION), self.tasks)

    @property
    def handed_back(self) -> TaskList:
        """The open tasks that an agent has left unfinished, and that wait for a person's word."""
        return TaskList(self.derive(_HANDED_BACK), self.tasks)

    @property
    def put_off(self) -> TaskList:
        """The tasks that wait for a time, the soonest first."""
        return TaskList(self.derive(_PUT_OFF), self.tasks)

    @property
    def closed(self) -> TaskList:
        """Every closed task, the most recently finished first."""
        return TaskList(self.derive(_CLOSED), self.tasks)

    @cached_property
    def containers(self) -> dict[str, str]:
        """Maps each contained task to its `parentId`, else to the task that its dotted id names."""
        named = self.derive(_NAMED_PARENTS)
        missing = {parent for parent in set(named.values()) if parent not in self.tasks}
        if not missing:
            return named
        return {key: parent for key, parent in named.items() if parent not in missing}

    @cached_property
    def _child_ids(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for child, parent in self.containers.items():
            children[parent].append(child)
        return dict(children)

    def children(self, task_id: str) -> list[Task]:
        """Returns the tasks that are directly inside one, in the order of work."""
        if task_id not in self._child_ids:
            return []
        if task_id not in self._children:
            inside = (self.tasks[key] for key in self._child_ids[task_id])
            self._children[task_id] = sorted(inside, key=order)
        return self._children[task_id]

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
    def _nestings(self) -> dict[str, tasklinks.Nesting]:
        return tasklinks.nestings(self.containers)

    def depth(self, task_id: str) -> int:
        """Counts the containers above a task."""
        return self._nestings[task_id].depth if task_id in self._nestings else 0

    def top(self, task_id: str) -> Task | None:
        """Returns the outermost container above a task, if it has one."""
        return self.tasks[self._nestings[task_id].top] if self.depth(task_id) else None

    def contains_itself(self, task_id: str) -> bool:
        """Tells whether the containers above a task lead back to it, as in a damaged file."""
        return task_id in self._nestings and self._nestings[task_id].in_loop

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
        tops = [self.task(task_id) for task_id in task_ids]
        return tasklinks.depth_first(tops, lambda task: self.children(task.id))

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
    def links(self) -> dict[str, list[str]]:
        """Maps each id that may have dependents to the tasks with a blocking kind of link to it."""
        return self.derive(_LINKS)

    def dependents(self, task_id: str) -> list[Task]:
        """Returns the tasks that this one blocks, in the order of work."""
        linked = map(self.tasks.__getitem__, self.links.get(task_id, ()))
        found = [
            t for t in linked if self.containers.get(t.id) != task_id or task_id in self.blockers(t)
        ]
        return sorted(found, key=order) if len(found) > 1 else found

    def names(self, task_ids: Iterable[str]) -> str:
        """Returns a short list of tasks for a message."""
        return some(
            [self.tasks[i].label if i in self.tasks else f"{i} (missing)" for i in task_ids]
        )


def _sorted_ids(belongs: Callable[[Task], bool], key: Callable[[Task], Any]) -> Derived[list[str]]:
    """Derives the ids of the tasks of one kind, in order."""

    def build(board: Board) -> list[str]:
        return [task.id for task in sorted(filter(belongs, board.tasks.values()), key=key)]

    def patch(members: list[str], step: BoardTransition) -> list[str]:
        leaving = list(filter(belongs, step.tasks_before()))
        coming = list(filter(belongs, step.tasks_after()))
        members = members.copy() if leaving or coming else members
        for task in leaving:
            del members[bisect_left(members, key(task), key=lambda id: key(step.old.tasks[id]))]
        for task in coming:
            insort(members, task.id, key=lambda id: key(step.new.tasks[id]))
        return members

    return Derived(build, patch)


_UNFINISHED = _sorted_ids(lambda task: task.status != "closed", order)
_IN_PROGRESS = _sorted_ids(lambda task: task.status == "in_progress", order)
_IN_REVIEW = _sorted_ids(lambda task: task.in_review, order)
_BLOCKED_IN_A_SESSION = _sorted_ids(
    lambda task: task.status == "blocked" and bool(task.session), order
)
_HANDED_BACK = _sorted_ids(lambda task: task.handed_back_by is not None, order)
_PUT_OFF = _sorted_ids(
    lambda task: task.put_off_until is not None,
    lambda task: (clock.seconds(task.put_off_until), task.id),
)
_CLOSED = _sorted_ids(lambda task: task.status == "closed", recency)
_NAMED_PARENTS: Derived[dict[str, str]] = Derived(
    lambda board: tasklinks.named_parents(board.tasks.values()),
    lambda named, step: tasklinks.patched_parents(named, step.tasks_before(), step.tasks_after()),
)
_LINKS: Derived[dict[str, list[str]]] = Derived(
    lambda board: tasklinks.blocking_links(board.tasks.values()),
    lambda links, step: tasklinks.patched_links(links, step.tasks_before(), step.tasks_after()),
)

DERIVED: tuple[Derived[Any], ...] = (
    *(_UNFINISHED, _IN_PROGRESS, _IN_REVIEW, _BLOCKED_IN_A_SESSION, _PUT_OFF, _CLOSED),
    *(_HANDED_BACK, _NAMED_PARENTS, _LINKS),
)
"""All that a board derives by itself."""


def no_such_task(task_id: str, *, archived: bool = False) -> OaError:
    if archived:
        remedy = "Archived tasks are in tasks-archive.jsonl and cannot be changed."
        return OaError("not_found", f"{task_id} is archived.", remedy, task_id=task_id)
    remedy = "`oa list` and `oa search` show the ids."
    return OaError("not_found", f"There is no task {task_id!r}.", remedy, task_id=task_id)
