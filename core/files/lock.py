"""The one lock that every writer of a project takes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oa_tui.core.errors import OaError, invalid, io_errors
from oa_tui.core.git import worktrees
from oa_tui.core.project import Project

DEFAULT_WAIT = 20.0


def make_local(project: Project) -> None:
    """Create local/, which keeps itself out of git."""
    with io_errors("create", project.local):
        project.local.mkdir(exist_ok=True)
        ignore = project.local / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")
    worktrees.record_home(project.root)


def default_wait() -> float:
    given = os.environ.get("OA_LOCK_TIMEOUT") or DEFAULT_WAIT
    try:
        if 0 <= (wait := float(given)) < 1e6:
            return wait
    except ValueError:
        pass
    raise invalid(f"OA_LOCK_TIMEOUT is {given!r}.", "Set it to a number of seconds.")


@contextmanager
def locked(path: Path, wait: float, busy: OaError | None = None) -> Iterator[None]:
    """Hold an OS file lock, which dies with its process."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    with io_errors("lock", path):
        try:
            lock.acquire(timeout=wait, poll_interval=0.005)
        except Timeout:
            raise busy or OaError(
                "timeout",
                f"Another process has held {path} for over {wait:g} s. Nothing was changed.",
                "Try again. If it lasts, end the process that is stuck; its lock goes with it.",
                check="lock",
            ) from None
    try:
        yield
    finally:
        lock.release()
