"""Simulates agents that ask for permission or a choice, and act on the dashboard's answer.

They report through the recorder and listen on a mailbox, as real ones do.
"""

import os
import random
import threading
import time
from contextlib import suppress
from itertools import cycle
from typing import NamedTuple

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError
from oa_tui.core.sessions import recorder
from oa_tui.core.sessions.observation import Json, ListChange, Observation, Place, Signal
from oa_tui.core.sessions.routes import mailbox
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.store import Store


class ScriptedRequest(NamedTuple):
    todo: str
    asks: str
    """A command, or with options a question."""
    options: tuple[str, ...] = ()


SCRIPTS = {
    "opencode": (
        ScriptedRequest("Install what it needs", "npm install stripe@17"),
        ScriptedRequest("Try it on staging", "./scripts/migrate.sh --env staging"),
        ScriptedRequest("Tidy the build", "rm -rf dist && npm run build"),
    ),
    "gemini": (
        ScriptedRequest(
            "Choose where to keep it", "Where should this be stored?", ("Redis", "Postgres")
        ),
        ScriptedRequest("Run the tests", "pytest -q tests/checkout"),
        ScriptedRequest(
            "Settle the rollout", "Who gets it first?", ("Staff", "One in ten", "Everyone")
        ),
    ),
}
_SECONDS_AT_WORK = (6.0, 12.0)


class Asker:
    def __init__(self, store: Store, agent: str, stop: threading.Event) -> None:
        self._agent, self._name, self._stop = agent, f"sim-{agent}", stop
        self._id = f"demo-{agent}-{os.getpid()}"  # Two demos must not share a mailbox.
        self._store = Store(store.project, Actor(self._name, self._id))
        self.mailbox = mailbox.folder_of(self._id)

    def run(self) -> None:
        with suppress(OaError, OSError), mailbox.listening(self.mailbox):
            self._report(Observation("prompt", text="Take the next task (simulated)"))
            self._store.apply(tasks.claim_next)
            for number, step in cycle(enumerate(SCRIPTS[self._agent])):
                self._show_list(number)
                self._ask(step)
                give_up = time.monotonic() + random.uniform(*_SECONDS_AT_WORK)
                while time.monotonic() < give_up and not self._stop.wait(2):
                    file = random.choice(("cart", "orders", "payments"))
                    self._report(Observation("tool_end", tool="Read", detail=f"src/{file}.py"))
                if self._stop.is_set():
                    return

    def _show_list(self, current: int) -> None:
        statuses = ["completed"] * current + ["in_progress"] + ["pending"] * 2
        steps = zip(SCRIPTS[self._agent], statuses, strict=False)
        todos: list[Json] = [{"content": step.todo, "status": status} for step, status in steps]
        self._report(Observation("tool_end", tool="TodoWrite"), lambda _: todos)

    def _ask(self, step: ScriptedRequest) -> None:
        call = Observation("tool_end", tool="Bash", detail=step.asks, call=os.urandom(4).hex())
        request = call._replace(kind="request", asks="permission", text=step.asks)
        if step.options:
            call = call._replace(tool="question")
            request = request._replace(tool="question", asks="question", options=step.options)
        self._report(request)
        while not self._stop.wait(0.1):
            if mailbox.next_order(self.mailbox, lambda order: order["call"] == call.call):
                self._report(call)
                return

    def _report(self, seen: Observation, change: ListChange | None = None) -> None:
        signal = Signal(self._agent, self._id, seen._replace(at=time.time(), model="simulated"))
        signal = signal._replace(name=self._name, change=change, can_listen=seen.kind != "request")
        signal = signal._replace(place=Place(cwd=str(self._store.project.root)))
        if not self._stop.is_set():
            recorder.record(self._store.project, signal)
