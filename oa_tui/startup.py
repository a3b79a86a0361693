"""Spares the `oa` program work on its way in and out. The Python API does none of this."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress


def run_and_exit(program: Callable[[], int]) -> None:
    """Runs a program that returns an exit status, and ends the process with that."""
    status: int | None = None

    def leave_at_once() -> None:
        """Skips taking every module and task apart. Threads and other exit handlers are done."""
        if status is not None:
            for stream in (sys.stdout, sys.stderr):
                with suppress(OSError, ValueError, AttributeError):
                    stream.flush()
            os._exit(status)

    atexit.register(leave_at_once)  # The first to be registered is the last to run.
    # Start-up only builds long-lived objects. Commands that keep running turn this back on.
    gc.disable()
    status = program()
    sys.exit(status)
