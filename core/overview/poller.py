"""Polls many projects in one go, as waking a thread for each costs more than looking.

A look that is slow gets left behind, so one disk cannot hold up the others.
"""

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

TICK = 0.8
"""The seconds between two turns."""
_PATIENCE = 0.05
"""After so many seconds of a turn, each look that is still to come gets a thread of its own."""


class _Watch:
    def __init__(self, has_news: Callable[[int], bool]) -> None:
        self.has_news = has_news
        self.is_looking = False
        self.failure: Exception | None = None
        self.woken = threading.Event()
        """Set from the moment of news until its reader has dealt with it."""

    def look(self, turn: int) -> None:
        try:
            if self.has_news(turn):
                self.woken.set()
        except Exception as error:  # It is raised again for this watch's reader alone.
            self.failure = error
            self.woken.set()
        self.is_looking = False

    def wake_at(self, stop: threading.Event) -> None:
        stop.wait()
        self.woken.set()


class SharedPoller:
    def __init__(self) -> None:
        self._watches: list[_Watch] = []
        self._lock = threading.Lock()
        self._is_running = False

    def wakeups(self, has_news: Callable[[int], bool], stop: threading.Event) -> Iterator[None]:
        """Yields whenever `has_news` says so, until `stop` is set.

        It is called on another thread with the number of each turn, but never twice at once, and
        not while the caller is dealing with the last news.
        """
        watch = _Watch(has_news)
        _start(watch.wake_at, stop)
        with self._lock:
            self._watches.append(watch)
            if not self._is_running:
                self._is_running = True
                _start(self._run)
        try:
            while not stop.is_set():
                watch.woken.wait()
                if watch.failure:
                    raise watch.failure
                if not stop.is_set():
                    yield
                watch.woken.clear()
        finally:
            with self._lock:
                self._watches.remove(watch)

    def _run(self) -> None:
        for turn in itertools.count():
            time.sleep(TICK)
            with self._lock:
                if not self._watches:
                    self._is_running = False
                    return
                due = deque(w for w in self._watches if not w.is_looking and not w.woken.is_set())
            for watch in due:
                watch.is_looking = True
            _start(_look_at, due, turn).join(_PATIENCE)
            for _ in range(len(due)):
                _start(_look_at, due, turn)


def _look_at(due: deque[_Watch], turn: int) -> None:
    with suppress(IndexError):  # Other threads take from it too.
        while True:
            due.popleft().look(turn)


def _start(job: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=job, args=arguments, name="oa-poller", daemon=True)
    thread.start()
    return thread
