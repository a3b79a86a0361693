"""Looks at processes through psutil, on a system that has no /proc, such as macOS.

psutil is not installed on Linux, so each function imports it for itself.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import psutil

T = TypeVar("T")

_TICK = 0.01
"""The coarsest step of a start time, in seconds."""


def _ask(pid: int, question: "Callable[[psutil.Process], T]") -> T | None:
    """Returns None if the process has ended, or may not be looked at."""
    import psutil

    with suppress(psutil.Error, OSError, OverflowError):
        return question(psutil.Process(pid))
    return None


def parent_and_identity(pid: int) -> tuple[int, int] | None:
    """Returns a running process's parent, and a number that no later one with its pid has.

    `create_time` will not do for that, as psutil shifts it when the clock is corrected. Its hash of
    a process is made of the pid and the kernel's own start time, which stays as it is. Python
    hashes numbers alike in every run.
    """
    import psutil

    def read(process: psutil.Process) -> tuple[int, int] | None:
        has_ended = process.status() in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
        return None if has_ended else (process.ppid(), abs(hash(process)))

    return _ask(pid, read)


def is_hidden(pid: int) -> bool:
    """Whether the system refuses to say if a process runs, as it may in an agent's sandbox."""
    import psutil

    with suppress(psutil.NoSuchProcess, OverflowError):
        try:
            psutil.Process(pid).status()
        except (psutil.AccessDenied, OSError):
            return True
    return False


def words(pid: int) -> list[str]:
    return _ask(pid, lambda process: process.cmdline()) or [""]


def folder(pid: int) -> str | None:
    return _ask(pid, lambda process: process.cwd()) or None


def environment(pid: int) -> dict[str, str]:
    return _ask(pid, lambda process: process.environ()) or {}


def descendants(pid: int) -> list[int]:
    found = _ask(pid, lambda process: process.children(recursive=True))
    return [child.pid for child in found or ()]


def all_pids() -> list[int]:
    import psutil

    with suppress(psutil.Error, OSError):
        return psutil.pids()
    return []


def age(pid: int) -> float:
    """Returns the fewest seconds that can have passed since a process started."""
    import psutil

    started = _ask(pid, lambda process: process.create_time() + _correction(psutil.boot_time()))
    return 0.0 if started is None else time.time() - started - _TICK


@cache
def _correction(_boot_time: float) -> float:
    """Returns what to add to psutil's start times, for as long as the boot time stays the same.

    After a correction of the clock, psutil shifts even those of processes that started later. So
    this starts a process at a known time, and sees what psutil says of it.
    """
    import subprocess

    import psutil

    with subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE) as probe:
        return time.time() - psutil.Process(probe.pid).create_time()
