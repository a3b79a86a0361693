"""Says how another program can start this one."""

import os
import sys
from pathlib import Path


def by_path() -> list[str]:
    """Returns a command that starts oa whatever PATH is."""
    script = Path(sys.executable).with_name("oa")
    if os.access(script, os.X_OK):
        return [str(script)]
    # `-P` keeps the working folder's modules from shadowing ours.
    return [sys.executable, "-P", "-m", "oa_tui"]


def portable() -> list[str]:
    """Returns plain `oa` if that finds this program, since a team may share the file naming it."""
    import shutil  # Every hook loads this module, and has no use for that one.

    found, exact = shutil.which("oa"), by_path()
    return ["oa"] if found and os.path.realpath(found) == os.path.realpath(exact[0]) else exact
