"""Provides the one lock that every writer of a board takes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from oa_tui.core.base.files.lock import held_too_long, locked
from oa_tui.core.project.paths import Project


@contextmanager
def held(project: Project, wait: float) -> Iterator[None]:
    """Holds the board's lock: local/lock, and the project's own folder.

    `git clean` can delete the file while it is held, and the next writer would then lock a new
    one. It cannot delete the folder.
    """
    give_up = time.monotonic() + wait
    with locked(project.root, wait):
        project.make_local()
        path = project.local / "lock"
        with locked(path, max(0, give_up - time.monotonic()), held_too_long(path, wait)):
            yield
