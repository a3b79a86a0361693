"""Keeps, in git's folder, a spare of each file beside the board that oa has written.

`git clean -x` deletes the ledger, TODO lists and proposals, and those are put back. Git can also
take settings back. That is one way to withdraw a permission, so there oa only says where its
version is. Spares are a precaution: no change fails for want of one.
"""

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import atomic, disk, fence
from oa_tui.core.project.paths import Project
from oa_tui.core.storage.commit import Write

_MARK = "has-spares"
"""A file in local/. It goes when that folder is wiped."""
_EARLIER = ".earlier"
"""Beside the spare of a settings file, the checksums of what that file held before."""
_OVERLAP = 200
"""So many bytes tell whether the ledger still begins with its spare."""


def _folder(project: Project) -> Path | None:
    safe = None if project.is_outside else checkouts.safe_folder(project.root)
    return safe / "spares" if safe else None


def keep(project: Project, writes: Sequence[Write]) -> None:
    """Brings the spares up to date after a change. The caller holds the lock."""
    if (spares := _folder(project)) is None:
        return
    with suppress(OaError, OSError):  # A sandbox may forbid writing in git's folder.
        spares.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.path.lexists(project.local / _MARK) and (spares / project.ledger.name).exists():
            return  # It was wiped during this change, and the next puts it back.
        os.close(fence.open_file(project.local / _MARK, os.O_RDONLY | os.O_CREAT))
        written = {write.path.parent for write in writes}
        for folder in (project.todos, project.proposals):
            spare = spares / folder.name
            if folder in written or disk.modified_ns(folder) != disk.modified_ns(spare):
                _follow_folder(folder, spare)
        for write in writes:
            if (
                write.path in (project.config, project.agents)
                or write.path.parent == project.workers
            ):
                _keep_settings(spares / "settings" / write.path.name, write)
        _follow_ledger(project, spares / project.ledger.name)


def _write(spare: Path, data: bytes) -> None:
    spare.parent.mkdir(exist_ok=True)
    temporary = spare.with_name(".new")
    temporary.write_bytes(data)
    temporary.replace(spare)


def _follow_folder(folder: Path, spare: Path) -> None:
    """Copies each file whose time differs from its spare's. Hooks and sandboxes write some too."""
    spare.mkdir(exist_ok=True)
    began, left_over = disk.modified_ns(folder), set(os.listdir(spare))
    for name in disk.listing(folder, ".json"):
        left_over.discard(name)
        if (modified := disk.modified_ns(folder / name)) != disk.modified_ns(spare / name):
            with suppress(OaError):
                _write(spare / name, disk.read(folder / name, disk.MAX_SMALL) or b"")
                os.utime(spare / name, ns=(modified, modified))
    for name in left_over:
        (spare / name).unlink(missing_ok=True)
    os.utime(spare, ns=(began, began))


def _follow_ledger(project: Project, spare: Path) -> None:
    descriptor = fence.open_regular(project.ledger, os.O_RDONLY)
    with open(descriptor, "rb") as ledger, open(spare, "a+b") as copy:
        start = max(0, copy.tell() - _OVERLAP)
        copy.seek(start)
        ledger.seek(start)
        if (end := copy.read()) != ledger.read(len(end)):  # Someone has edited the ledger.
            copy.truncate(0)
            ledger.seek(0)
        while more := ledger.read(1 << 20):
            copy.write(more)


def put_back(project: Project) -> None:
    """Undoes a wipe of local/. What was written since stays. Call it under the lock."""
    if os.path.lexists(project.local / _MARK) or (spares := _folder(project)) is None:
        return
    if not spares.is_dir():
        return
    if not (spares.parent / checkouts.SAFE_STATE).exists():  # The board itself was given up.
        import shutil

        shutil.rmtree(spares, ignore_errors=True)
        return
    with suppress(OaError, OSError):
        for folder in (project.todos, project.proposals):
            for spare in (spares / folder.name).glob("*.json"):
                if not os.path.lexists(path := folder / spare.name) and spare.stat().st_size:
                    atomic.replace(path, spare.read_bytes(), project.most_open_mode(path))
                    modified = disk.modified_ns(spare)  # An old session is not to look recent.
                    os.utime(path, ns=(modified, modified), follow_symlinks=False)
        earlier = disk.read(spares / project.ledger.name) or b""
        earlier, since = earlier[: earlier.rfind(b"\n") + 1], disk.read(project.ledger) or b""
        if not since.startswith(earlier[:_OVERLAP]):
            atomic.replace(project.ledger, earlier + since, project.log_mode)
        os.close(fence.open_file(project.local / _MARK, os.O_RDONLY | os.O_CREAT))


def _checksum(data: bytes | None) -> bytes:
    return b"none" if data is None else b"%08x" % zlib.crc32(data)


def _keep_settings(spare: Path, write: Write) -> None:
    record = spare.with_name(spare.name + _EARLIER)
    earlier = disk.read(record) or b""
    _write(record, b" ".join([*earlier.split()[-100:], _checksum(write.expected)]))
    _write(spare, write.data)


def settings_that_went_back(project: Project) -> dict[Path, bytes]:
    """Returns what oa last wrote in each settings file that is now as it was before."""
    found, spares = {}, _folder(project)
    for record in (spares / "settings").glob(f"*{_EARLIER}") if spares else ():
        spare = record.with_suffix("")
        is_a_manifest = spare.name not in (project.config.name, project.agents.name)
        path = (project.workers if is_a_manifest else project.folder) / spare.name
        with suppress(OaError):
            ours, now = disk.read(spare), disk.read(path, disk.MAX_SMALL)
            if ours and ours != now and _checksum(now) in (disk.read(record) or b"").split():
                found[path] = ours
    return found


def forget_settings(project: Project, path: Path) -> None:
    if spares := _folder(project):
        with suppress(OSError):
            (spares / "settings" / (path.name + _EARLIER)).unlink()
