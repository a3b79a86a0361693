"""Shows a worker's progress: in its log, on the terminal, and as a session in the sidebar.

A failure stays in the session's file until its task is tried again.
"""

import re
import time
from collections.abc import Callable, Sequence

from oa_tui.core.base import clock, processes
from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, jsontext
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import shorten
from oa_tui.core.sessions.failures import KEY, Failure
from oa_tui.core.sessions.failures import of as failures_of
from oa_tui.core.sessions.status import State
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task
from oa_tui.core.workers.proposals.model import PlanStep

_STEP = re.compile(r"step (\d{1,4})\b", re.IGNORECASE)
_SIGN_OF_LIFE = 60
_KEPT_WHOLE = 10
_MAX_TEXT = 4000


class Progress:
    """Reports one job's progress, as the session of the worker that does it."""

    def __init__(self, store: Store, task_id: str, say: Callable[[str], None]) -> None:
        self._store, self._task_id, self._say = store, task_id, say
        self._steps: Sequence[PlanStep] = ()
        self._at = 0
        self._shown_at = time.monotonic()
        self.follows_steps = False
        """Whether a line such as `step 2` moves the list on."""

    def tell(self, text: str) -> None:
        self._say(f"{self._task_id}: {text}")

    def show_failure(self, error: OaError) -> None:
        """Logs a failure, and keeps it on the session until the task is tried again."""
        self.tell(f"{error.error}: {error.reason}")

        def command(draft: Draft) -> None:
            draft.note("work.failed", error.reason, self._task_id, error=error.to_json())
            fields = _with_failure(draft, self._session, error)
            draft.set_session(self._session, fields | state_fields("stalled"), "mirror")

        self._store.apply(command)

    @property
    def _session(self) -> str:
        return self._store.actor.session or ""

    def show(self, state: State, fields: Json | None = None) -> None:
        self._shown_at = time.monotonic()

        def command(draft: Draft) -> None:
            cleared = without_failure(draft, self._session, self._task_id)
            draft.set_session(
                self._session, (fields or {}) | cleared | state_fields(state), "mirror"
            )

        self._store.apply(command)

    def show_plan(self, task: Task, steps: Sequence[PlanStep], at: int = 0) -> None:
        """Shows a plan as the session's TODO list, with step number `at` in progress."""
        self._steps, self._at = steps, at
        self.show("working", {"title": task.title, "taskId": task.id, "todos": self._todos()})

    def relay(self, line: str) -> None:
        log = self._store.project.local / "work" / file_name(self._task_id, ".log")
        entry = jsontext.compact({"ts": clock.iso(clock.now()), "text": line})
        with io_errors("write", log):
            atomic.append_privately(log, f"{entry}\n")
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


def state_fields(state: State) -> Json:
    """Returns a session's state with the runner's token, so that it reads as ended once we go."""
    return {"state": state, "process": processes.own_token() or None}


def _with_failure(draft: Draft, session_id: str, error: OaError) -> Json:
    """Returns the session's fields with this failure in place of its task's last."""
    given = error.to_json() | {"at": clock.iso(draft.now)}
    record = {key: shorten(str(given.get(key) or ""), _MAX_TEXT) for key in Failure._fields}
    record["output"] = str(given.get("output") or given.get("error_message") or "")[-_MAX_TEXT:]
    records = [*(without_failure(draft, session_id, error.task_id)[KEY] or ()), record]
    # None is dropped, as a run takes that for a request to try again. The ledger has the rest.
    for old in records[:-_KEPT_WHOLE]:
        old |= {"reason": shorten(old["reason"], 200), "output": ""}
    return {KEY: records}


def without_failure(draft: Draft, session_id: str, task_id: str | None) -> Json:
    """Returns the session's fields with no failure of this task, or of one that is finished."""
    kept = [each for each in failures_of(draft.session(session_id)) if each.task_id != task_id]
    if kept:
        unfinished = set(draft.board.unfinished.ids)
        kept = [each for each in kept if each.task_id in unfinished]
    return {KEY: [each._asdict() for each in kept] or None}
