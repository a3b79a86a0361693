"""The safe copy's files: the board as oa last acknowledged it, and the changes that led there.

`state.json` names every other file, with its size and checksum. So files are added or grown first,
and replacing `state.json` makes all of that count at once.
"""

import re
import zlib
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from oa_tui.core.base.checkouts import SAFE_STATE
from oa_tui.core.base.errors import OaError, invalid, io_errors
from oa_tui.core.base.files import atomic, disk, fence, jsontext
from oa_tui.core.base.model import Members, Model, Time, reading
from oa_tui.core.project.paths import Project
from oa_tui.core.storage import commit
from oa_tui.core.storage.commit import Write

PartName = Literal["tasks", "archive", "project", "agents", "changes", "removed", "unreadable"]
"""`unreadable` holds the last good line of each task whose line in the file is damaged."""
_LARGE_PARTS = ("tasks", "archive")
_PART_FILE = re.compile(rf"({'|'.join(get_args(PartName))})-\d+")


class CopyPart(Model):
    """One file of the safe copy."""

    began: int
    """The number of the change that made the file, which is part of its name."""
    size: int
    crc: int | None = None
    """The CRC-32 of those bytes. Format 2 kept none."""

    @classmethod
    def of(cls, data: bytes, began: int) -> "CopyPart":
        return cls(began=began, size=len(data), crc=zlib.crc32(data))


class CopyState(Model):
    """The content of `state.json`: the safe copy's files, and how tasks.jsonl stood to them."""

    version: Literal[1] = 1
    change: int = 0
    """The number of the latest change."""
    parts: Members[PartName, CopyPart] = {}  # noqa: RUF012 - pydantic copies a default.
    written: int = 0
    """The number of the latest change that was also written to tasks.jsonl."""
    written_at: Time | None = None
    branch: str | None = None
    """The branch that was checked out then."""
    head_log_size: int = 0
    """The size of git's log of HEAD then."""
    left_alone: str | None = None
    """If the latest change left tasks.jsonl alone, a fingerprint of that file."""
    went_back: bool = False
    """Whether that file also lacks changes that it once had."""
    notices: Members[str, str] = {}  # noqa: RUF012
    """What a person is yet to be told, by kind."""
    checksum: tuple[int, int] | None = None
    """The number of a change, and the CRC-32 of the rest of this state as that change left it."""

    def sealed(self) -> "CopyState":
        rest = jsontext.compact(self.to_json() | {"checksum": None}).encode()
        return self.model_copy(update={"checksum": (self.change, zlib.crc32(rest))})

    @property
    def is_garbled(self) -> bool:
        """Whether the state fails its checksum. Format 2 left none, or an earlier change's."""
        if self.checksum is None or self.checksum[0] < self.change:
            return False
        return self.checksum != self.sealed().checksum


class PartMissingError(Exception):
    """A file that the state names is gone or differs: a writer has moved on, or it is damaged."""

    def __init__(self, name: PartName, path: Path) -> None:
        super().__init__(path.name)
        self.part, self.file = name, path.name


@dataclass(frozen=True)
class SafeCopy:
    """One state of the safe copy, and the folder that holds its files."""

    folder: Path
    state: CopyState

    def path(self, name: PartName) -> Path:
        return self.folder / f"{name}-{self.state.parts[name].began}"

    def read(self, name: PartName) -> bytes | None:
        if name not in self.state.parts:
            return None
        data, part = disk.read(self.path(name)), self.state.parts[name]
        if data is None or len(data) < part.size:
            raise PartMissingError(name, self.path(name))
        data = data[: part.size]
        if part.crc is not None and part.crc != zlib.crc32(data):
            raise PartMissingError(name, self.path(name))
        return data

    def require_whole(self) -> None:
        """Raises PartMissingError for a damaged file. The large ones are checked when read."""
        for name, part in self.state.parts.items():
            if name not in _LARGE_PARTS:
                self.read(name)
            elif disk.size(self.path(name)) < part.size:
                raise PartMissingError(name, self.path(name))

    def without(self, files: Container[str]) -> "SafeCopy":
        """Returns what is left of a copy in which these files are damaged."""
        parts = {k: part for k, part in self.state.parts.items() if self.path(k).name not in files}
        if len(parts) == len(self.state.parts):
            return self
        if "archive" in self.state.parts and "archive" not in parts:
            # Or a task that was archived would be neither there nor on the board.
            parts.pop("removed", None)
        return SafeCopy(self.folder, self.state.model_copy(update={"parts": parts}))

    def holds(self, name: PartName, data: bytes | None) -> bool:
        """Whether a part has these very bytes."""
        if data is None or name not in self.state.parts:
            return data is None and name not in self.state.parts
        with suppress(OaError):  # A writer has just replaced it.
            return self.state.parts[name].size == len(data) and disk.holds(self.path(name), data)
        return False


