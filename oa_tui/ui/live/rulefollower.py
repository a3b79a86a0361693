"""Answers the requests that the person's rules cover, for as long as a dashboard runs."""

import time
from collections.abc import Callable
from functools import partial

from oa_tui.core.base.errors import OaError
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.project import debuglog
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.store.store import Store
from oa_tui.ui.live import background

_LOOK_FOR_NEW_RULES = 1.0
_FIRST_RETRY, _SLOWEST_RETRY = 0.02, 15.0
PATIENCE = 3.0
"""A request that a rule has failed to answer for this many seconds is put to the person too."""

_Occasion = tuple[str, float]
"""A session, and when it began to wait. That tells each of its requests from the next."""


def _occasion(session: LiveSession) -> _Occasion:
    return session.session_id, session.status.since


class RuleFollower:
    """Tries each request on a thread of its own, so that an agent that is stuck delays no other."""

    def __init__(self, store: Store, on_left: Callable[[], object]) -> None:
        """`on_left` is called from a thread when a request turns out to need the person."""
        self._project, self._actor, self._on_left = store.project, store.actor, on_left
        self._snapshot: Snapshot | None = None
        self._waiting: dict[_Occasion, LiveSession] = {}
        self._tried: dict[_Occasion, object] = {}
        """The version of the rules that each request was tried with."""
        self._left: set[_Occasion] = set()
        self._has_rules = False
        self._tidied: object = None
        self._loop = background.Loop("rules", self._try_all)

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def look_again(self) -> None:
        """Has the open requests tried at once, as a rule has just been made."""
        self._loop.wake()

    def look_at(self, snapshot: Snapshot) -> None:
        """Takes the newest state of the project."""
        waiting = {
            _occasion(session): session
            for session in snapshot.sessions.values()
            if session.status.asking and session.status.asking.kind == "permission"
        }
        is_news = waiting.keys() != self._waiting.keys() or snapshot.board is not self._tidied
        self._snapshot, self._waiting = snapshot, waiting
        if is_news:
            self._loop.wake()

    def may_answer(self, session: LiveSession) -> bool:
        """Whether a rule may be about to answer a session, so that the person need not be told."""
        occasion = _occasion(session)
        return self._has_rules and occasion in self._waiting and occasion not in self._left

    def _try_all(self) -> float | None:
        from oa_tui.core.answering import allowed, rules

        snapshot, waiting = self._snapshot, self._waiting
        version = rules.version(self._project)
        self._has_rules = bool(version)
        self._left.intersection_update(waiting)
        earlier, self._tried = self._tried, dict.fromkeys(waiting, version)
        for occasion in waiting:
            if not version:
                self._left.add(occasion)
            elif earlier.get(occasion) != version:
                background.start("rule", partial(self._attend, occasion, version))
        if not version and any(earlier.values()):  # The last rule has just been dropped.
            self._on_left()
        if snapshot and snapshot.board is not self._tidied:
            self._tidied = snapshot.board
            try:
                rules.forget_ended(self._project, snapshot.board)
                allowed.forget_old(self._project, snapshot.board)
            except OaError as error:
                debuglog.failure("tidying rules", error)
        return _LOOK_FOR_NEW_RULES if waiting else None

    def _attend(self, occasion: _Occasion, version: object) -> None:
        """Tries one request, ever more seldom. Its agent may begin to listen a moment later."""
        began = time.monotonic()
        try:
            while self._tried.get(occasion) == version and not self._loop.has_stopped:
                try:
                    if self._apply(occasion):
                        self._loop.rest(PATIENCE)  # By then it is no longer asked, if all is well.
                    return
                except OaError as error:
                    if (waited := time.monotonic() - began) >= PATIENCE:
                        debuglog.failure("applying a rule", error)
                        self._leave(occasion)
                    self._loop.rest(min(max(_FIRST_RETRY, waited / 4), _SLOWEST_RETRY))
        finally:
            self._leave(occasion)

    def _apply(self, occasion: _Occasion) -> bool:
        from oa_tui.core.answering import always, answers

        snapshot, session = self._snapshot, self._waiting.get(occasion)
        if not snapshot or not session or not (request := answers.open_request(session)):
            return False
        # The dashboard's own reader belongs to other threads.
        return always.apply(Store(self._project, self._actor), snapshot.board, session, request)

    def _leave(self, occasion: _Occasion) -> None:
        if occasion in self._waiting and occasion not in self._left:
            self._left.add(occasion)
            self._on_left()
