"""Writes one file so that a crash leaves its old content or its new one."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from oa_tui.core.base.errors import io_errors
from oa_tui.core.base.files import fence

TEMPORARY = ".oa-tmp"
"""Ends the name of a file that is about to be renamed."""
PRIVATE = 0o600
"""The mode of a file that may hold prompts, code, command output or passwords."""
ANY_MODE = 0o7777

_waits_for_the_drive = ContextVar("waits_for_the_drive", default=True)


def sync(descriptor: int) -> None:
    """Returns once a file or a folder would survive a power cut.

    On macOS `fsync` stops at the drive's own cache, and it takes `F_FULLFSYNC` to empty that.
    """
    os.fsync(descriptor)
    if (full_sync := getattr(fcntl, "F_FULLFSYNC", None)) and _waits_for_the_drive.get():
        try:
            fcntl.fcntl(descriptor, full_sync)
        except OSError as failure:
            if failure.errno in (errno.EIO, errno.ENOSPC):
                raise  # Any other error says that this file system has no such call.


@contextmanager
def without_waiting_for_the_drive() -> Iterator[None]:
    """Leaves out `F_FULLFSYNC`, which can take longer than all the rest of a hook."""
    earlier = _waits_for_the_drive.set(False)
    try:
        yield
    finally:
        _waits_for_the_drive.reset(earlier)


def write_synced(path: Path, data: bytes, like: Path | None = None, most: int = ANY_MODE) -> None:
    """Writes a new file through to the disk. It has the owner and mode of `like`, within `most`."""
    fence.remove(path)
    status = like.stat() if like is not None and like.exists() else None
    mode = (status.st_mode if status else 0o666) & most
    with open(fence.open_file(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        if status:
            os.fchmod(file.fileno(), mode)
            with suppress(OSError):
                os.fchown(file.fileno(), status.st_uid, status.st_gid)
        file.write(data)
        file.flush()
        sync(file.fileno())


def replace(path: Path, data: bytes, most: int = ANY_MODE, *, may_make_folder: bool = True) -> None:
    """Replaces one file atomically, outside any change to a board. Its mode stays within `most`."""
    with io_errors("write", path):
        target = fence.followed(path)
        temporary = target.with_name(f".{target.name}.{os.getpid()}{TEMPORARY}")
        require_regular(target)
        if may_make_folder and not target.parent.is_dir():
            fence.make_folder(target.parent)
        try:
            write_synced(temporary, data, like=target, most=most)
            fence.rename(temporary, target)
        except BaseException:
            fence.remove(temporary)
            raise


def require_regular(target: Path) -> None:
    """Refuses a device or a pipe, which a rename would replace instead of writing to."""
    if target.exists() and not target.is_file():
        raise OSError(0, "not a regular file")


def append(log: Path, size: int, lines: bytes) -> None:
    """Writes `lines` at the offset `size`, over whatever part of them an earlier try left."""
    descriptor = fence.open_regular(log, os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW)
    with open(descriptor, "ab") as file:
        size = min(size, os.fstat(descriptor).st_size)
        file.truncate(size)
        whole = size == 0 or os.pread(descriptor, 1, size - 1) == b"\n"
        file.write(lines if whole else b"\n" + lines)
        file.flush()
        sync(descriptor)


def append_privately(log: Path, text: str) -> None:
    """Adds text to a log that only the user can read."""
    fence.make_folder(log.parent)
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
    with open(fence.open_regular(log, flags, PRIVATE), "ab") as file:
        file.write(text.encode(errors="replace"))
