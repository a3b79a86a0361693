"""Measures the memory, CPU time and processes of a sandbox as a whole.

The kernel's own limits are for each process, and leave out shared memory, so a command that
starts others would multiply them.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base.errors import OaError
from oa_tui.core.work.manifests.model import Limits


class _Process(NamedTuple):
    pid: int
    ticks: int
    """Its own, and those of the children that it has waited for."""
    pages: int
    threads: int


def check(limits: Limits, pid: int) -> None:
    """Raises if the processes under `pid` are together over a limit.

    None can leave that tree, as the sandbox's first process adopts every orphan.
    """
    tree = _tree(pid)
    # The first is the sandbox's own.
    if (threads := sum(process.threads for process in tree[1:])) > limits.max_processes:
        raise exceeded(limits, "max_processes", threads)
    minutes = sum(process.ticks for process in tree) / os.sysconf("SC_CLK_TCK") / 60
    if minutes > limits.max_cpu_minutes:
        raise exceeded(limits, "max_cpu_minutes", minutes)
    # Resident sizes are cheap to read, but count a shared page once for each of its users.
    if sum(map(_resident, tree)) > limits.max_memory_mb:
        # Shares shift when a process ends, so one pass can count a page twice.
        megabytes = min(sum(map(_share, tree)) for _ in range(2))
        if megabytes > limits.max_memory_mb:
            raise exceeded(limits, "max_memory_mb", megabytes)


def has_full_file(limits: Limits, folders: Iterable[Path], since: float) -> bool:
    """Tells whether a file written since then has exactly the size at which the kernel stops it."""
    for top in folders:
        for folder, _, names in os.walk(top):
            for name in names:
                with suppress(OSError):
                    found = os.lstat(os.path.join(folder, name))
                    if found.st_size == limits.max_written_bytes and found.st_mtime >= since:
                        return True
    return False


def exceeded(limits: Limits, name: str, actual: float | None = None) -> OaError:
    value = getattr(limits, name)
    return OaError(
        "resource_limit_exceeded",
        f"The command reached the sandbox's {name} ({value:g}), so all of it was ended.",
        "Raise it in the manifest.",
        limit_type=name,
        limit_value=value,
        actual_value=None if actual is None else round(actual, 3),
    )


def _tree(root: int) -> list[_Process]:
    children = defaultdict(list)
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError):
            fields = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()
            ticks = sum(map(int, fields[11:15]))
            process = _Process(int(name), ticks, pages=int(fields[21]), threads=int(fields[17]))
            children[int(fields[1])].append(process)
    tree = children.pop(root, [])
    for process in tree:
        tree += children.pop(process.pid, [])
    return tree


def _resident(process: _Process) -> float:
    return process.pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def _share(process: _Process) -> float:
    """Returns a process's megabytes, with each shared page divided among its users."""
    folder = Path("/proc", str(process.pid))
    try:
        found = re.search(r"^Pss: +(\d+)", (folder / "smaps_rollup").read_text(), re.MULTILINE)
    except ProcessLookupError:
        return 0
    except OSError:
        return _resident(process) if folder.exists() else 0
    return int(found[1]) / 1024 if found else 0
