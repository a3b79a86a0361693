"""Adds lines to the ledger. Hooks do so too, without the board's lock, so it has its own."""

import fcntl
import os
import time

from oa_tui.core.base.files import atomic, fence
from oa_tui.core.project.paths import Project

_WAIT = 2.0


def append(project: Project, lines: bytes, since: int | None = None) -> None:
    """Appends lines. With `since`, an earlier try may have left some of them past that offset."""
    flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
    descriptor = fence.open_regular(project.ledger, flags, project.log_mode)
    with open(descriptor, "ab") as file:
        _lock_if_possible(descriptor)
        size = os.fstat(descriptor).st_size
        if since is not None and since < size:
            tail = os.pread(descriptor, size - since, since)
            if lines.startswith(tail.removeprefix(b"\n")):
                file.truncate(size := since)
            else:
                there = set(tail.splitlines(keepends=True))
                lines = b"".join(x for x in lines.splitlines(keepends=True) if x not in there)
        is_whole = size == 0 or os.pread(descriptor, 1, size - 1) == b"\n"
        file.write(lines if is_whole else b"\n" + lines)
        file.flush()
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        atomic.sync(descriptor)


def _lock_if_possible(descriptor: int) -> None:
    """A holder that hangs is not waited for: an append is nearly always safe without the lock."""
    give_up = time.monotonic() + _WAIT
    while time.monotonic() < give_up:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.002)
    return None
