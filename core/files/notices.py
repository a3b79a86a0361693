"""The operating system's notices that something in a folder has changed."""

import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_TICK_MS = 400


def listen(folders: list[Path], stop: threading.Event) -> Iterator[bool]:
    """True after a notice, and False after each quiet tick, until `stop` is set."""
    if folders:
        # Out of watches, or the folder went: the ticks below carry on.
        with suppress(OSError, RuntimeError):
            for noticed in _source(folders, stop):
                if not stop.is_set():
                    yield noticed
                if stop.is_set():
                    return
    while not stop.wait(_TICK_MS / 1000):
        yield False


def _from_inotify(folders: list[Path], stop: threading.Event) -> Iterator[bool]:
    """Sleeps in the kernel, where watchfiles wakes at each step and reports a step late."""
    from inotify_simple import INotify, flags, masks

    changes = masks.ALL_EVENTS & ~(flags.ACCESS | flags.OPEN | flags.CLOSE_NOWRITE)
    with INotify() as inotify:
        for folder in folders:
            inotify.add_watch(folder, changes)
        while not stop.is_set():
            # The delay gathers the several steps of one write.
            yield bool(inotify.read(timeout=_TICK_MS, read_delay=15))


def _from_watchfiles(folders: list[Path], stop: threading.Event) -> Iterator[bool]:
    from watchfiles import watch

    for changes in watch(
        *folders,
        watch_filter=None,
        debounce=50,
        step=30,
        stop_event=stop,
        rust_timeout=_TICK_MS,
        yield_on_timeout=True,
        recursive=False,
    ):
        yield bool(changes)


_source = _from_inotify if sys.platform == "linux" else _from_watchfiles
