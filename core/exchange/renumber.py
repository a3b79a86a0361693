"""Giving one of two tasks that collided a new id, and making references follow."""

import hashlib
from collections.abc import Container, Mapping
from typing import Any

from oa_tui.core import clock, ids
from oa_tui.core.models.base import Json
from oa_tui.core.models.task import Task

Identity = tuple[str, float]


def identity(task: Task) -> Identity:
    """What makes a task itself: the id that it was born with, and when."""
    return str(task.extra("renumberedFrom") or task.id), clock.seconds(task.created_at)


def new_id(task: Task, taken: Container[str], renamed: Mapping[str, str]) -> str:
    """The same on every machine that settles the same collision."""
    if parent := ids.get_parent_id(task.id):
        parent = renamed.get(parent, parent)
        if ids.get_depth(parent) < ids.MAX_DEPTH:
            return ids.generate_child_id(parent, taken)
    prefix = task.id.rpartition("-")[0] or "oa"
    digest = hashlib.sha256(repr(identity(task)).encode()).hexdigest()
    return next(name for n in range(6, 65) if (name := f"{prefix}-{digest[:n]}") not in taken)


def followed(task: Task, record: Json, own_id: str, renamed: Mapping[str, str]) -> Json:
    """The fields that change when a task takes `own_id` and others take new ids."""

    def follow(value: Any, *keys: str) -> Any:
        if isinstance(value, list):
            return [follow(item, *keys) for item in value]
        if isinstance(value, dict):
            return value | {key: follow(value[key]) for key in keys if key in value}
        return renamed.get(value, value) if isinstance(value, str) else value

    fields: Json = {
        "deps": follow(record.get("deps"), "id"),
        "source": follow(record.get("source"), "discoveredFrom"),
        "learnings": follow(record.get("learnings"), "taskId", "sourceTaskId"),
        "parentId": follow(record.get("parentId")),
    }
    if own_id != task.id:
        fields |= {"id": own_id, "renumberedFrom": identity(task)[0]}
    named = ids.get_parent_id(task.id)
    if task.parent_id is None and named and follow(named) != ids.get_parent_id(own_id):
        fields["parentId"] = follow(named)
    return {key: value for key, value in fields.items() if value != record.get(key)}
