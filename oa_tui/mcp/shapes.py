"""Translates tasks to the shapes that MCP scripts see, and checks the scripts' arguments."""

from typing import Annotated, Literal

from pydantic import Field, StrictInt

from oa_tui.core.base.model import ClosedModel, Json, reading
from oa_tui.core.sessions import items
from oa_tui.core.store.reader import Reader
from oa_tui.core.tasks import inputs
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.queries import hierarchy
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task

_Texts = Annotated[list[str], Field(fail_fast=True)]


class Changes(ClosedModel):
    description: str | None = None
    context: str | None = None
    priority: StrictInt | None = None
    parent_id: str | None = None
    labels: _Texts | None = None

    def stored(self) -> Json:
        """Returns the fields that were given, under the names that oa stores."""
        given = self.model_dump(by_alias=True, exclude_unset=True, exclude={"blocked_by"})
        names = {"description": "title", "context": "description"}
        return {names.get(key, key): value for key, value in given.items()}


class NewTask(Changes):
    description: str
    blocked_by: _Texts | None = None


class Completion(ClosedModel):
    result: str | None = None
    learnings: _Texts | None = None


class Listing(ClosedModel):
    parent_id: str | None = None
    ready: bool | None = None
    completed: bool | None = None
    in_review: bool | None = None
    depth: Literal[0, 1, 2] | None = None
    type: Literal["milestone", "task", "subtask"] | None = None


def plain(board: Board, task: Task) -> Json:
    stored = task.to_json()
    optional = {
        "blockedBy": board.blockers(task),
        "blocks": [other.id for other in board.dependents(task.id)],
        "bookmark": task.bookmark,
        "startCommit": task.start_commit,
        "assignee": task.assignee,
        "labels": list(task.labels),
    }
    return {
        "id": task.id,
        "parentId": board.containers.get(task.id),
        "description": task.title,
        "priority": task.priority,
        "status": task.status,
        "completed": task.closed,
        "inReview": task.in_review,
        "completedAt": stored["closedAt"] if task.closed else None,
        **{key: stored.get(key) for key in ("startedAt", "createdAt", "updatedAt")},
        "result": task.close_reason,
        "commitSha": task.commits[-1] if task.commits else None,
        "depth": board.depth(task.id),
        "effectivelyBlocked": not task.closed and not ready.is_ready(board, task),
    } | {key: value for key, value in optional.items() if value}


def learnings(task: Task | None) -> list[Json]:
    found = task.learnings or () if task else ()
    return [{"sourceTaskId": None} | learning.to_json() for learning in found]


def detailed(reader: Reader, board: Board, task: Task) -> Json:
    """Returns a task with all that one needs to work on it."""
    chain, checklist = hierarchy.inheritance(board, task), reader.steps_of(task)
    return plain(board, task) | {
        "steps": checklist,
        "remainingSteps": items.unfinished(checklist),
        "comments": [comment.to_json() for comment in task.comments],
        "context": {level: source.description for level, source in chain.items()},
        "learnings": {
            level: learnings(chain.get(level)) for level in ("own", "parent", "milestone")
        },
    }


def edits(reader: Reader, board: Board, task: Task, given: Json) -> Json:
    """Returns the stored fields that a script sets. It may send a whole task that it has edited."""
    if "id" in given and "title" in given:  # As the command line prints it.
        return inputs.check_fields(inputs.task_edits(task, given))
    shown = detailed(reader, board, task)
    context = given.get("context")
    if isinstance(context, dict) and "own" in context:
        if context | {"own": task.description} == shown["context"]:
            given = given | {"context": context["own"]}
    settable = [field.alias or name for name, field in Changes.model_fields.items()]
    edited = inputs.edited_fields(shown, given, settable)
    with reading("tasks.update: input"):
        return Changes.model_validate(edited).stored()


def tree(board: Board, task: Task, depth: int = 0) -> Json:
    hierarchy.check_depth(depth)
    children = [tree(board, child, depth + 1) for child in board.children(task.id)]
    return {"task": plain(board, task), "children": children}
