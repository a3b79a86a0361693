"""Imports text as `oa import` does, and describes the board that results by title."""

import json

from oa_tui.core.plans import formats
from oa_tui.core.store.commands import importing
from oa_tui.core.tasks.rules import ready


def bring(scratch, data, name="plan", **options):
    if not isinstance(data, bytes):
        data = (data if isinstance(data, str) else json.dumps(data)).encode()
    return scratch.store().apply(importing.add, formats.read(data), name, **options)


def titled(scratch):
    return {task["title"]: task for task in scratch.tasks.values()}


def outline(scratch):
    """Each task as `column title < blockers`, indented by its depth, in the file's order."""
    board, lines = scratch.store().board(), []
    for task in board.tasks.values():
        column = task.stored_resolution or ready.column(board, task)
        if column == "waiting" and ready.is_ready(board, task):
            column = "ready"  # A container, which waits only on its own children.
        blockers = "".join(f" < {board.task(key).title}" for key in board.blockers(task))
        lines.append(f"{'  ' * board.depth(task.id)}{column} {task.title}{blockers}")
    return lines
