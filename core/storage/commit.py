"""Replaces a board's files and logs that, so that a crash leaves all of a change or none of it.

New contents go to temporary files. A journal then names them and holds the ledger's new lines.
Renaming the first file commits the change. A writer that finds a journal finishes that change
if its first temporary file is gone, and discards it otherwise. Until then, readers take the
rest of a committed change from its temporary files.

A sandboxed agent has to write journals too. So one counts only if it names nothing but the board's
own files, which that agent could write anyway.
"""

import json
import os
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.files import atomic, disk, fence
from oa_tui.core.base.files.atomic import TEMPORARY
from oa_tui.core.base.files.lock import held_too_long, locked
from oa_tui.core.project.paths import MANIFEST, Project
from oa_tui.core.storage import ledgerfile

_SAFE = "safe:"
"""In a journal, starts the name of a file in the safe copy's folder in git."""


class Write(NamedTuple):
    """One file to replace."""

    path: Path
    data: bytes
    expected: bytes | None
    """What the file held when it was read."""


class ChangedMeanwhileError(Exception):
    """A writer that takes no lock changed a file after we read it."""


class _Journal(NamedTuple):
    renames: list[tuple[str, str]]
    ledger_size: int
    ledger_lines: str
    replaced: dict[str, int]
    """A checksum of what each file after the first held, by the name of its temporary file."""


@contextmanager
def board_locked(project: Project, wait: float) -> Iterator[None]:
    """Holds the lock that every writer of a board takes: on local/lock, and the project's folder.

    `git clean` can delete the file while it is held, and the next writer would then lock a new
    one. It cannot delete the folder.
    """
    give_up = time.monotonic() + wait
    with locked(project.root, wait):
        project.make_local()
        path = project.local / "lock"
        with locked(path, max(0, give_up - time.monotonic()), held_too_long(path, wait)):
            yield


def commit(project: Project, writes: Sequence[Write], ledger_lines: str) -> str | None:
    """Applies a change under the lock. Returns a warning if it stands but is not yet logged."""
    with io_errors("write", writes[0].path if writes else project.ledger):
        ledger_size = disk.size(project.ledger)
        journal = _Journal([], ledger_size, ledger_lines, {})
        try:
            for number, write in enumerate(writes):
                _stage(project, write, number, journal)
            record = json.dumps(journal).encode()
            atomic.write_synced(_journal_path(project), record, most=project.log_mode)
            if writes:
                _rename_if_unchanged(project, journal, writes)
        except FileNotFoundError:  # `git clean` has deleted local/ under us.
            _discard(project, journal)
            raise ChangedMeanwhileError from None
        except BaseException:
            # An interrupt can land just after the rename, and then the change stands.
            if not (_committed(project, journal) and _journal_path(project).exists()):
                _discard(project, journal)
            raise
        try:
            _finish(project, journal)
        except OSError as failure:
            if not writes:
                _discard(project, journal)
                raise
            return f"Saved, but the rest waits for the next write: {failure.strerror}."
    return None


def unfinished(project: Project) -> dict[Path, bytes]:
    """Returns the new content of each file that a committed change has yet to replace."""
    contents = {}
    with suppress(OaError, OSError):
        data = disk.read(_journal_path(project))
        if data and _committed(project, journal := _read_journal(project, data)):
            for temporary, target in journal.renames:
                content = disk.read(_path(project, temporary))
                if content is not None and not _is_overtaken(project, journal, temporary, target):
                    contents[_path(project, target)] = content
            # If that journal has gone meanwhile, the files may be those of another change.
            if disk.read(_journal_path(project)) == data:
                return contents
    return {}


def recover(project: Project) -> None:
    """Finishes or discards the change that a killed writer left. Call it under the lock."""
    with io_errors("finish an interrupted change in", project.local):
        if (data := disk.read(_journal_path(project))) is not None:
            journal = _read_journal(project, data)
            if _committed(project, journal):
                for temporary, target in journal.renames:
                    if _is_overtaken(project, journal, temporary, target):
                        fence.remove(_path(project, temporary))
                _finish(project, journal)
            else:
                _discard(project, journal)
        for name in disk.listing(project.local, TEMPORARY):
            fence.remove(project.local / name)


def _journal_path(project: Project) -> Path:
    return project.local / "journal"


