"""Showing a job as it goes: in its log, on the terminal, and as a session in the sidebar."""

import os
import re
import time
from collections.abc import Callable, Sequence

from oa_tui.core import clock, processes
from oa_tui.core.errors import io_errors
from oa_tui.core.files import jsontext
from oa_tui.core.files.names import file_name
from oa_tui.core.models.base import Json
from oa_tui.core.models.task import Task
from oa_tui.core.proposals.model import Step
from oa_tui.core.sessions.status import State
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

    def show(self, state: State, fields: Json | None = None) -> None:
        session, self._shown_at = self._store.actor.session or "", time.monotonic()
        fields = (fields or {}) | {"state": state, "process": _own_token()}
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
        todos = []
        for number, step in enumerate(self._steps, 1):
            status = "pending"
            if number < self._at:
                status = "completed"
            elif number == self._at:
                status = "in_progress"
            todos.append({"id": str(number), "content": step.action, "status": status})
        return todos


def _own_token() -> str | None:
    """Names the runner, so that its session reads as ended once it is gone."""
    runner = processes.find(os.getpid())
    return runner.token if runner else None
