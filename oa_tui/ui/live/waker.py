"""Wakes idle agents that have messages, on a thread of its own, for as long as a dashboard runs."""

import threading
from collections.abc import Iterable

from oa_tui.core.base.errors import OaError
from oa_tui.core.project import debuglog
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.store.store import Store

_FIRST_RETRY, _SLOWEST_RETRY = 1.0, 15.0


class AgentWaker:
    def __init__(self, store: Store) -> None:
        # The dashboard's own reader belongs to other threads.
        self._store = Store(store.project, store.actor)
        self._sessions: list[LiveSession] = []
        self._changed, self._stop = threading.Event(), threading.Event()

    def look_at(self, sessions: Iterable[LiveSession]) -> None:
        """Takes the newest state of the sessions."""
        waiting = [each for each in sessions if each.undelivered and each.is_at_its_prompt]
        if waiting != self._sessions:
            self._sessions = waiting
            self._changed.set()

    def stop(self) -> None:
        self._stop.set()
        self._changed.set()

    def run(self) -> None:
        """An agent may have a draft at its prompt, so one that is not woken is tried again."""
        from oa_tui.core.sessions.routes import presence

        with presence.announced(self._store.project):
            pause = _FIRST_RETRY
            while not self._stop.is_set():
                has_changed = self._changed.wait(pause if self._sessions else None)
                self._changed.clear()
                pause = _FIRST_RETRY if has_changed else min(pause * 2, _SLOWEST_RETRY)
                for session in self._sessions:
                    self._wake(session)

    def _wake(self, session: LiveSession) -> None:
        from oa_tui.core.answering import waking

        try:
            if not self._stop.is_set():
                waking.wake(self._store, session)
        except OaError as error:  # Its message goes on reading "not delivered".
            debuglog.failure("waking an agent", error)
