"""Keeps the log of hooks' faults, since a hook must never fail in front of its agent."""

import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.authority import state_folder
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import atomic, disk, fence
from oa_tui.core.base.text import one_line, shorten
from oa_tui.core.project.paths import Project

_MOST = 1 << 20
_MOST_REPORTED = 5


class Fault(NamedTuple):
    cause: str
    last_at: str
    times: int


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


def recent_faults(project: Project, agent: str) -> list[Fault]:
    """Returns each different fault of an agent's hooks in the last week, the latest last."""
    since = clock.iso(clock.now() - timedelta(days=7))
    faults: dict[str, Fault] = {}
    with suppress(OaError):
        for line in (disk.read(path_for(project)) or b"").decode(errors="replace").splitlines():
            at, _, message = line.partition(" ")
            words, _, cause = message.partition(": ")
            if words.split(" ")[0] == agent and at >= since:
                earlier = faults.pop(cause, None)
                faults[cause] = Fault(cause, at, earlier.times + 1 if earlier else 1)
    return list(faults.values())[-_MOST_REPORTED:]
