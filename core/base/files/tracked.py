"""Refuses a `local/` that git tracks: it came from elsewhere, and oa's writes would be committed.

Every file in `local/` is opened through this check, so its answer is kept until git's index
changes. Each hook is a new process, so hooks also leave the answer beside an index that is large.
"""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import RefusedPathError, denied

_LOCAL = f"{checkouts.FOLDER}/local"
_PLAIN_INDEXES = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")
"""How an index begins if it spells each path out whole."""
_LARGE_INDEX = 128 << 10
"""This many bytes hold about 1,500 files."""


class _Index(NamedTuple):
    """Git's list of the files that a checkout tracks, as it is now."""

    path: Path
    size: int
    version: str
    """Changes whenever git writes the index, and cannot be known in advance."""

    @property
    def answer_file(self) -> Path:
        return self.path.with_name("oa-local-is-untracked")


def require_untracked_local(root: str) -> None:
    if (index := _index_now(root)) and (name := _first_tracked(root, index)):
        reason = f"Git tracks {root}/{name}, so oa does not use local/, which is for one machine."
        remedy = f"Run `git rm -r --cached {_LOCAL}` in {root}, and commit. The files stay."
        raise RefusedPathError(denied(reason, remedy, check="local_tracked"))


def leave_answer(root: str) -> None:
    """Spares later processes the search of a large index, if it has nothing in `local/`."""
    index = _index_now(root)
    if index is None or index.size < _LARGE_INDEX or _has_answer(root, index):
        return
    if _first_tracked(root, index) is None:
        with suppress(OSError):
            index.answer_file.unlink(missing_ok=True)
            with open(index.answer_file, "xb") as file:
                file.write(_answer(root, index))


def _answer(root: str, index: _Index) -> bytes:
    return os.fsencode(f"{index.version} {root}")


def _has_answer(root: str, index: _Index) -> bool:
    with suppress(OSError):
        if index.answer_file.is_file():
            return index.answer_file.read_bytes() == _answer(root, index)
    return False


def _index_now(root: str) -> _Index | None:
    if (marker := next(filter(os.path.lexists, _places_of_git(root)), None)) is None:
        return None
    try:
        path = _index_of(marker, os.lstat(marker).st_ino)
        status = os.stat(path)
    except OSError:
        return None
    return _Index(path, status.st_size, f"{status.st_ino} {status.st_size} {status.st_ctime_ns}")


@lru_cache(maxsize=64)
def _places_of_git(root: str) -> list[str]:
    return [str(folder / ".git") for folder in (Path(root), *Path(root).parents)]


@lru_cache(maxsize=64)
def _index_of(marker: str, _inode: int) -> Path:
    checkout = checkouts.checkout_of(Path(marker).parent)
    return (checkout.private if checkout else Path(marker)) / "index"


@lru_cache(maxsize=64)
def _first_tracked(root: str, index: _Index) -> str | None:
    """Names a file in `local/` that git tracks. Git is started only if its index may have one."""
    if _has_answer(root, index):
        return None
    data = index.path.read_bytes()
    is_split = any(name.startswith("sharedindex.") for name in os.listdir(index.path.parent))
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
