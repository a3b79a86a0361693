"""Runs git or gh against a deadline, and with no way to ask for a password."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base.errors import OaError, invalid, io_errors
from oa_tui.core.git import environment

SECONDS = 20.0
"""How long a round or a claim may take in all, unless OA_SYNC_TIMEOUT says otherwise."""
GRACE = 0.35
"""The seconds that the children of an ended git get to finish, and then to clear up."""

_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "LC_ALL": "C",  # Some of git's messages are read.
}

Done = subprocess.CompletedProcess[bytes]


class Deadline:
    def __init__(self, seconds: float | None = None) -> None:
        given = seconds or os.environ.get("OA_SYNC_TIMEOUT") or SECONDS
        self.seconds = 0.0
        with suppress(ValueError):
            self.seconds = float(given)
        if not 0 < self.seconds < 1e6:
            raise invalid(f"OA_SYNC_TIMEOUT is {given!r}.", "Set it to a number of seconds.")
        self.is_called_off = False
        """Any thread may set this, and whatever waits for the deadline then gives up."""
        self._end = time.monotonic() + self.seconds

    @property
    def left(self) -> float:
        return 0 if self.is_called_off else max(0, self._end - time.monotonic())

    def missed(self, what: str) -> OaError:
        return OaError(
            "timeout",
            f"{what} within {self.seconds:g} s.",
            "Try again, or allow more seconds with OA_SYNC_TIMEOUT.",
            check="sync_timeout",
        )


def run(
    words: Sequence[str],
    folder: Path,
    deadline: Deadline,
    stdin: bytes = b"",
    *,
    program: str = "git",
    variables: Mapping[str, str] = _VARIABLES,
) -> Done | None:
    """Returns None if git was not done in time. It is then ended, with all that it started."""
    if not deadline.left:
        return None
    with io_errors("run", Path(program)):
        process = subprocess.Popen(
            [program, *words],
            cwd=folder,
            env=environment.for_children() | dict(variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # Without a terminal, ssh cannot ask either.
        )
    with process:
        try:
            to_send: bytes | None = stdin
            while deadline.left:
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(to_send, min(0.2, deadline.left))
                    return subprocess.CompletedProcess(words, process.returncode, output, errors)
                to_send = None
            return None
        finally:
            if process.returncode is None:
                _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    """Ends git, and then whatever it started that does not stop by itself.

    A remote in a folder is served by git's own child, which a signal could catch just as it takes
    the ref's lock. That lock would stay, and refuse every clone's push.
    """
    process.terminate()
    for number in (signal.SIGTERM, signal.SIGKILL):
        # The children share git's pipes, so this waits for them too.
        with suppress(OSError, subprocess.TimeoutExpired):
            process.communicate(timeout=GRACE)
        with suppress(OSError):
            os.killpg(process.pid, number)
