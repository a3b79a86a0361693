"""Listens for the operating system's notices that something in a folder has changed."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_TICK_MS = 400
_STEP_MS = 20
"""watchfiles wakes this often, and reports a write one or two steps after it."""
_DEBOUNCE_MS = 20
"""Under steady writes, it gathers changes for about this long before it reports them."""


def listen(folders: list[Path], stop: threading.Event) -> Iterator[bool]:
    """Yields True after a notice, and False after each quiet tick, until `stop` is set."""
    if folders:
        # The system may be out of watches, a folder may have gone, or its path may not be UTF-8,
        # which watchfiles refuses. The ticks below then carry on.
        with suppress(OSError, RuntimeError, UnicodeError):
            for noticed in _source(folders, stop):
                if not stop.is_set():
                    yield noticed
                if stop.is_set():
                    return
    while not stop.wait(_TICK_MS / 1000):
        yield False


def _source(folders: list[Path], stop: threading.Event) -> Iterator[bool]:
    """Yields whether watchfiles saw a change. It ends within one step of `stop` being set."""
    from watchfiles import watch

    for changes in watch(
        *folders,
        watch_filter=None,
        debounce=_DEBOUNCE_MS,
        step=_STEP_MS,
        stop_event=stop,
        rust_timeout=_TICK_MS,
        yield_on_timeout=True,
        recursive=False,
    ):
        yield bool(changes)
