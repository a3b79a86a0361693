"""Gives each task's worktree a port of its own, among all of the user's projects."""

import errno
import os
import socket
import zlib
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base import authority, processes
from oa_tui.core.base.errors import conflict, io_errors
from oa_tui.core.base.files import atomic, disk, jsontext, lock
from oa_tui.core.git.environment import PORT

_PORTS = range(20000, 30000)
"""Above those that servers take by default, and below those that systems hand to clients."""
_ADDRESSES = (
    (socket.AF_INET, "127.0.0.1"),
    (socket.AF_INET, "0.0.0.0"),
    (socket.AF_INET6, "::1"),
    (socket.AF_INET6, "::"),
)


def of_worktree(top: Path) -> int:
    """Returns a worktree's port. It changes only if a stranger to the task has taken it.

    So it may be busy, with a server that was started in the task's shell.
    """
    with io_errors("create", authority.state_folder()):
        path = authority.make_state_folder() / "ports.json"
    with lock.locked(path.with_suffix(".lock"), lock.default_wait()):
        given = _given(path)
        port = given.get(str(top))
        if port is None or not (is_free(port) or _is_known_to_a_process(port)):
            port = given[str(top)] = _new_port(top, set(given.values()))
            atomic.replace(path, jsontext.pretty(given))
    return port


def is_free(port: int) -> bool:
    for family, address in _ADDRESSES:
        try:
            with socket.socket(family) as probe:
                # Or the connections of a server that has just ended would count.
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((address, port))
        except OSError as failure:
            if failure.errno == errno.EADDRINUSE:  # Any other means that there is no such address.
                return False
    return True


def _given(path: Path) -> dict[str, int]:
    """Returns the port of each worktree that is still there. A damaged file holds none."""
    with suppress(ValueError, TypeError):
        stored = dict(jsontext.loads(disk.read(path, disk.MAX_SMALL) or b"{}"))
        return {top: port for top, port in stored.items() if port in _PORTS and os.path.isdir(top)}
    return {}


def _is_known_to_a_process(port: int) -> bool:
    return bool(processes.started_with(PORT, str(port)))


def _new_port(top: Path, taken: set[int]) -> int:
    """Begins at a place that the path decides, so a worktree that is made again gets the same."""
    first = zlib.crc32(os.fsencode(top))
    for step in range(len(_PORTS)):
        port = _PORTS[(first + step) % len(_PORTS)]
        if port not in taken and is_free(port):
            return port
    reason = f"No port from {_PORTS[0]} to {_PORTS[-1]} is free."
    raise conflict(reason, "End some servers, and try again.", check="port")
