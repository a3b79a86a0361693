"""Checks what we write in a task's fields, and where the task stands among its containers.

Values that others wrote stay until they are edited.
"""

from oa_tui.core.base import ids
from oa_tui.core.base.errors import invalid, one_of
from oa_tui.core.tasks.board import Board, no_such_task
from oa_tui.core.tasks.task import DEP_TYPES, MAX_TITLE, PRIORITIES, STATUSES, TYPES, Task


def check(board: Board, old: Task | None, new: Task) -> None:
    task_id = old.id if old else None
    for field, allowed in (("status", STATUSES), ("type", TYPES), ("priority", PRIORITIES)):
        if not old or getattr(old, field) != getattr(new, field):
            one_of(field, getattr(new, field), allowed, task_id)
    if not old or old.title != new.title:
        _check_title(new.title, task_id)
    known = {(dep.id, dep.type) for dep in old.deps} if old else set()
    for dep in new.deps:
        if (dep.id, dep.type) not in known:
            one_of("dependency type", dep.type, DEP_TYPES, task_id)
            if dep.id not in board:
                raise no_such_task(dep.id)
    old_parent = old.parent_id if old else None
    if new.parent_id and new.parent_id != old_parent:
        board.task(new.parent_id)  # Raises if it is missing or archived.


def _check_title(title: str, task_id: str | None) -> None:
    # Counted as JavaScript counts, since other tools check the same limit there.
    length = len(title.encode("utf-16-le", "surrogatepass")) // 2
    if not title.strip():
        reason = "A task needs a title."
    elif length > MAX_TITLE:
        reason = f"A title has 1 to {MAX_TITLE} characters, and this has {length:,}."
    else:
        return
    remedy = "Give a short title, and put the rest in the description."
    raise invalid(reason, remedy, task_id=task_id, check="schema", field="title")


def check_nesting(before: Board, after: Board, old: Task | None, new: Task) -> None:
    """Refuses to close a container before its children, or to nest tasks too deep."""
    if new.closed and not (old and old.closed):
        if pending := [child.id for child in after.unfinished_children(new.id)]:
            raise invalid(
                f"{new.label} has pending children: {after.names(pending)}.",
                "Close them first, or move them to another parent.",
                task_id=new.id,
                check="pending_children",
                blocked_by=pending,
            )
    container = after.containers.get(new.id)
    if container is None:
        return
    moved = container != before.containers.get(new.id)
    if not new.closed and after.is_closed(container) and (moved or (old and old.closed)):
        raise invalid(
            f"{after.names([container])} is closed, so it cannot hold unfinished {new.id}.",
            f"Reopen {container} first.",
            task_id=new.id,
            check="closed_container",
            blocked_by=[container],
        )
    if moved and any(len(after.ancestors(t.id)) > ids.MAX_DEPTH for t in after.subtree(new.id)):
        raise ids.too_deep(container)
