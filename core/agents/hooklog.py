"""Where a hook says what went wrong, as it may not say so to the agent."""

import sys
from contextlib import suppress
from pathlib import Path

from oa_tui.core import clock
from oa_tui.core.project import Project, state_folder
from oa_tui.core.text import one_line, shorten

_MOST = 1 << 20


def path_for(project: Project | None) -> Path:
    if project and project.local.is_dir():
        return project.local / "hook.log"
    return state_folder() / "hook.log"


def record(project: Project | None, message: str) -> None:
    line = shorten(one_line(message), 1000)
    with suppress(Exception):
        print(f"oa hook {line}", file=sys.stderr)
    with suppress(Exception):
        path = path_for(project)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size > _MOST:
            path.replace(path.with_suffix(".old"))
        with open(path, "a", encoding="utf-8") as file:
            file.write(f"{clock.iso(clock.now())} {line}\n")


def last_fault(project: Project, agent: str) -> str | None:
    with suppress(OSError):
        lines = path_for(project).read_text("utf-8", "replace").splitlines()
        return next(
            (line for line in reversed(lines) if line.split(" ")[1:2] == [f"{agent}:"]), None
        )
    return None
