"""Changes as events, found by comparing snapshots, so it does not matter who wrote the file."""

from typing import Literal, NamedTuple

from oa_tui.core import history
from oa_tui.core.models.base import Json
from oa_tui.core.models.task import Task
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.sessions.model import Session


class Event(NamedTuple):
    type: Literal["task.created", "task.updated", "task.deleted", "todo.updated"]
    id: str
    """The task's id, or the session's."""
    before: Task | Session | None
    after: Task | Session | None

    def fields(self) -> tuple[Json | None, Json | None]:
        """What differs, as it was and as it is."""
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
    events = []
    if old.board is not new.board:
        was, now = old.board.tasks, new.board.tasks
        # Unchanged lines keep their Task object, so nearly all of this is an identity test.
        delta = new.file.delta
        keys = sorted(delta.ids & now.keys()) if delta and delta.base == old.file.serial else now
        for task in [now[key] for key in keys if was.get(key) is not now[key]]:
            if (earlier := was.get(task.id)) != task:
                events.append(
                    Event("task.updated" if earlier else "task.created", task.id, earlier, task)
                )
        if len(now) - sum(event.before is None for event in events) < len(was):
            events += [Event("task.deleted", k, t, None) for k, t in was.items() if k not in now]
    for key in old.sessions | new.sessions:
        before, after = old.sessions.get(key), new.sessions.get(key)
        if before is not after and (before.todos if before else ()) != (
            after.todos if after else ()
        ):
            events.append(Event("todo.updated", key, before, after))
    return events
