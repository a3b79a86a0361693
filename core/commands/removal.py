"""Takes tasks off the board: deletes them, or moves old ones to the archive."""

from datetime import timedelta

from oa_tui.core import clock
from oa_tui.core.commands import tasks
from oa_tui.core.draft import Draft
from oa_tui.core.errors import invalid
from oa_tui.core.models.task import Task


def delete(draft: Draft, task_id: str, *, cascade: bool = False) -> list[Task]:
    """Deletes a task, and the links to it, which would otherwise block for ever."""
    board = draft.board
    doomed = {task.id: task for task in board.subtree(task_id)}
    if len(doomed) > 1 and not cascade:
        raise invalid(
            f"{doomed[task_id].label} contains {board.names(list(doomed)[1:])}.",
            "Delete them with it by adding --cascade, or move them to another parent.",
            task_id=task_id,
            check="has_children",
        )
    for task in board.tasks.values():
        if task.id not in doomed:
            for gone in {dep.id for dep in task.deps} & doomed.keys():
                tasks.remove_dependency(draft, task.id, gone)
    for gone in doomed:
        draft.remove(gone)
    return list(doomed.values())


def archive(draft: Draft, days: float) -> list[Task]:
    """Archives the tasks closed at least `days` ago. A hierarchy moves whole, or not at all."""
    board, cutoff = draft.board, (draft.now - timedelta(days=days)).timestamp()
    colliding = {task.id for task in draft.reader.archive_collisions(draft.live)}
    old = {
        task.id: task
        for task in board.tasks.values()
        if task.closed
        and clock.seconds(task.finished_at) <= cutoff
        and not draft.file.collided(task.id)
        and task.id not in colliding
    }
    moving: list[Task] = []
    for root in (key for key in old if key not in board.containers):
        if all(task.id in old for task in board.subtree(root)):
            moving += board.subtree(root)
    if moving:
        draft.add_to_archive([draft.line(task.id).strip() for task in moving])
        draft.tags["archived"] = True
    for task in moving:
        draft.remove(task.id)
    return moving
