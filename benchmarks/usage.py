"""The memory and processor time of a process group, from Linux's /proc."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.failure import require

# Positions in /proc/PID/stat, counted from the field after the program's name.
_GROUP, _USER_TICKS, _SYSTEM_TICKS, _RESIDENT_PAGES = 2, 11, 12, 21


def megabytes(group: int) -> float:
    return _total(group, _RESIDENT_PAGES) * os.sysconf("SC_PAGE_SIZE") / 2**20


def peak_megabytes(process: int) -> float:
    """Return the most resident memory that one process has had."""
    path = Path(f"/proc/{process}/status")
    lines = path.read_text().splitlines() if path.exists() else []
    peaks = [int(line.split()[1]) for line in lines if line.startswith("VmHWM:")]
    require(peaks, "needs Linux's /proc, and a program that still runs")
    return peaks[0] / 1024


def cpu_seconds(group: int) -> float:
    return _total(group, _USER_TICKS, _SYSTEM_TICKS) / os.sysconf("SC_CLK_TCK")


def cpu_percent(pids: list[int], seconds: float) -> float:
    """Return how much of a core some processes and their children use over the next seconds."""

    def used() -> float:
        # The first four are the user and system times of a process and of its finished children.
        return sum(sum(psutil.Process(pid).cpu_times()[:4]) for pid in pids)

    before, started = used(), time.perf_counter()
    time.sleep(seconds)
    return 100 * (used() - before) / (time.perf_counter() - started)


def _total(group: int, *positions: int) -> int:
    require(Path("/proc/self/stat").exists(), "needs Linux's /proc")
    values = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_bytes().rpartition(b")")[2].split()
            if int(fields[_GROUP]) == group and fields[0] != b"Z":
                values += [int(fields[position]) for position in positions]
    require(values, "the program ended early")
    return sum(values)
