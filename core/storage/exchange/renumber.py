"""Gives a new id to one of two tasks that collided, and makes references follow."""

import hashlib
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

from oa_tui.core.base import clock, ids
from oa_tui.core.base.model import Json
from oa_tui.core.storage.taskline import DELETED
from oa_tui.core.tasks.task import Task

Identity = tuple[str, float]


def identity(task: Task) -> Identity:
    """Returns what tells a task from others even if renumbered: its first id and creation time."""
    return str(task.renumbered_from or task.id.removeprefix(DELETED)), clock.seconds(
        task.created_at
    )


class NewIds:
    """Hands out unused ids. Machines that settle the same collision pick the same ones."""

    def __init__(self, taken: Iterable[str], used: Container[str] = ()) -> None:
        self._taken, self._used = set(taken), used
        self._last_child: dict[str, int] = {}

    def take(self, task: Task, renamed: Mapping[str, str]) -> str:
        """Returns a new id for a task, under its parent's new id if that is in `renamed`."""
        candidates = self._candidates(task, renamed)
        name = next(n for n in candidates if n not in self._taken and n not in self._used)
        self._taken.add(name)
        return name

    def _candidates(self, task: Task, renamed: Mapping[str, str]) -> Iterator[str]:
        if parent := ids.get_parent_id(task.id):
            parent = renamed.get(parent, parent)
            while ids.get_depth(parent) < ids.MAX_DEPTH:
                self._last_child[parent] = self._last_child.get(parent, 0) + 1
                yield f"{parent}.{self._last_child[parent]}"
        prefix = task.id.rpartition("-")[0] or "oa"
        digest = hashlib.sha256(repr(identity(task)).encode()).hexdigest()
        for length in range(6, len(digest) + 1):
            yield f"{prefix}-{digest[:length]}"


def followed(task: Task, record: Json, own_id: str, renamed: Mapping[str, str]) -> Json:
    """Returns the fields that change when a task takes `own_id` and others take new ids."""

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
