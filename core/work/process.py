"""Runs a worker's command or a test in a process group of its own, against a deadline."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from oa_tui.core.base.errors import OaError, io_errors, over_limit

_MAX_OUTPUT = 32 * 1024 * 1024
_MAX_AT_ONCE = 16 * 1024
_TAIL = 4000
_WATCH_EVERY = 0.25
# Ends the group when its stdin closes, which it does however the runner dies.
_WATCHDOG = 'read _; kill -s KILL -- "-$0"'


class Finished(NamedTuple):
    status: int | None
    """None when the deadline came first."""
    output: bytes
    last_lines: list[str]
    """The end of what it wrote to stderr."""
    began: float
    """When it started, by the clock that dates files."""

    @property
    def tail(self) -> str:
        """The end of all that it printed, for a person to read."""
        return _tail(self.last_lines, self.output)


def run(
    command: Sequence[str],
    *,
    folder: Path,
    environment: Mapping[str, str],
    stdin: bytes,
    deadline: float,
    relay: Callable[[str], None],
    prepare: Callable[[], None] | None = None,
    watch: Callable[[int], None] = lambda _pid: None,
) -> Finished:
    """Runs a command until it ends or the deadline passes, then ends its whole process group.

    Each line on stderr goes to `relay` as it comes, and `watch` may raise to stop the command.
    """
    lines: list[str] = []
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        given.write(stdin)
        given.seek(0)
        began = os.fstat(given.fileno()).st_mtime
        with io_errors("run", Path(command[0])):
            child = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=given,
                stdout=output,
                stderr=errors,
                start_new_session=True,
                preexec_fn=prepare,
            )
        watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, str(child.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        status, heard, watched = None, 0, time.monotonic()
        try:
            while status is None and time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    status = child.wait(0.05)
                _check_size(output, errors)
                if status is None and time.monotonic() - watched > _WATCH_EVERY:
                    watch(child.pid)
                    watched = time.monotonic()
                news, heard = _new_lines(errors, heard, ended=status is not None)
                for line in news:
                    relay(line)
                    lines = [*lines[-39:], line]
        except OaError as error:
            start = max(0, os.fstat(output.fileno()).st_size - _TAIL)
            error.details["output"] = _tail(lines, os.pread(output.fileno(), _TAIL, start))
            raise
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            watchdog.kill()
            watchdog.communicate()
            child.wait()
        output.seek(0)
        return Finished(status, output.read(_MAX_OUTPUT), lines, began)


def _tail(errors: list[str], output: bytes) -> str:
    return "\n".join([*errors, output[-_TAIL:].decode(errors="replace")]).strip()[-_TAIL:]


def _new_lines(file: IO[bytes], heard: int, *, ended: bool) -> tuple[list[str], int]:
    """Returns the whole lines after the offset `heard`, and the next offset.

    Of a flood it returns only the latest, or relaying it would outlast the deadline.
    """
    start = max(heard, os.fstat(file.fileno()).st_size - _MAX_AT_ONCE)
    data = os.pread(file.fileno(), _MAX_AT_ONCE, start)
    if not ended:
        data = data[: data.rfind(b"\n") + 1]
    lines = data.decode(errors="replace").splitlines()
    if start > heard:
        lines.insert(0, f"… {start - heard:,} bytes left out")
    return lines, start + len(data)


def _check_size(*files: IO[bytes]) -> None:
    size = max(os.fstat(file.fileno()).st_size for file in files)
    if size > _MAX_OUTPUT:
        raise over_limit(
            "The command printed over 32 MB.",
            "Have it print less.",
            "output_bytes",
            _MAX_OUTPUT,
            size,
        )
