"""Spares the `oa` program work on its way in and out. The Python API does none of this."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType

_PLUGIN_LOADER = "pydantic.plugin._loader"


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
    _do_without_pydantic_plugins()
    status = program()
    sys.exit(status)


def _do_without_pydantic_plugins() -> None:
    """Stands in for pydantic's search for plugins, whose imports are a tenth of a command's time.

    Its own switch, an environment variable, comes after those imports, and agents would inherit
    it. If pydantic moves the search, this stand-in merely goes unused.
    """
    loader = ModuleType(_PLUGIN_LOADER)
    vars(loader)["get_plugins"] = lambda: ()
    sys.modules.setdefault(_PLUGIN_LOADER, loader)