def load(project: Project, unfinished: dict[Path, bytes]) -> SafeCopy | None:
    """Returns the project's newest safe copy, if it has one. Raises OaError if that is damaged."""
    copies = []
    for folder in project.safe_folders():
        path = folder / SAFE_STATE
        if SAFE_STATE not in disk.listing(folder, SAFE_STATE) and path not in unfinished:
            continue  # So one in a local/ that oa refuses is no copy, and not a damaged one.
        if (data := unfinished.get(path) or disk.read(path, disk.MAX_SMALL)) is not None:
            with reading(str(path)):
                state = CopyState.model_validate_json(data)
            if state.is_garbled:
                raise invalid(f"{path} does not match its checksum.", "Run `oa doctor --fix`.")
            copies.append(SafeCopy(folder, state))
    return max(copies, key=lambda copy: copy.state.change, default=None)


def prepare(
    project: Project,
    old: SafeCopy | None,
    state: CopyState,
    replace: dict[PartName, bytes | None],
    append: dict[PartName, bytes],
) -> Write:
    """Writes the next copy's files, and returns the write of `state.json` that makes them count."""
    *preferred, last = project.safe_folders()
    for folder in preferred:
        # An agent's sandbox may forbid writing in git's folder.
        with suppress(OSError):
            return _prepare_in(folder, project, old, state, replace, append)
    with io_errors("write", last):
        return _prepare_in(last, project, old, state, replace, append)


def _prepare_in(
    folder: Path,
    project: Project,
    old: SafeCopy | None,
    state: CopyState,
    replace: dict[PartName, bytes | None],
    append: dict[PartName, bytes],
) -> Write:
    fence.make_folder(folder)
    parts = dict(old.state.parts) if old else {}
    if old and old.folder != folder:
        replace = {name: old.read(name) for name in parts if name not in replace} | replace
    for name, data in replace.items():
        parts.pop(name, None)
        if data is not None:
            atomic.write_synced(folder / f"{name}-{state.change}", data, like=project.tasks)
            parts[name] = CopyPart.of(data, state.change)
    for name, data in append.items():
        if name not in parts:
            atomic.write_synced(folder / f"{name}-{state.change}", data, like=project.tasks)
            parts[name] = CopyPart.of(data, state.change)
        elif data:
            part = parts[name]
            path, crc = folder / f"{name}-{part.began}", part.crc
            if crc is None:
                crc = zlib.crc32((disk.read(path) or b"")[: part.size])
            atomic.append(path, part.size, data)
            size = part.size + len(data)
            parts[name] = CopyPart(began=part.began, size=size, crc=zlib.crc32(data, crc))
    path = folder / SAFE_STATE
    data = jsontext.pretty(state.model_copy(update={"parts": parts}).sealed().to_json())
    return Write(path, data, disk.read(path))


def back_up(project: Project, name: str, data: bytes) -> Path:
    """Keeps a file in the safest folder that takes it, and returns its path."""
    *preferred, last = (folder / "backups" / name for folder in project.safe_folders())
    for path in preferred:
        with suppress(OaError):
            atomic.replace(path, data, project.copy_mode)
            return path
    atomic.replace(last, data, project.copy_mode)
    return last


def sweep(project: Project) -> None:
    """Deletes the files that the newest state does not name. Call it under the lock."""
    with suppress(OaError, OSError):
        if commit.unfinished(project):
            return
        newest = load(project, {})
        wanted = set()
        if newest and "tasks" in newest.state.parts:
            wanted = {newest.folder / SAFE_STATE, *map(newest.path, newest.state.parts)}
        for folder in project.safe_folders():
            # While a sandbox keeps the newest copy in local/, the older one is all that is safe.
            if newest and newest.folder == project.safe_folders()[-1] != folder:
                continue
            for name in disk.listing(folder, ""):
                if (
                    name == SAFE_STATE or _PART_FILE.fullmatch(name)
                ) and folder / name not in wanted:
                    fence.remove(folder / name)


def discard(project: Project) -> None:
    """Moves a damaged state aside, so that a new copy can begin. Its files become backups."""
    for folder in project.safe_folders():
        with suppress(OSError):
            for name in disk.listing(folder, ""):
                if name == SAFE_STATE or _PART_FILE.fullmatch(name):
                    fence.make_folder(folder / "backups")
                    fence.rename(folder / name, folder / "backups" / f"damaged-{name}")
