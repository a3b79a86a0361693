"""Keeps what was derived from a version of tasks.jsonl, so that the next reader need not parse it.

An index file is named after a checksum of the very bytes that it describes, so it cannot be stale,
whatever a file's size and times say. It holds no rule: only answers that the rules gave.
"""

import json
import os
import zlib
from array import array
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pydantic_core

from oa_tui.core.base.files import derived, disk, fence
from oa_tui.core.project.paths import Project
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.tasklines import LineTable
from oa_tui.core.tasks.board import DERIVED, Board, Derived
from oa_tui.core.tasks.queries import columns
from oa_tui.core.tasks.rules import cycles

SMALLEST = 64 * 1024
"""A smaller file is parsed in about the time that its index would take to load."""
_VERSIONS_KEPT = 3
"""A reader may be a write or two behind."""
_KEPT: tuple[Derived[Any], ...] = (*DERIVED, columns.UNFINISHED_BY_COLUMN, cycles.ON_A_LOOP)


class _Stored(NamedTuple):
    """One index file. Each part is a line of JSON but for the last, which is binary."""

    archived_blockers: bytes
    """All that the archive has to do with the answers."""
    ids: bytes
    values: list[bytes]
    """One for each of `_KEPT`."""
    lengths: bytes


class Index:
    """Loads and saves one project's index files."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.may_write = True
        self._asked: tuple[bytes, Path, _Stored | None] | None = None
        """What `table_of` found, which `board` is about to need."""

    @staticmethod
    def is_worth_it(data: bytes | None) -> bool:
        return data is not None and len(data) >= SMALLEST

    def table_of(self, data: bytes) -> LineTable | None:
        """Returns what is on each line of a task file, if it was indexed."""
        if not self.is_worth_it(data):
            return None
        path = self._path_for(data)
        stored = _load(path)
        self._asked = data, path, stored
        return stored and LineTable(json.loads(stored.ids), array("I", stored.lengths))

    def board(self, file: TaskFile, archived: frozenset[str]) -> Board:
        """Returns a file's board, with what the index knows. If that is nothing, indexes it."""
        asked, self._asked = self._asked, None
        if file.failure or not file.data or not self.is_worth_it(file.data):
            return Board(file.tasks, archived)
        if asked and asked[0] is file.data:
            _, path, stored = asked
        else:
            path = self._path_for(file.data)
            stored = _load(path)
        if stored:
            loaders = [partial(json.loads, value) for value in stored.values]
            board = Board(file.tasks, archived, dict(zip(_KEPT, loaders, strict=True)))
            if stored.archived_blockers == _archived_blockers(board):
                return board
        board = Board(file.tasks, archived)
        self._save(path, file, board)
        return board

    def save(self, file: TaskFile, board: Board) -> None:
        self._save(self._path_for(file.data or b""), file, board)

    def _save(self, path: Path, file: TaskFile, board: Board) -> None:
        if not self.may_write or not derived.can_write_in(path.parent):
            return  # Then nothing is derived that this reader has no use for.
        table = file.entries.table
        parts = [_archived_blockers(board), _encoded(table.ids)]
        parts += [_encoded(board.derive(what)) for what in _KEPT]
        with suppress(OSError):
            mode = self._project.tasks.stat().st_mode & 0o666
            derived.write(path, b"\n".join([*parts, table.lengths.tobytes()]), mode=mode)
            _sweep(path.parent)

    def _path_for(self, data: bytes) -> Path:
        return (
            self._project.index_folder
            / f"{len(data)}-{zlib.crc32(data, _code_checksum()):08x}.board"
        )


def may_cover(project: Project, size: int) -> bool:
    """Guesses from its size alone whether a task file has been indexed."""
    return any(name.startswith(f"{size}-") for name in disk.listing(project.index_folder, ".board"))


def _encoded(value: object) -> bytes:
    """Returns one line of JSON. pydantic writes it several times as fast as `json` does."""
    return pydantic_core.to_json(value)


def _load(path: Path) -> _Stored | None:
    parts = (derived.read(path) or b"").split(b"\n", len(_KEPT) + 2)
    if len(parts) < len(_KEPT) + 3:
        return None
    archived_blockers, ids, *values, lengths = parts
    return _Stored(archived_blockers, ids, values, lengths)


def _sweep(folder: Path) -> None:
    """Deletes all but the newest index files, and with them what a killed writer has left."""
    names = [*disk.listing(folder, ".board"), *disk.listing(folder, ".tmp")]
    names.sort(key=lambda name: disk.modified_ns(folder / name))
    for name in names[:-_VERSIONS_KEPT]:
        fence.remove(folder / name)


def _archived_blockers(board: Board) -> bytes:
    """Lists the archived tasks that others link to, as those count as closed."""
    return _encoded(sorted(board.archived.intersection(board.links)) if board.archived else [])


@cache
def _code_checksum() -> int:
    """Returns a checksum of the code that decides what an index holds, from its files' times."""
    core, found = Path(__file__).parents[1], [pydantic_core.__version__]
    for part in ("base", "tasks", "storage"):
        for folder, inner, names in os.walk(core / part):
            inner[:] = sorted(name for name in inner if name != "__pycache__")
            for name in sorted(names):
                status = os.stat(f"{folder}/{name}")
                found.append(f"{name} {status.st_size} {status.st_mtime_ns}")
    return zlib.crc32(" ".join(found).encode())
