"""Gives the command by which another program, such as a hook or git, can start oa.

It also names the editor that oa starts.
"""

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


def editor() -> str:
    """Returns the person's editor, as the start of a shell command."""
    return os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"


def portable() -> list[str]:
    """Returns plain `oa` if PATH finds this program, for a file that a team may share."""
    import shutil  # Slow to import, and hooks never call this function.

    found, exact = shutil.which("oa"), by_path()
    return ["oa"] if found and os.path.realpath(found) == os.path.realpath(exact[0]) else exact
