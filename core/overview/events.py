"""Turns changes into events by comparing snapshots, so it does not matter who wrote the file."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from oa_tui.core.base.model import Json
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.sessions.model import Session
from oa_tui.core.storage import taskfile
from oa_tui.core.tasks import history
from oa_tui.core.tasks.task import Task
from oa_tui.core.tasks.tasksets import Edited


class Event(NamedTuple):
    type: Literal["task.created", "task.updated", "task.deleted", "todo.updated"]
    id: str
    """The task's id, or the session's."""
    before: Task | Session | None
    after: Task | Session | None

    def fields(self) -> tuple[Json | None, Json | None]:
        """Returns the fields that differ, as they were and as they are."""
        old, new = (side.to_json() if side else None for side in (self.before, self.after))
        return history.difference(old, new) if old and new else (old, new)

    def to_json(self) -> Json:
        if self.type == "todo.updated":
            todos = self.after.to_json()["todos"] if self.after else []
            return {"type": self.type, "sessionId": self.id, "todos": todos}
        latest = self.after or self.before
        data: Json = {"type": self.type, "id": self.id, "task": latest and latest.to_json()}
        if self.type == "task.updated":
            data["before"], data["after"] = self.fields()
        return data


def between(old: Snapshot, new: Snapshot) -> list[Event]:
    events: list[Event] = []
    if old.board is not new.board:
        events += _of_tasks(old, new)
    for key in old.sessions | new.sessions:
        before, after = old.sessions.get(key), new.sessions.get(key)
        if before is not after and (before.todos if before else ()) != (
            after.todos if after else ()
        ):
            events.append(Event("todo.updated", key, before, after))
    return events


def _of_tasks(old: Snapshot, new: Snapshot) -> Iterator[Event]:
    """Yields the changes in the order of the file, and then the deletions."""
    was, now = old.board.tasks, new.board.tasks
    keys = taskfile.touched_ids(old.file, new.file)
    for tasks in (was, now):
        if isinstance(tasks, Edited):  # A claim is passing to a cleared session's heir.
            keys.update(tasks.edits)
    for key in sorted((key for key in keys if key in now), key=new.file.index_of):
        if key not in was:
            yield Event("task.created", key, None, now[key])
        elif was[key] != now[key]:
            yield Event("task.updated", key, was[key], now[key])
    for key in sorted((key for key in keys if key not in now), key=old.file.index_of):
        yield Event("task.deleted", key, was[key], None)
