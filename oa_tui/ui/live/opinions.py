"""Gets second opinions in the background: those asked for by key, and those the settings want."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from oa_tui.core.base.errors import OaError
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.project import debuglog
from oa_tui.core.review.opinion import scratch
from oa_tui.core.store.store import Store
from oa_tui.ui.live import background

if TYPE_CHECKING:
    from oa_tui.core.review.reading import Reading
    from oa_tui.core.review.work import Work

_SECONDS_TO_TIDY = 2


class OpinionNews(NamedTuple):
    work: "Work"
    agent: str
    drafts: int | None = None
    """How many it has left. None while it runs, and if it has failed."""
    error: OaError | None = None


class Opinions:
    def __init__(
        self,
        store: Store,
        wanted: Sequence[str],
        report: Callable[[OpinionNews], object],
        on_crash: background.OnCrash,
    ) -> None:
        """`wanted` are the agents to ask about every hand-in. `report` is called from a thread."""
        self._store, self._wanted = store, wanted
        self._report, self._on_crash = report, on_crash
        self._running: list[tuple[str, str]] = []
        """Each run, as the key of its work and its agent."""
        self._threads: list[threading.Thread] = []
        self._stopped = threading.Event()
        self._snapshot: Snapshot | None = None
        self._seen: set[object] = set()
        self._loop = background.Loop("opinions", self._ask_about_a_hand_in, on_crash)

    def at_work_on(self, key: str) -> list[str]:
        """Names the agents that are reading a piece of work."""
        return [agent for work_key, agent in list(self._running) if work_key == key]

    def ask(self, work: "Work", reading: "Reading", agent: str) -> None:
        self._running.append((work.key, agent))
        run = partial(self._run, work, reading, agent)
        self._threads.append(background.start("opinion", run, self._on_crash))

    def start(self) -> None:
        """Clears up after killed runs, and asks about hand-ins if the settings want that."""
        background.start("old opinions", scratch.remove_abandoned)
        if self._wanted:
            self._loop.start()

    def look_at(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._loop.wake()

    def stop(self) -> None:
        """Ends the runs, and gives them a moment to remove their copies."""
        self._stopped.set()
        self._loop.stop()
        self._loop.join(_SECONDS_TO_TIDY)
        for thread in self._threads:
            thread.join(_SECONDS_TO_TIDY)

    def _own_store(self) -> Store:
        """The dashboard's own reader belongs to other threads."""
        return Store(self._store.project, self._store.actor)

    def _ask_about_a_hand_in(self) -> float | None:
        """Takes one hand-in at a time, so that ten of them do not start ten runs."""
        from oa_tui.core.review import work as works
        from oa_tui.core.review.opinion import asking

        if (snapshot := self._snapshot) is None:
            return None
        for work in works.waiting(snapshot):
            hand_in = work.key, work.round, work.to_json()["submittedAt"]
            if hand_in in self._seen:
                continue
            self._seen.add(hand_in)
            try:
                turn = asking.take_turn(self._own_store(), snapshot, work, self._wanted)
            except OaError as error:  # Its review page says why it cannot be read.
                debuglog.failure("choosing a second opinion", error)
                continue
            if turn:
                self._running.append((work.key, turn.agent))
                self._report(OpinionNews(work, turn.agent))
                news = self._run(work, turn.reading, turn.agent)
                if news.error and self._stopped.is_set():
                    with suppress(OaError):
                        asking.give_turn_back(self._own_store(), work, turn)
                return 0
        return None

    def _run(self, work: "Work", reading: "Reading", agent: str) -> OpinionNews:
        from oa_tui.core.review.opinion import asking

        try:
            drafts = asking.ask(self._own_store(), work, reading, agent, self._stopped)
            news = OpinionNews(work, agent, len(drafts))
        except OaError as error:
            news = OpinionNews(work, agent, error=error)
        self._running.remove((work.key, agent))
        if not self._stopped.is_set():
            self._report(news)
        return news
