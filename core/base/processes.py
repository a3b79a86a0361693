"""Looks at other processes: who started us, and whether one still lives. It signals none.

Linux is read through /proc, which a hook can afford. Other systems go through psutil.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple, TypeVar

from oa_tui.core.base import withoutproc
from oa_tui.core.base.filenames import real_path

T = TypeVar("T")

HAS_PROC = sys.platform == "linux"
_HASHED = "hashed"
"""Stands for the boot in a token whose `started` is the identity that psutil gives."""


class Process(NamedTuple):
    pid: int
    parent: int
    started: int
    """Tells it from a later process that has its number. On Linux it is a time, in clock ticks."""

    @property
    def token(self) -> str:
        """Names this very process, in a form that can be stored."""
        return f"{self.pid}:{self.started}:{_boot() if HAS_PROC else _HASHED}:{_namespace()}"

    @property
    def words(self) -> list[str]:
        """The process's command line."""
        if HAS_PROC:
            return _text(f"/proc/{self.pid}/cmdline").rstrip("\0").split("\0")
        return withoutproc.words(self.pid)

    @property
    def folder(self) -> str | None:
        """The process's working folder, if that can be seen."""
        return _folder_of(self.pid)

    @property
    def environment(self) -> dict[str, str]:
        """The variables that the process was started with."""
        if not HAS_PROC:
            return withoutproc.environment(self.pid)
        pairs = (entry.partition("=") for entry in _text(f"/proc/{self.pid}/environ").split("\0"))
        return {name: value for name, _, value in pairs}

    @property
    def adopts_orphans(self) -> bool:
        """Whether it is the first process, or the systemd that does that job for one user."""
        return self.pid == 1 or os.path.basename(self.words[0]) == "systemd"

    @property
    def age(self) -> float:
        """The fewest seconds that can have passed since the process started."""
        if not HAS_PROC:
            return withoutproc.age(self.pid)
        # Its start is rounded down to a clock tick, so it may have been almost a tick later.
        latest_start = (self.started + 1) / os.sysconf("SC_CLK_TCK")
        return time.clock_gettime(time.CLOCK_BOOTTIME) - latest_start


def find(pid: int) -> Process | None:
    """Returns a process, or None if it has ended."""
    if not HAS_PROC:
        found = withoutproc.parent_and_identity(pid)
        return Process(pid, *found) if found else None
    # The name comes first, in brackets, and may hold anything.
    fields = _text(f"/proc/{pid}/stat").rpartition(")")[2].split()
    if len(fields) < 20 or fields[0] in ("Z", "X"):
        return None
    return Process(pid, parent=int(fields[1]), started=int(fields[19]))


def own_token() -> str:
    process = find(os.getpid())
    return process.token if process else ""


def is_alive(token: str) -> bool | None:
    """Whether the process that a token names still runs. None if that cannot be seen from here."""
    pid, _, rest = token.partition(":")
    if not pid.isdecimal() or rest.count(":") != 2 or not rest.endswith(f":{_namespace()}"):
        return None
    process = find(int(pid))
    if process is None and not HAS_PROC:
        return None if withoutproc.is_hidden(int(pid)) else False
    if not HAS_PROC and f":{_HASHED}:" not in token:
        return None  # Some process has its number, but their starts cannot be compared.
    return process is not None and process.token == token


def of_token(token: str) -> Process | None:
    return find(int(token.partition(":")[0])) if is_alive(token) else None


def wait_until(look: Callable[[], T], seconds: float, pause: float = 0.02) -> T:
    """Waits for another process, until `look` finds something. Returns the last look's result."""
    give_up = time.monotonic() + seconds
    while not (found := look()) and time.monotonic() < give_up:
        time.sleep(pause)
    return found


def wait_for_the_end_of(tokens: list[str], seconds: float) -> bool:
    """Returns whether all of these processes ended in time."""
    return wait_until(lambda: not any(map(is_alive, tokens)), seconds)


def ancestors() -> Iterator[Process]:
    """Yields this process's parent, then its parent, and so on."""
    pid = os.getppid()
    while pid > 0 and (process := find(pid)):
        yield process
        pid = process.parent


def descendants(process: Process) -> Iterator[Process]:
    """Yields all that a process has started."""
    if not HAS_PROC:
        yield from filter(None, map(find, withoutproc.descendants(process.pid)))
        return
    waiting = [process.pid]
    while waiting:
        folder = f"/proc/{waiting.pop()}/task"
        for thread in _names(folder):
            for pid in _text(f"{folder}/{thread}/children").split():
                if child := find(int(pid)):
                    waiting.append(child.pid)
                    yield child


def working_in(folder: str, *, or_below: bool = False) -> list[Process]:
    """Returns the processes whose working folder this is."""
    found, folder = [], real_path(folder)
    for pid in _all_pids():
        own = _folder_of(pid) or ""
        if own == folder or (or_below and own.startswith(f"{folder}/")):
            found.append(find(pid))
    return [process for process in found if process]


def started_with(variable: str, value: str) -> list[Process]:
    """Returns the processes that were given this value in their environment."""
    everyone = filter(None, map(find, _all_pids()))
    return [process for process in everyone if process.environment.get(variable) == value]


def _all_pids() -> list[int]:
    if HAS_PROC:
        return [int(name) for name in _names("/proc") if name.isdecimal()]
    return withoutproc.all_pids()


def _folder_of(pid: int) -> str | None:
    if not HAS_PROC:
        return withoutproc.folder(pid)
    with suppress(OSError):
        return os.readlink(f"/proc/{pid}/cwd")
    return None


@cache
def _boot() -> str:
    return _text("/proc/sys/kernel/random/boot_id")[:8]


@cache
def _namespace() -> str:
    """Returns this process's pid namespace: a container or a sandbox has numbers of its own."""
    if HAS_PROC:
        with suppress(OSError):
            return "".join(filter(str.isdigit, os.readlink("/proc/self/ns/pid")))
    return ""


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""
