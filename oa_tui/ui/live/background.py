"""Runs slow work, such as git and tests, apart from the dashboard's ordered writes."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Literal, TypeVar

T = TypeVar("T")

QueueName = Literal["launches", "merges"]
"""The jobs of one queue take turns. The queues do not wait for each other."""


class SlowJobs:
    """Quitting does not wait for these jobs, so each must be safe to kill."""

    def __init__(self) -> None:
        self._queues: dict[str, queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]]] = {}

    def submit(self, name: QueueName, job: Callable[[], T]) -> Future[T]:
        if name not in self._queues:
            self._queues[name] = queue.SimpleQueue()
            threading.Thread(
                target=self._work, args=(name,), name=f"oa-{name}", daemon=True
            ).start()
        future: Future[T] = Future()
        self._queues[name].put((job, future))
        return future

    def _work(self, name: QueueName) -> None:
        while True:
            job, future = self._queues[name].get()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:
                    future.set_exception(error)
