"""Reads and writes the files in local/index/, each of which only saves work.

One that is missing, damaged or foreign reads as None, and one that cannot be written is skipped.
`oa status` uses this before anything else is loaded, so it needs the standard library alone.
"""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk, fence

_SEAL_SIZE = 4


def _seal(path: Path, content: bytes) -> bytes:
    """Returns a checksum of the content and its folder, so that a committed file never passes."""
    place = f"{path.parent.stat().st_ino}/{path.name}".encode()
    return zlib.crc32(content, zlib.crc32(place)).to_bytes(_SEAL_SIZE)


def read(path: Path) -> bytes | None:
    with suppress(OaError, OSError):
        if data := disk.read(path):
            content = data[_SEAL_SIZE:]
            if data[:_SEAL_SIZE] == _seal(path, content):
                return content
    return None


def can_write_in(folder: Path) -> bool:
    """Makes the folder if local/ is there, and tells whether files can go in it."""
    with suppress(OSError):
        if not folder.parent.is_dir():
            return False
        fence.make_folder(folder)
        # A local/ that another program made may not keep itself out of git.
        with suppress(FileExistsError), _new_file(folder / ".gitignore", 0o666) as ignore:
            ignore.write(b"*\n")
        return os.access(folder, os.W_OK | os.X_OK)
    return False


def write(path: Path, content: bytes, *, mode: int) -> None:
    """Replaces a file at once. It does not wait for the disk, as the seal shows a torn one."""
    if not can_write_in(path.parent):
        return
    temporary = path.with_name(f"{os.urandom(6).hex()}.tmp")
    with suppress(OSError):
        try:
            with _new_file(temporary, mode) as file:
                file.writelines([_seal(path, content), content])
            fence.rename(temporary, path)
        finally:
            fence.remove(temporary)


def _new_file(path: Path, mode: int) -> BinaryIO:
    return open(fence.open_file(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb")