def _stage(project: Project, write: Write, number: int, journal: _Journal) -> None:
    if len(write.data) > disk.MAX_FILE:
        raise disk.too_large(write.path, len(write.data))
    atomic.require_regular(target := fence.followed(write.path))
    fence.make_folder(target.parent)
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(13, "the file is read-only", str(write.path))
    if write.path.is_relative_to(base := _base(project)):
        # local/ is out of git's sight, but a rename cannot cross file systems.
        temporary = project.local / f"{number}{TEMPORARY}"
        if target.parent.stat().st_dev != project.local.stat().st_dev:
            temporary = _beside(target)
        # Relative names keep the journal right when the project is moved or copied.
        source = os.path.relpath(temporary, base)
        journal.renames.append((source, os.path.relpath(write.path, base)))
    else:
        temporary = _beside(write.path)
        journal.renames.append((_SAFE + temporary.name, _SAFE + write.path.name))
    if number:
        journal.replaced[journal.renames[-1][0]] = zlib.crc32(write.expected or b"")
    atomic.write_synced(temporary, write.data, like=target, most=project.most_open_mode(write.path))


def _beside(target: Path) -> Path:
    return target.with_name(f".{target.name}{TEMPORARY}")


def _is_overtaken(project: Project, journal: _Journal, temporary: str, target: str) -> bool:
    """Whether a hook or git has replaced a file since a killed writer prepared its next version."""
    if temporary not in journal.replaced or not _path(project, temporary).exists():
        return False
    return zlib.crc32(disk.read(_path(project, target)) or b"") != journal.replaced[temporary]


def _path(project: Project, name: str) -> Path:
    """Returns the file that a name in the journal stands for."""
    if name.startswith(_SAFE):
        return project.safe_folders()[0] / Path(name.removeprefix(_SAFE)).name
    return Path(os.path.normpath(_base(project) / name))


def _base(project: Project) -> Path:
    """Returns the folder that the journal's names start from."""
    return project.local if project.is_outside else project.folder


def _rename_if_unchanged(project: Project, journal: _Journal, writes: Sequence[Write]) -> None:
    """Makes the rename that commits a change, unless a writer with no lock has come between."""
    before = [disk.signature(write.path) for write in writes]
    if not all(disk.holds(write.path, write.expected) for write in writes):
        raise ChangedMeanwhileError

    def last_check() -> None:
        if before != [disk.signature(write.path) for write in writes]:
            raise ChangedMeanwhileError

    temporary, target = journal.renames[0]
    fence.rename(_path(project, temporary), _path(project, target), last_check)


def _committed(project: Project, journal: _Journal) -> bool:
    return bool(journal.renames) and not _path(project, journal.renames[0][0]).exists()


def _finish(project: Project, journal: _Journal) -> None:
    for temporary, target in journal.renames:
        if _path(project, temporary).exists():
            fence.rename(_path(project, temporary), _path(project, target))
    folders = {fence.followed(_path(project, target)).parent for _, target in journal.renames}
    for folder in sorted(folders):
        _sync_folder(folder)
    if journal.ledger_lines:
        ledgerfile.append(project, journal.ledger_lines.encode(), journal.ledger_size)
    fence.remove(_journal_path(project))


def _discard(project: Project, journal: _Journal) -> None:
    # The journal goes first: without its temporary file it would read as committed.
    with suppress(OSError):
        fence.remove(_journal_path(project))
        for temporary, _ in journal.renames:
            fence.remove(_path(project, temporary))


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Some file systems cannot sync a folder.
        descriptor = fence.open_file(folder, os.O_RDONLY)
        try:
            atomic.sync(descriptor)
        finally:
            os.close(descriptor)


def _read_journal(project: Project, data: bytes) -> _Journal:
    """Parses a journal. One that is cut short, or names others' files, reads as empty."""
    with suppress(ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        renames, size, lines, *more = json.loads(data)
        pairs = [(old, new) for old, new in renames]
        journal = _Journal(pairs, max(0, int(size)), lines.encode().decode(), dict(*more))
        if all(_is_ours(project, temporary, target) for temporary, target in pairs):
            return journal
    return _Journal([], 0, "", {})


def _is_ours(project: Project, temporary: str, target: str) -> bool:
    """Tells whether `_stage` could have planned this rename, and it is of a plain file."""
    source, path = _path(project, temporary), _path(project, target)
    if os.path.lexists(source) and (source.is_symlink() or not source.is_file()):
        return False
    if target.startswith(_SAFE):
        return source == _beside(path)  # No sandboxed agent can put a file there.
    settings = (project.config, project.agents)
    in_local = (project.todos, project.proposals, project.local / "backups", project.local / "safe")
    is_a_manifest = path.parent == project.workers and path.name.endswith(MANIFEST)
    if not (path in (project.tasks, project.archive, *settings) or is_a_manifest):
        if path.parent not in in_local:
            return False
    is_in_local = source.parent == project.local and source.name.endswith(TEMPORARY)
    return is_in_local or source == _beside(fence.followed(path))
