"""Runs the dashboard's work in the background: once, in turn, over and over, or in bursts.

Nothing here needs Textual, whose workers exist only once the app runs, and are waited for when it
quits. Quitting does not wait for these threads, so each job must be safe to kill.
"""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

OnCrash = Callable[[BaseException], object]


def start(
    name: str, job: Callable[[], object], on_crash: OnCrash | None = None
) -> threading.Thread:
    """Runs a job on a thread of its own. Without `on_crash`, a bug ends only that thread."""

    def run() -> None:
        try:
            job()
        except Exception as error:
            if on_crash is None:
                raise
            on_crash(error)

    thread = threading.Thread(target=run, name=f"oa-{name}", daemon=True)
    thread.start()
    return thread


class Loop:
    """Repeats a step until it is stopped.

    The step returns the seconds until the next one, or None to sleep until `wake` is called.
    After a `wake` it waits `gather` seconds, so that a burst of them shares one step.
    """

    def __init__(
        self,
        name: str,
        step: Callable[[], float | None],
        on_crash: OnCrash | None = None,
        *,
        gather: float = 0,
    ) -> None:
        self._gather = gather
        self._name, self._step, self._on_crash = name, step, on_crash
        self._woken, self._stopped = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def has_stopped(self) -> bool:
        return self._stopped.is_set()

    def start(self) -> None:
        """Runs the loop on a thread of its own, unless it has been started already."""
        if self._thread is None:
            self._thread = start(self._name, self.run, self._on_crash)

    def run(self) -> None:
        """Runs the loop on the caller's thread."""
        while True:
            self._woken.clear()
            if self.has_stopped:
                return
            if self._woken.wait(self._step()):
                self.rest(self._gather)

    def wake(self) -> None:
        """Brings the next step forward. A call during a step makes one more follow it."""
        self._woken.set()

    def rest(self, seconds: float) -> bool:
        """Pauses a step, which only `stop` cuts short. Returns whether the loop goes on."""
        return not self._stopped.wait(seconds)

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()

    def join(self, seconds: float) -> None:
        """Waits at most this long for a stopped loop to finish its step."""
        if self._thread:
            self._thread.join(seconds)


class JobQueue:
    """Runs jobs one after another, on a thread that starts with the first."""

    def __init__(self, name: str) -> None:
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._loop = Loop(name, self._run_next)

    def submit(self, job: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._jobs.put((job, future))
        self._loop.start()
        return future

    def _run_next(self) -> float:
        job, future = self._jobs.get()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
        return 0


class Throttle:
    """Spaces the calls of a function, so that a burst of requests shares one later call."""

    def __init__(self, seconds: float, call: Callable[[], object]) -> None:
        self._seconds, self._call = seconds, call
        self._lock = threading.Lock()
        self._called_at = float("-inf")
        """When the function was last called, or is next to be."""

    def now(self) -> None:
        """Calls the function, however lately it was called."""
        self._called_at = time.monotonic()
        self._call()

    def soon(self) -> None:
        """Calls the function at once if the last call is old enough, or else when it will be."""
        with self._lock:
            now = time.monotonic()
            if now < self._called_at:
                return
            self._called_at = max(now, self._called_at + self._seconds)
            delay = self._called_at - now
        if delay:
            timer = threading.Timer(delay, self._call)
            timer.daemon = True
            timer.start()
        else:
            self._call()
