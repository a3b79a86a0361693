"""Writes one file so that a crash leaves its old content or its new one."""

import os
from contextlib import suppress
from pathlib import Path

from oa_tui.core.errors import io_errors

TEMPORARY = ".oa-tmp"
"""Ends the name of a file that is about to be renamed."""


def write_synced(path: Path, data: bytes, like: Path | None = None) -> None:
    """Write a new file through to the disk, with the mode and owner of `like`."""
    path.unlink(missing_ok=True)
    with open(path, "xb") as file:
        if like is not None and like.exists():
            status = like.stat()
            os.fchmod(file.fileno(), status.st_mode & 0o7777)
            with suppress(OSError):
                os.fchown(file.fileno(), status.st_uid, status.st_gid)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def replace(path: Path, data: bytes) -> None:
    """Replace one file atomically, outside any board."""
    target = path.resolve()
    temporary = target.with_name(f".{target.name}.{os.getpid()}{TEMPORARY}")
    with io_errors("write", path):
        require_regular(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            write_synced(temporary, data, like=target)
            os.replace(temporary, target)
        finally:
            temporary.unlink(missing_ok=True)


def require_regular(target: Path) -> None:
    """A rename would replace a device or a pipe itself, instead of writing to it."""
    if target.exists() and not target.is_file():
        raise OSError(0, "not a regular file")


def append(log: Path, size: int, lines: bytes) -> None:
    """Put `lines` at `size`, over whatever part of them an earlier try left."""
    descriptor = os.open(log, os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o666)
    with open(descriptor, "ab") as file:
        size = min(size, os.fstat(descriptor).st_size)
        file.truncate(size)
        whole = size == 0 or os.pread(descriptor, 1, size - 1) == b"\n"
        file.write(lines if whole else b"\n" + lines)
        file.flush()
        os.fsync(descriptor)
