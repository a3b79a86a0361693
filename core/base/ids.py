"""Makes task ids, and reads the hierarchy in dotted ones."""

import os
from collections.abc import Container

from oa_tui.core.base.errors import invalid

MAX_DEPTH = 3


def generate_short_id(prefix: str = "oa", length: int = 6, taken: Container[str] = ()) -> str:
    """Returns `<prefix>-` and random hex digits, with one digit more after each clash."""
    while True:
        candidate = f"{prefix}-{os.urandom(length).hex()[:length]}"
        if candidate not in taken:
            return candidate
        length += 1


def generate_child_id(parent_id: str, taken: Container[str] = ()) -> str:
    """Returns the first free `<parent>.<n>`, at most three levels down."""
    if get_depth(parent_id) >= MAX_DEPTH:
        raise too_deep(parent_id)
    number = 1
    while f"{parent_id}.{number}" in taken:
        number += 1
    return f"{parent_id}.{number}"


def get_parent_id(task_id: str) -> str | None:
    """Returns the id that a dotted id names as its parent."""
    parent, _, number = task_id.rpartition(".")
    return parent if parent and number.isdecimal() else None


def get_depth(task_id: str) -> int:
    depth, parent = 0, get_parent_id(task_id)
    while parent is not None:
        depth, parent = depth + 1, get_parent_id(parent)
    return depth


def is_child_of(parent_id: str, child_id: str) -> bool:
    """Tells whether the dotted `child_id` lies anywhere below `parent_id`."""
    parent = get_parent_id(child_id)
    while parent is not None and parent != parent_id:
        parent = get_parent_id(parent)
    return parent is not None


def too_deep(parent_id: str) -> Exception:
    return invalid(
        f"Tasks nest at most {MAX_DEPTH} levels down, and {parent_id} has no room below it.",
        "Put the task under a container higher up.",
        task_id=parent_id,
        check="max_depth",
    )
