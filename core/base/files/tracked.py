"""Refuses a `local/` that git tracks: it came from elsewhere, and oa's writes would be committed.

Every file in `local/` is opened through this check, so its answer is kept until git's index
changes.
"""

import os
from functools import lru_cache
from pathlib import Path

from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import RefusedPathError, denied

_LOCAL = f"{checkouts.FOLDER}/local"
_PLAIN_INDEXES = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")
"""How an index begins if it spells each path out whole."""


def require_untracked_local(root: str) -> None:
    if (marker := next(filter(os.path.lexists, _places_of_git(root)), None)) is None:
        return
    try:
        index = _index_of(marker, os.lstat(marker).st_ino)
        status = os.stat(index)
    except OSError:
        return
    if name := _first_tracked(root, index, (status.st_ino, status.st_size, status.st_ctime_ns)):
        reason = f"Git tracks {root}/{name}, so oa does not use local/, which is for one machine."
        remedy = f"Run `git rm -r --cached {_LOCAL}` in {root}, and commit. The files stay."
        raise RefusedPathError(denied(reason, remedy, check="local_tracked"))


@lru_cache(maxsize=64)
def _places_of_git(root: str) -> list[str]:
    return [str(folder / ".git") for folder in (Path(root), *Path(root).parents)]


@lru_cache(maxsize=64)
def _index_of(marker: str, _inode: int) -> Path:
    checkout = checkouts.checkout_of(Path(marker).parent)
    return (checkout.private if checkout else Path(marker)) / "index"


@lru_cache(maxsize=64)
def _first_tracked(root: str, index: Path, _version: object) -> str | None:
    """Names a file in `local/` that git tracks. Git is started only if its index may have one."""
    data = index.read_bytes()
    is_split = any(name.startswith("sharedindex.") for name in os.listdir(index.parent))
    if data.startswith(_PLAIN_INDEXES) and not is_split and _LOCAL.encode() not in data.lower():
        return None
    import subprocess

    settings = ("-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit")
    done = subprocess.run(
        ["git", *settings, "ls-files", "-z", "--", f":(icase){_LOCAL}"],
        cwd=root,
        env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    return os.fsdecode(done.stdout).partition("\0")[0] or None
