"""Keeps the log that OA_DEBUG asks for: each run, and each failure with its traceback.

Nothing here raises or prints. Hooks call it, so it uses the standard library alone.
"""

import os
import stat
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from oa_tui.core import clock
from oa_tui.core.project import state_folder
from oa_tui.core.text import one_line, printable, shorten

MOST = 1 << 20
"""A log of more bytes than this becomes debug.old, in place of the one before."""
_LONGEST_ENTRY = 16_000
_OFF = ("", "0", "false", "no", "off")


def is_on() -> bool:
    return os.environ.get("OA_DEBUG", "").lower() not in _OFF


def path() -> Path:
    return state_folder() / "debug.log"


def start(arguments: Sequence[str]) -> None:
    """Logs this run, and from now on any exception that ends it or one of its threads."""
    if not is_on():
        return
    _log_uncaught()
    with suppress(Exception):
        import shlex
        from importlib.metadata import version

        command = one_line(shlex.join(["oa", *(shorten(word, 200) for word in arguments)]))
        python, system = sys.version.split()[0], os.uname()
        versions = f"oa {version('oa-tui')}, Python {python}, {system.sysname} {system.release}"
        _append(f"ran {command} ({versions})")


def failure(where: str, error: BaseException) -> None:
    """Logs an exception with its traceback and its causes, but no variable's value."""
    if not is_on():
        return
    with suppress(Exception):
        import traceback

        _append(f"{where} failed\n{''.join(traceback.format_exception(error))}")


def _log_uncaught() -> None:
    print_for_program, print_for_thread = sys.excepthook, threading.excepthook

    def in_program(
        kind: type[BaseException], error: BaseException, frames: TracebackType | None
    ) -> None:
        failure("program", error)
        print_for_program(kind, error, frames)

    def in_thread(uncaught: threading.ExceptHookArgs) -> None:
        if uncaught.exc_value:
            failure("thread", uncaught.exc_value)
        print_for_thread(uncaught)

    sys.excepthook, threading.excepthook = in_program, in_thread


def _append(text: str) -> None:
    """Adds an entry in one write, so that those of several processes do not mix."""
    if len(text) > _LONGEST_ENTRY:
        half = _LONGEST_ENTRY // 2
        text = f"{text[:half]}\n[cut]\n{text[-half:]}"
    # Only an entry's first line starts at the margin, whatever an error's text holds.
    text = printable(text.rstrip()).replace("\n", "\n  ")
    entry = f"{clock.iso(clock.now())} {os.getpid()} {threading.current_thread().name} {text}\n"
    log = path()
    log.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        if log.lstat().st_size > MOST:
            log.replace(log.with_suffix(".old"))
    # A link is not followed, and a pipe is not waited for.
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    with open(os.open(log, flags, 0o600), "wb", buffering=0) as file:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            os.fchmod(file.fileno(), 0o600)
            file.write(entry.encode())
