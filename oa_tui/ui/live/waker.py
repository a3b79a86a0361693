"""Wakes idle agents that have messages, on a thread of its own, for as long as a dashboard runs."""

from collections.abc import Iterable

from oa_tui.core.base.errors import OaError
from oa_tui.core.project import debuglog
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.store.store import Store
from oa_tui.ui.live import background

_FIRST_RETRY, _SLOWEST_RETRY = 1.0, 15.0


class AgentWaker:
    def __init__(self, store: Store) -> None:
        # The dashboard's own reader belongs to other threads.
        self._store = Store(store.project, store.actor)
        self._sessions: list[LiveSession] = []
        self._tried: list[LiveSession] = []
        self._pause = _FIRST_RETRY
        self._loop = background.Loop("waker", self._wake_all)

    def look_at(self, sessions: Iterable[LiveSession]) -> None:
        """Takes the newest state of the sessions."""
        waiting = [each for each in sessions if each.undelivered and each.is_at_its_prompt]
        if waiting != self._sessions:
            self._sessions = waiting
            self._loop.wake()

    def stop(self) -> None:
        self._loop.stop()

    def run(self) -> None:
        """Wakes agents until it is stopped. Meanwhile, others can see that a dashboard is open."""
        from oa_tui.core.sessions.routes import presence

        with presence.announced(self._store.project):
            self._loop.run()

    def _wake_all(self) -> float | None:
        """Tries each agent, ever more seldom. One with a draft at its prompt is not woken yet."""
        sessions = self._sessions
        is_retry, self._tried = sessions is self._tried, sessions
        self._pause = min(self._pause * 2, _SLOWEST_RETRY) if is_retry else _FIRST_RETRY
        for session in sessions:
            self._wake(session)
        return self._pause if sessions else None

    def _wake(self, session: LiveSession) -> None:
        from oa_tui.core.answering import waking

        try:
            if not self._loop.has_stopped:
                waking.wake(self._store, session)
        except OaError as error:  # Its message goes on reading "not delivered".
            debuglog.failure("waking an agent", error)
