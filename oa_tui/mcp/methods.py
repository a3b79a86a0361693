"""Defines what a script can call. Each method only translates to core and back."""

import inspect
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, TypeAdapter

from oa_tui.core.base.errors import invalid
from oa_tui.core.base.model import Json, reading
from oa_tui.core.git.repo import Repo
from oa_tui.core.store.commands import milestones, removal, tasks, todos
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.queries import hierarchy, selection
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import branches
from oa_tui.core.workers import package
from oa_tui.core.workers.proposals import inbox, submitting, validation
from oa_tui.mcp import shapes
from oa_tui.mcp.shapes import Completion, Listing, NewTask


class Caller(NamedTuple):
    """Who runs a script and where, which every method is given first."""

    store: Store
    repo: Repo
    deadline: float

    @property
    def session(self) -> str:
        return self.store.actor.session or ""

    def id(self, text: str) -> str:
        """Returns the id of a task that is to be changed, or linked to."""
        return self.store.resolve(text, to_change=True)

    def shown(self, task: Task) -> Json:
        return shapes.plain(self.store.board(), task)

    def detailed(self, task: Task) -> Json:
        return shapes.detailed(self.store.reader, self.store.board(), task)


METHODS: dict[str, Callable[..., Any]] = {}


def method(name: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Registers a function as the method that scripts call by this name."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        METHODS[name] = function
        return function

    return register


def dispatch(caller: Caller, name: str, arguments: list[Any]) -> Any:
    """Checks each argument against its parameter's type, and calls the method."""
    parameters = _parameters(name)
    while arguments and arguments[-1] is None:
        arguments.pop()
    needed = sum(required for _, required, _ in parameters)
    if not needed <= len(arguments) <= len(parameters):
        names = ", ".join(key if required else f"{key}?" for key, required, _ in parameters)
        raise invalid(f"{name} takes ({names}).", "`return help()` describes it.", check="schema")
    checked = []
    for value, (key, _, adapter) in zip(arguments, parameters, strict=False):
        with reading(f"{name}: {key}"):
            checked.append(adapter.validate_python(value))
    return METHODS[name](caller, *checked)


@cache
def _parameters(name: str) -> list[tuple[str, bool, TypeAdapter[Any]]]:
    declared = list(inspect.signature(METHODS[name]).parameters.values())[1:]
    return [(p.name, p.default is p.empty, TypeAdapter(p.annotation)) for p in declared]


def description() -> str:
    """Returns the API's reference. Some clients cut it after 2,048 characters."""
    return Path(__file__).with_name("description.txt").read_text("utf-8")


@method("help")
def _help(caller: Caller) -> str:
    return description()


@method("tasks.list")
def _list(caller: Caller, filter: Listing | None = None) -> list[Json]:
    board, wanted = caller.store.board(), filter or Listing()
    if wanted.depth is not None and wanted.type is not None:
        raise invalid("depth and type are mutually exclusive.", "Give one of them.", check="schema")
    depth = ("milestone", "task", "subtask").index(wanted.type) if wanted.type else wanted.depth
    among: Iterable[Task]
    if wanted.parent_id:
        among = board.children(caller.store.resolve(wanted.parent_id))
    else:
        among = selection.everything(board)
    return [
        shapes.plain(board, task)
        for task in among
        if wanted.completed in (None, task.closed)
        and wanted.in_review in (None, task.in_review)
        and wanted.ready in (None, ready.is_ready(board, task))
        and depth in (None, min(2, board.depth(task.id)))
    ]


@method("tasks.get")
def _get(caller: Caller, id: str) -> Json:
    return caller.detailed(caller.store.board().task(caller.store.resolve(id)))


@method("tasks.create")
def _create(caller: Caller, input: NewTask) -> Json:
    fields = {"priority": 1} | {k: v for k, v in input.stored().items() if v is not None}
    fields["deps"] = [caller.id(blocker) for blocker in input.blocked_by or ()]
    return caller.shown(caller.store.apply(tasks.create, fields))


@method("tasks.update")
def _update(caller: Caller, id: str, input: Json) -> Json:
    def update(draft: Draft) -> Task:
        task = draft.task(draft.resolve(id))
        fields = shapes.edits(draft.reader, draft.before, task, input)
        if fields.get("parentId"):
            fields["parentId"] = draft.resolve(fields["parentId"])
        return tasks.update(draft, task.id, fields)

    return caller.shown(caller.store.apply(update))


@method("tasks.comment")
def _comment(caller: Caller, id: str, text: str) -> Json:
    return caller.shown(caller.store.apply(tasks.comment, caller.id(id), text))


@method("tasks.start")
def _start(caller: Caller, id: str) -> Json:
    def start() -> Task:
        return branches.start(caller.store, caller.repo, caller.id(id))

    return caller.shown(caller.store.retrying_after_sync(start))


@method("tasks.complete")
def _complete(caller: Caller, id: str, options: Completion | None = None) -> Json:
    given = options or Completion()
    task = branches.complete(
        caller.store, caller.repo, caller.id(id), given.result, given.learnings or ()
    )
    return caller.shown(task)


@method("tasks.claimNext")
def _claim_next(caller: Caller) -> Json | None:
    task = caller.store.apply(tasks.claim_next)
    return caller.detailed(task) if task else None


@method("tasks.close")
def _close(caller: Caller, id: str, options: Completion | None = None) -> Json:
    given = options or Completion()
    return caller.shown(
        caller.store.apply(milestones.finish, caller.id(id), given.result, given.learnings or ())
    )


@method("tasks.release")
def _release(caller: Caller, id: str) -> Json:
    return caller.shown(caller.store.apply(tasks.release, caller.id(id)))


@method("tasks.reopen")
def _reopen(caller: Caller, id: str) -> Json:
    return caller.shown(caller.store.apply(tasks.reopen, caller.id(id)))


@method("tasks.delete")
def _delete(caller: Caller, id: str) -> None:
    caller.store.apply(removal.delete, caller.id(id), cascade=True)


@method("tasks.block")
def _block(caller: Caller, task: str, blocker: str) -> None:
    caller.store.apply(tasks.add_dependency, caller.id(task), caller.id(blocker))


@method("tasks.unblock")
def _unblock(caller: Caller, task: str, blocker: str) -> None:
    named = {dep.id for dep in caller.store.board().task(caller.id(task)).deps}
    target = blocker if blocker in named else caller.id(blocker)
    caller.store.apply(tasks.remove_dependency, caller.id(task), target, blocking_only=True)


@method("tasks.nextReady")
def _next_ready(caller: Caller, milestone: str | None = None) -> Json | None:
    board = caller.store.board()
    root = caller.store.resolve(milestone) if milestone else None
    task = hierarchy.next_ready(board, caller.store.actor, root)
    return caller.detailed(task) if task else None


@method("tasks.tree")
def _tree(caller: Caller, root: str | None = None) -> Json | list[Json]:
    board = caller.store.board()
    if root:
        return shapes.tree(board, board.task(caller.store.resolve(root)))
    return [shapes.tree(board, task) for task in hierarchy.roots(board)]


@method("tasks.search")
def _search(caller: Caller, query: str) -> list[Json]:
    board = caller.store.board()
    return [shapes.plain(board, task) for task in selection.search(board, query)]


@method("tasks.progress")
def _progress(caller: Caller, root: str | None = None) -> dict[str, int]:
    board = caller.store.board()
    return hierarchy.progress(board, caller.store.resolve(root) if root else None)


@method("tasks.package")
def _package(caller: Caller, id: str) -> Json:
    return package.build(caller.store, caller.store.resolve(id))


@method("tasks.validate")
def _validate(caller: Caller, id: str, stage: str = "current") -> Json:
    return validation.run(caller.store, caller.store.resolve(id), stage)


@method("learnings.list")
def _learnings(caller: Caller, task: str) -> list[Json]:
    return shapes.learnings(caller.store.board().task(caller.store.resolve(task)))


@method("todos.read")
def _read_todos(caller: Caller) -> list[Json]:
    session = todos.read(caller.store.reader, caller.store.actor, caller.session)
    return [todo.to_json() for todo in session.todos] if session else []


@method("todos.write")
def _write_todos(
    caller: Caller, items: Annotated[list[Json], Field(fail_fast=True)] | Json
) -> list[Json]:
    given = items.get("todos") if isinstance(items, dict) else items
    return [todo.to_json() for todo in caller.store.apply(todos.write, caller.session, given).todos]


@method("proposals.propose")
def _propose(caller: Caller, input: Json) -> Json:
    return inbox.shown(caller.store, submitting.submit(caller.store, input))


@method("proposals.list")
def _proposals(caller: Caller) -> list[Json]:
    return [inbox.shown(caller.store, proposal) for proposal in inbox.listing(caller.store)]


@method("proposals.wait")
def _wait(caller: Caller, id: str, seconds: float = 25) -> Json:
    patience = min(caller.deadline - time.monotonic() - 1, seconds)
    return inbox.shown(caller.store, inbox.wait(caller.store, id, patience))
