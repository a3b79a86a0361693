"""Lets one oa command at a time change a checkout's branch, index and files.

This is not the board's lock, so git's hooks can read and write tasks while it is held.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import lock
from oa_tui.core.git.repo import Repo

_HELD_BY_CALLER = "OA_HELD_CHECKOUT"


@contextmanager
def held(repo: Repo) -> Iterator[Repo]:
    """Holds the lock, and yields the repository to run git in meanwhile."""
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
