"""Remembers the projects that the user has used, as one small file each in their state folder.

Hooks call this, so it uses the standard library alone.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base.authority import state_folder
from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk
from oa_tui.core.project.paths import Project

MOST = 200
"""Past this many, the project that was used longest ago is forgotten until it is used again."""
_SUFFIX = ".path"
_DAY_NS = 86400 * 10**9


def folder() -> Path:
    return state_folder() / "known"


def _record(root: Path) -> Path:
    return folder() / file_name(str(root), _SUFFIX)


def add(root: Path) -> None:
    if not _record(root).exists():
        atomic.replace(_record(root), os.fsencode(root))
        records = [folder() / name for name in disk.listing(folder(), _SUFFIX)]
        for oldest in sorted(records, key=disk.modified_ns)[:-MOST]:
            oldest.unlink(missing_ok=True)
    elif time.time_ns() - disk.modified_ns(_record(root)) > _DAY_NS:
        os.utime(_record(root))


def remember(project: Project) -> None:
    """Adds a project that is in use. A sandbox may forbid that, which stops nothing."""
    with suppress(OaError, OSError, RuntimeError):
        add(project.root)


def forget(root: Path) -> bool:
    """Returns whether it was known. Nothing in the project is touched."""
    with io_errors("remove", _record(root)):
        try:
            _record(root).unlink()
        except FileNotFoundError:
            return False
    return True


def roots() -> list[Path]:
    """Returns each known project's folder. This touches none of them, so none can hold it up."""
    found = []
    for name in disk.listing(folder(), _SUFFIX):
        with suppress(OaError):
            root = Path(os.fsdecode(disk.read(folder() / name, 1 << 16) or b""))
            if root.is_absolute() and "\0" not in str(root):
                found.append(root)
    return sorted(found)
