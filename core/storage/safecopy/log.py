"""The safe copy's two logs: the recent changes to tasks, and every task that was ever removed."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.files.jsontext import compact
from oa_tui.core.base.model import Json
from oa_tui.core.tasks import history
from oa_tui.core.tasks.abridge import Abridged, abridge, earlier_value
from oa_tui.core.tasks.task import Task

MOST_BYTES = 2 * 1024 * 1024
"""Past this size the older half of the changes is dropped."""


class LoggedChange(NamedTuple):
    """A task's arrival, or an edit to it."""

    number: int
    task: str
    own: bool
    """Whether oa made it. If not, oa found it in the file."""
    stamp: str | None
    """The `updatedAt` that it left, if no file can have that without having seen the change."""
    edit: list[Json] | None
    """The members of an `Abridged`. An arrival has none."""
    claim: list[str | None] | None
    """The assignee and session, if it left the task in progress."""

    @property
    def keys(self) -> list[str]:
        return list(self.edit[0] | self.edit[1]) if self.edit else []

    def undone(self, record: Json) -> Json:
        """Returns a task as it was before this edit. Raises ValueError if that cannot be known."""
        if self.edit is None:
            raise ValueError("the task did not exist")
        edit = Abridged(*self.edit)
        earlier = {key: value for key, value in record.items() if key not in edit.after}
        whole = {key: earlier_value(edit, key, record.get(key)) for key in edit.parts}
        return earlier | edit.before | whole


class LoggedRemoval(NamedTuple):
    """A task that left the board."""

    task: str
    number: int
    own: bool
    created: str | None
    updated: str | None

    def covers(self, task: Task) -> bool:
        """Whether this is the same task, with no edit that was made after it left."""
        created, updated = (clock.parse(t) if t else None for t in (self.created, self.updated))
        same = clock.seconds(created) == clock.seconds(task.created_at)
        return same and clock.seconds(task.updated_at) <= clock.seconds(updated)


def change(number: int, task: Task, before: Json | None, after: Json, *, own: bool) -> LoggedChange:
    edit = None if before is None else list(abridge(*history.difference(before, after)))
    claim = [task.assignee, task.session] if task.status == "in_progress" else None
    return LoggedChange(number, task.id, own, None, edit, claim)


def tombstone(number: int, task: Task, *, own: bool) -> LoggedRemoval:
    created, updated = (t.isoformat() if t else None for t in (task.created_at, task.updated_at))
    return LoggedRemoval(task.id, number, own, created, updated)


def encode(entries: list[LoggedChange] | list[LoggedRemoval]) -> bytes:
    return "".join(compact(entry) + "\n" for entry in entries).encode()


def changes(data: bytes | None) -> list[LoggedChange]:
    """Returns the changes, oldest first."""
    return [LoggedChange(*fields) for fields in _lines(data, _is_change)]


def tombstones(data: bytes | None) -> dict[str, LoggedRemoval]:
    """Returns the latest tombstone of each id."""
    return {fields[0]: LoggedRemoval(*fields) for fields in _lines(data, _is_tombstone)}


def has_tombstone(data: bytes, task_id: str) -> bool:
    start = f"[{compact(task_id)},".encode()
    return data.startswith(start) or b"\n" + start in data


def newer_half(data: bytes) -> bytes:
    return data[data.find(b"\n", len(data) - MOST_BYTES // 2) + 1 :]


def _lines(data: bytes | None, is_sound: Callable[[Any], bool]) -> Iterator[list[Any]]:
    """Yields the fields of each sound line of a log. A damaged line is passed over."""
    for line in (data or b"").split(b"\n"):
        with suppress(ValueError, RecursionError):
            if is_sound(fields := json.loads(line)):
                yield fields


def _is_change(fields: Any) -> bool:
    match fields:
        case [int(), str(), bool(), stamp, None | [dict(), dict(), dict()], None | [_, _]]:
            return _is_time(stamp)
    return False


def _is_tombstone(fields: Any) -> bool:
    match fields:
        case [str(), int(), bool(), created, updated]:
            return _is_time(created) and _is_time(updated)
    return False


def _is_time(value: object) -> bool:
    """Raises ValueError for a text that is no time."""
    return value is None or (isinstance(value, str) and bool(datetime.fromisoformat(value)))
