"""Takes the operating system's lock on a file or a folder, waiting for a limited time."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oa_tui.core.base.errors import OaError, invalid, io_errors
from oa_tui.core.base.files import fence

DEFAULT_WAIT = 20.0
_POLL = 0.005


def default_wait() -> float:
    given = os.environ.get("OA_LOCK_TIMEOUT") or DEFAULT_WAIT
    try:
        if 0 <= (wait := float(given)) < 1e6:
            return wait
    except ValueError:
        pass
    raise invalid(f"OA_LOCK_TIMEOUT is {given!r}.", "Set it to a number of seconds.")


@contextmanager
def locked(
    path: Path, wait: float, busy: OaError | None = None, *, may_make: bool = True
) -> Iterator[None]:
    """Holds a lock on a folder, or on a file that is made if need be. It dies with its process."""
    give_up = time.monotonic() + wait
    with io_errors("lock", path):
        while (descriptor := _try_lock(path, may_make=may_make)) is None:
            if time.monotonic() >= give_up:
                raise busy or held_too_long(path, wait)
            time.sleep(_POLL)
    try:
        yield
    finally:
        os.close(descriptor)


@contextmanager
def passing(path: Path, wait: float, busy: OaError | None = None) -> Iterator[None]:
    """Like `locked`, for a file that is there only while its lock is held."""
    with locked(path, wait, busy):
        try:
            yield
        finally:
            with suppress(OSError):
                fence.remove(path)


def _try_lock(path: Path, *, may_make: bool) -> int | None:
    """Returns the descriptor that holds the lock, or None if another does."""
    if is_folder := path.is_dir():
        descriptor = fence.open_file(path, os.O_RDONLY)
    elif may_make:
        fence.make_folder(path.parent)
        descriptor = fence.open_file(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    else:
        descriptor = fence.open_file(path, os.O_RDWR | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    except OSError:
        if not is_folder:  # Network file systems lock only files.
            os.close(descriptor)
            raise
    if not is_folder and os.fstat(descriptor).st_nlink == 0:  # Its last holder has removed it.
        os.close(descriptor)
        return _try_lock(path, may_make=may_make)
    return descriptor


def held_too_long(path: Path, wait: float) -> OaError:
    return OaError(
        "timeout",
        f"Another process has held {path} for over {wait:g} s. Nothing was changed.",
        "Try again. If it lasts, end the process that is stuck; its lock goes with it.",
        check="lock",
    )
