"""Locks a checkout against other oa commands, and its index against git.

Neither is the board's lock, so git's hooks can read and write tasks meanwhile. The index lock is
git's own file, with a text in it by which oa knows its own after a crash.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oa_tui.core.base import processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import lock
from oa_tui.core.git.repo import Repo

_HELD_BY_CALLER = "OA_HELD_CHECKOUT"


@contextmanager
def held(repo: Repo) -> Iterator[Repo]:
    """Lets one oa command at a time change a checkout. Yields the repository to run git in."""
    path = repo.git_folder() / "oa-checkout.lock"
    busy = OaError(
        "timeout",
        f"Another oa command is running git in {repo.top()}. Nothing was changed.",
        "Try again when it has finished. A git hook of that command cannot start or complete.",
        check="checkout_busy",
    )
    wait = lock.default_wait()
    if os.environ.get(_HELD_BY_CALLER) == str(path):
        # This process runs in a hook, and the holder is waiting for that hook to end.
        wait = 0
    with lock.locked(path, wait, busy):
        yield repo.with_variables({_HELD_BY_CALLER: str(path)})


_OURS = b"oa is fast-forwarding this checkout. If it was killed, repeat the merge.\n"


class LockedIndex:
    """Gives us a copy of a checkout's index to work on, while git cannot change the real one."""

    def __init__(self, checkout: Repo, git_folder: Path) -> None:
        self._real, self._copy = git_folder / "index", git_folder / "oa-index"
        self.repo = checkout.with_variables({"GIT_INDEX_FILE": str(self._copy)})
        """Runs git in the checkout, on the copy."""

    def copy_afresh(self) -> None:
        self.discard_copy()
        if self._real.exists():
            # Git compares files' times with that of the index, so the copy keeps it.
            shutil.copy2(self._real, self._copy)

    def install_copy(self) -> None:
        self._copy.replace(self._real)

    def discard_copy(self) -> None:
        self._copy.unlink(missing_ok=True)
        self._copy.with_suffix(".lock").unlink(missing_ok=True)


@contextmanager
def index_held(checkout: Repo) -> Iterator[LockedIndex]:
    """Takes `index.lock`. The caller holds the checkout's lock, so any of ours there is stale."""
    git_folder = checkout.git_folder()
    path, index = git_folder / "index.lock", LockedIndex(checkout, git_folder)
    if not processes.wait_until(lambda: _take(path), lock.default_wait()):
        raise OaError(
            "timeout",
            f"Another git command holds {path}. Nothing was changed.",
            "Try again when it has finished. If no git is running, remove that file.",
            check="git",
        )
    try:
        index.copy_afresh()
        yield index
    finally:
        index.discard_copy()
        path.unlink(missing_ok=True)


def _take(path: Path) -> bool:
    try:
        file = path.open("xb", buffering=0)
    except FileExistsError:
        return _is_ours(path)
    with file:
        try:
            file.write(_OURS)
        except OSError:
            # On a full disk. Left empty, it would pass for another git's lock.
            path.unlink()
            raise
    return True


def remove_stale_index_locks(common_folder: Path) -> None:
    """Removes our locks in every checkout. The caller knows that no fast-forward is running."""
    for path in (common_folder / "index.lock", *common_folder.glob("worktrees/*/index.lock")):
        if _is_ours(path):
            path.unlink()


def _is_ours(path: Path) -> bool:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return file.read(len(_OURS)) == _OURS
    return False
