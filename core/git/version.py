"""Refuses a git that is older than oa works with."""

import os
import re
import subprocess
from contextlib import suppress
from functools import cache

from oa_tui.core.base.errors import OaError

LOWEST = (2, 31)
"""The first git with `git log --diff-merges=separate`."""


@cache
def _installed(_path: str | None) -> tuple[int, int] | None:
    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.run(["git", "version"], capture_output=True, timeout=10).stdout
        if found := re.match(rb"git version (\d+)\.(\d+)", said):
            return int(found[1]), int(found[2])
    return None


def require() -> None:
    """Refuses a git that is too old. One that does not run has an error of its own."""
    installed = _installed(os.environ.get("PATH"))
    if installed is not None and installed < LOWEST:
        found, needed = ("{}.{}".format(*each) for each in (installed, LOWEST))
        reason = f"This is git {found}, and oa needs {needed} or later."
        raise OaError("io_error", reason, "Install a newer git.", check="git_too_old")
