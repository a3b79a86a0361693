"""How another program can start this one."""

import os
import shutil
import sys
from pathlib import Path


def by_path() -> list[str]:
    """Works whatever PATH is. `-P` keeps the working folder's modules from shadowing ours."""
    script = Path(sys.executable).with_name("oa")
    return [str(script)] if os.access(script, os.X_OK) else [sys.executable, "-P", "-m", "oa_tui"]


def portable() -> list[str]:
    """Plain `oa` where that finds this program, since a team may share the file that names it."""
    found, exact = shutil.which("oa"), by_path()
    return ["oa"] if found and os.path.realpath(found) == os.path.realpath(exact[0]) else exact
