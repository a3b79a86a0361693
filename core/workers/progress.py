"""Showing a job as it goes: in its log, on the terminal, and as a session in the sidebar."""

import re
import time
from collections.abc import Callable, Sequence

from oa_tui.core import clock
from oa_tui.core.errors import io_errors
from oa_tui.core.files import jsontext
from oa_tui.core.files.names import file_name
from oa_tui.core.models.base import Json
from oa_tui.core.models.task import Task
from oa_tui.core.proposals.model import Step
from oa_tui.core.store import Store

_STEP = re.compile(r"step (\d{1,4})\b", re.IGNORECASE)
_SIGN_OF_LIFE = 60


class Progress:
    def __init__(self, store: Store, task_id: str, say: Callable[[str], None]) -> None:
        self._store, self._task_id, self._say = store, task_id, say
        self._steps: Sequence[Step] = ()
        self._at = 0
        self._shown_at = time.monotonic()
        self.follows_steps = False
        """Whether a line such as `step 2` moves the list on."""

    def tell(self, text: str) -> None:
        self._say(f"{self._task_id}: {text}")

    def show(self, state: str, fields: Json | None = None) -> None:
        session, self._shown_at = self._store.actor.session or "", time.monotonic()
        fields = (fields or {}) | {"state": state}
        self._store.apply(lambda draft: draft.set_session(session, fields, "mirror"))

    def show_plan(self, task: Task, steps: Sequence[Step], at: int = 0) -> None:
        """The plan as the session's TODO list, with step number `at` in progress."""
        self._steps, self._at = steps, at
        self.show("working", {"title": task.title, "taskId": task.id, "todos": self._todos()})

    def relay(self, line: str) -> None:
        log = self._store.project.local / "work" / file_name(self._task_id, ".log")
        with io_errors("write", log), open(log, "a", encoding="utf-8") as file:
            file.write(jsontext.compact({"ts": clock.iso(clock.now()), "text": line}) + "\n")
        self._say(f"  {line}")
        step = _STEP.match(line) if self.follows_steps else None
        if step and self._at < int(step[1]) <= len(self._steps):
            self._at = int(step[1])
            self.show("working", {"todos": self._todos()})
        elif time.monotonic() - self._shown_at > _SIGN_OF_LIFE:
            self.show("working")

    def _todos(self) -> list[Json]:
        statuses = {-1: "completed", 0: "in_progress", 1: "pending"}
        return [
            {
                "id": str(n),
                "content": step.action,
                "status": statuses[(n > self._at) - (n < self._at)],
            }
            for n, step in enumerate(self._steps, 1)
        ]
