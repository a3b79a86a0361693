"""Checks that a container finishes after its children, and that tasks do not nest too deep."""

from oa_tui.core.base import ids
from oa_tui.core.base.errors import invalid
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.task import Task


def check(before: Board, after: Board, old: Task | None, new: Task) -> None:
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
