"""Starts and finishes work in a hierarchy of tasks."""

from collections.abc import Sequence

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.queries import hierarchy
from oa_tui.core.tasks.rules import claims, ready
from oa_tui.core.tasks.task import Task


def start_towards(draft: Draft, task_id: str) -> Task:
    """Starts a task, or else the work that is in its way."""
    board, task = draft.board, draft.task(task_id)
    if target := hierarchy.work_towards(board, draft.actor, task):
        return tasks.start(draft, target.id)
    if wait := ready.held_back(board, task):
        raise claims.not_ready(board, task, wait)
    raise OaError(
        "dependency_unmet",
        f"Everything in {task.label} is waiting, or is someone else's.",
        "Take other work for now.",
        task_id=task_id,
        check="nothing_startable",
    )


def finish(
    draft: Draft,
    task_id: str,
    result: str | None = None,
    learnings: Sequence[str] = (),
    commits: Sequence[str] = (),
) -> Task:
    """Closes a task, and each container above it that this leaves with nothing to do."""
    tasks.close(draft, task_id, result, commits)
    learn(draft, task_id, learnings)
    if draft.task(task_id).in_review:
        return draft.task(task_id)
    board, closed = draft.board, task_id
    for container in board.ancestors(task_id):
        unfinished = [
            child for child in board.unfinished_children(container.id) if child.id != closed
        ]
        if unfinished or not ready.is_ready(board, container):
            break
        closed = tasks.close(draft, container.id).id
    return draft.task(task_id)


def learn(draft: Draft, task_id: str, texts: Sequence[str]) -> None:
    """Adds learnings to a task, and to its container, from which later tasks inherit them."""
    _add_learnings(draft, task_id, texts, None)
    if above := draft.board.ancestors(task_id):
        _add_learnings(draft, above[0].id, texts, task_id)


def _add_learnings(draft: Draft, task_id: str, texts: Sequence[str], source: str | None) -> None:
    """Adds to a task the learnings that it does not yet have from this source."""
    known = {(old.content, old.source_task_id) for old in draft.task(task_id).learnings or ()}
    distinct = dict.fromkeys(text.strip() for text in texts)
    fresh = [text for text in distinct if text and (text, source) not in known]
    if not fresh:
        return
    from ulid import ULID

    about = {"sourceTaskId": source, "createdAt": clock.iso(draft.now)}
    added = [{"id": f"lrn_{ULID()}", "taskId": task_id, "content": t} | about for t in fresh]
    draft.set(task_id, {"learnings": [*tasks.stored_list(draft, task_id, "learnings"), *added]})
