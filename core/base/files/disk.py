"""Reads whole files within the size limit, and notices cheaply when they have changed."""

import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from oa_tui.core.base.errors import OaError, io_errors, over_limit
from oa_tui.core.base.files import fence

MAX_FILE = 256 * 1024 * 1024
MAX_SMALL = 8 * 1024 * 1024
"""For a file that is one JSON value, and so is parsed whole: a TODO list, or settings."""
# File times are coarse: two writes this close together may leave the same one.
_CLOCK_TICK_NS = 20_000_000

T = TypeVar("T")


class FileSignature(NamedTuple):
    """Tells one version of a file from the next, without its contents."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int
    """When the contents or the metadata last changed. No program can set it back."""


Signature = FileSignature | None
"""None stands for a file that is missing or out of reach."""


def too_large(path: Path, size: int, limit: int = MAX_FILE) -> OaError:
    return over_limit(
        f"{path.name} is over the limit of {limit >> 20} MB for this file.",
        "Move old entries out of it; `oa archive` does that for closed tasks.",
        "file_bytes",
        limit,
        size,
    )


def read(path: Path, limit: int = MAX_FILE) -> bytes | None:
    """Returns a file's bytes, or None when there is no such file."""
    with io_errors("read", path):
        try:
            descriptor = fence.open_regular(path, os.O_RDONLY)
        except FileNotFoundError:
            if path.is_symlink():
                raise
            return None
        with open(descriptor, "rb", buffering=0) as file:
            if (length := os.fstat(descriptor).st_size) > limit:
                raise too_large(path, length, limit)
            return file.read()


def parsed(path: Path, parse: Callable[[bytes], T], limit: int = MAX_FILE) -> T | None:
    """Returns a file's value, or None if it is missing, out of reach, broken or half written."""
    try:
        return parse(read(path, limit) or b"")
    except (OaError, ValueError, RecursionError):
        return None


def holds(path: Path, expected: bytes | None) -> bool:
    """Tells whether a file has exactly these bytes, without a second copy of it in memory."""
    if not expected:
        return read(path) == expected
    if size(path) != len(expected):
        return False
    with io_errors("read", path), open(fence.open_regular(path, os.O_RDONLY), "rb", 0) as file:
        at = 0
        while (block := file.read(1 << 18)) and expected.startswith(block, at):
            at += len(block)
        return not block and at == len(expected)


def signature(path: Path | str) -> Signature:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return FileSignature(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def has_settled(found: Signature) -> bool:
    """Tells whether a file is old enough that another write would change its signature."""
    return found is None or abs(time.time_ns() - found.changed_ns) > _CLOCK_TICK_NS


def size(path: Path | str) -> int:
    """Returns a file's size in bytes, or 0 when there is no such file."""
    found = signature(path)
    return found.size if found else 0


def modified_ns(path: Path | str) -> int:
    """Returns when a file was last modified, or 0 when there is no such file."""
    found = signature(path)
    return found.modified_ns if found else 0


def signatures(folder: Path) -> list[Signature]:
    """Returns the signature of each visible file in a folder, in the order of their names."""
    prefix = f"{folder}/"
    return [signature(prefix + name) for name in listing(folder, "")]


def listing(folder: Path, suffix: str, *, strict: bool = False) -> list[str]:
    """Returns the names of a folder's visible files. With `strict`, an unreadable folder raises."""
    with io_errors("read", folder):
        try:
            names = fence.names_in(folder)
        except OSError as failure:
            if strict and not isinstance(failure, FileNotFoundError | NotADirectoryError):
                raise
            return []
    return sorted(name for name in names if name.endswith(suffix) and not name.startswith("."))


def files_with(folder: Path, names: list[str], text: bytes) -> set[str]:
    """Returns those of a folder's small files that have a text in them. No link is followed."""
    found = set()
    with suppress(OSError):
        for name, descriptor in fence.open_each(folder, names):
            status = os.fstat(descriptor)
            is_small_file = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_SMALL
            if is_small_file and text in os.read(descriptor, status.st_size):
                found.add(name)
    return found


class Cached(Generic[T]):
    """Holds a file's parsed value, and parses it again only when the file may have changed."""

    def __init__(self, path: Path, load: Callable[[Path, T | None], T]) -> None:
        self.path, self._name = path, str(path)
        self._load = load
        self._value: T | None = None
        self._signature: Signature = None
        self._trusted = False

    def get(self, *, fresh: bool = False) -> T:
        current = signature(self._name)
        if self._value is None or fresh or not self._trusted or current != self._signature:
            trusted = has_settled(current)
            self._value = self._load(self.path, self._value)
            self._signature, self._trusted = current, trusted
        return self._value
