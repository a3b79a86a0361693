"""Keeps the log of hooks' faults, since a hook must never fail in front of its agent."""

import sys
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base import clock
from oa_tui.core.base.authority import state_folder
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import atomic, disk, fence
from oa_tui.core.base.text import one_line, shorten
from oa_tui.core.project.paths import Project

_MOST = 1 << 20


def path_for(project: Project | None) -> Path:
    """Returns the project's log, or the user's own where local/ is missing or cannot be used."""
    if project:
        with suppress(OSError):
            fence.names_in(project.local)
            return fence.followed(project.local / "hook.log")
    return state_folder() / "hook.log"


def record(project: Project | None, message: str) -> None:
    line = shorten(one_line(message), 1000)
    with suppress(Exception):
        print(f"oa hook {line}", file=sys.stderr)
    with suppress(Exception):
        path = path_for(project)
        if disk.size(path) > _MOST:
            fence.rename(path, path.with_suffix(".old"))
        atomic.append_privately(path, f"{clock.iso(clock.now())} {line}\n")


def last_fault(project: Project, agent: str) -> str | None:
    with suppress(OaError):
        lines = (disk.read(path_for(project)) or b"").decode(errors="replace").splitlines()
        return next(
            (line for line in reversed(lines) if line.split(" ")[1:2] == [f"{agent}:"]), None
        )
    return None
