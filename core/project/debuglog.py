"""Keeps the log that OA_DEBUG asks for: each run, and each failure with its traceback.

The log is for attaching to a report. So it holds no argument's value and no error's text, either of
which can quote a password, a message or code.

Nothing here raises or prints. Hooks call it, so it uses the standard library alone.
"""

import os
import re
import stat
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from oa_tui.core.base import clock
from oa_tui.core.base.authority import state_folder
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import printable

MOST = 1 << 20
"""A log of more bytes than this becomes debug.old, in place of the one before."""
_LONGEST_ENTRY = 16_000
_TAKE_A_VALUE = ("--dir", "--as", "--session")
_GROUPS = ("hook", "todo", "workers")
"""The commands whose next word is a name too."""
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
        from importlib.metadata import version

        command = " ".join(["oa", *_without_values(arguments)])
        python, system = sys.version.split()[0], os.uname()
        versions = f"oa {version('oa-tui')}, Python {python}, {system.sysname} {system.release}"
        _append(f"ran {command} ({versions})")


def _without_values(arguments: Sequence[str]) -> Iterator[str]:
    """Yields a command's name and the names of its options, and `…` for every other word."""
    names_to_come, has_options, previous = 1, True, ""
    for word in arguments:
        has_options = has_options and word != "--"
        name, equals, _ = word.partition("=")
        if has_options and re.fullmatch(r"--[a-z-]{2,20}|-[a-z]", name):
            yield f"{name}=…" if equals else name
        elif names_to_come and previous not in _TAKE_A_VALUE:
            yield word if re.fullmatch(r"[a-z:]{1,20}", word) else "…"
            names_to_come = 1 if word in _GROUPS else 0
        else:
            yield "…"
        previous = word


def failure(where: str, error: BaseException) -> None:
    """Logs the kind and the traceback of an exception and of its causes."""
    if not is_on():
        return
    with suppress(Exception):
        _append(f"{where} failed\n{''.join(_tracebacks(error))}")


def _tracebacks(error: BaseException) -> Iterator[str]:
    import traceback

    waiting, seen = [error], set[int]()
    while waiting:
        if id(each := waiting.pop()) in seen:
            continue
        yield "Caused by:\n" if seen else "Traceback (most recent call last):\n"
        seen.add(id(each))
        yield from traceback.format_tb(each.__traceback__)
        yield f"{_kind_of(each)}\n"
        if cause := each.__cause__ or each.__context__:
            waiting.append(cause)
        if isinstance(each, BaseExceptionGroup):
            waiting += each.exceptions


def _kind_of(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, OaError):
        return f"{name}: {error.error}, check {error.check}"
    if isinstance(error, OSError) and error.errno:
        return f"{name}: {os.strerror(error.errno)}"
    return name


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
