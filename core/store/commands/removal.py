"""Takes tasks off the board: deletes them, or moves old ones to the archive."""

from collections.abc import Sequence
from datetime import timedelta

from oa_tui.core.base import clock
from oa_tui.core.base.errors import conflict, invalid
from oa_tui.core.base.files import bytelines, jsontext
from oa_tui.core.storage import taskline
from oa_tui.core.store import person
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.task import Task


def delete(draft: Draft, *task_ids: str, cascade: bool = False) -> list[Task]:
    """Deletes tasks, and the links to them, which would otherwise block for ever."""
    board, named = draft.board, set(task_ids)
    doomed = {task.id: task for task in board.subtree(*task_ids)}
    if not cascade and (inside := [key for key in doomed if key not in named]):
        task_id = board.containers[inside[0]]
        contents = [task.id for task in board.subtree(task_id) if task.id not in named]
        raise invalid(
            f"{doomed[task_id].label} contains {board.names(contents)}.",
            "Delete them with it by adding --cascade, or move them to another parent.",
            task_id=task_id,
            check="has_children",
        )
    if any(tasks.has_unmerged_work(draft, task) for task in doomed.values()):
        person.require(draft.reader, draft.actor, "delete a task whose work is not merged")
    for task in board.tasks.values():
        if task.deps and task.id not in doomed:
            for gone in {dep.id for dep in task.deps} & doomed.keys():
                tasks.remove_dependency(draft, task.id, gone)
    for gone in doomed:
        draft.delete(gone)
        if doomed[gone].bookmark and (folder := draft.project.worktree_for(gone)).is_dir():
            draft.warnings.append(f"The work on {gone} is kept, in {folder}.")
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
    _move_to_archive(draft, [task.id for task in moving])
    return moving


def archive_these(draft: Draft, task_ids: Sequence[str]) -> list[Task]:
    """Archives some closed tasks, with all that they contain."""
    board = draft.board
    moving = {task.id: task for task in board.subtree(*task_ids)}
    colliding = {task.id for task in draft.reader.archive_collisions(draft.live)}
    for task in moving.values():
        container = board.containers.get(task.id)
        if not task.closed:
            reason, remedy = f"{task.label} is not closed.", "Close it first, or delete it."
        elif container and container not in moving:
            reason = f"{task.label} is part of {board.names([container])}, and they move together."
            remedy = f"Archive {container} once it is closed."
        elif task.id in colliding:
            reason = f"{task.id} also names another task, in the archive."
            remedy = "Run `oa doctor --fix` to give this one a new id."
        else:
            continue
        raise invalid(reason, remedy, task_id=task.id, check="cannot_archive")
    _move_to_archive(draft, list(moving))
    return list(moving.values())


def _move_to_archive(draft: Draft, task_ids: Sequence[str]) -> None:
    if task_ids:
        draft.add_to_archive([draft.line(task_id).strip() for task_id in task_ids])
        draft.tags["archived"] = True
    for task_id in task_ids:
        draft.remove(task_id)


def take_from_archive(draft: Draft, task_ids: Sequence[str]) -> None:
    """Puts archived tasks back on the board, each with the line that the archive has."""
    wanted, kept, found = set(task_ids), [], {}
    for line in bytelines.lines(draft.archive() or b""):
        task = taskline.parse_line(line)
        if isinstance(task, Task) and task.id in wanted:
            found[task.id] = line.removeprefix(jsontext.BOM).strip()
        else:
            kept.append(line)
    for task_id in task_ids:
        if task_id not in found or task_id in draft.board.tasks:
            raise conflict(
                f"{task_id} has left the archive since.",
                "Skip this step to reach earlier ones.",
                task_id=task_id,
                check="changed_since",
            )
    for task_id in task_ids:
        task = draft.put_again(found[task_id])
        # A new `updatedAt` tells this from the archived copy, should git bring that back.
        draft.set(task_id, {"title": task.title}, force=True)
    draft.replace_archive(b"\n".join(kept))
    draft.tags["archived"] = True
