"""Keeps the answer of `oa status` for a few seconds, unless the board or a TODO list changes.

A status bar asks often, so this loads no model and uses the standard library alone.
"""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base.files import derived, disk
from oa_tui.core.project.paths import Project

LIFE = 5
"""The most seconds by which a change that no file shows, such as an agent's death, can be late."""


class StatusLine(NamedTuple):
    counts: dict[str, int]
    line: str


def signature(project: Project) -> str | None:
    """Stands for the project's files. None if one could change again and look the same."""
    paths = (project.folder, project.tasks, project.config, project.ledger, project.todos)
    found = [disk.signature(path) for path in (*paths, project.sessions, project.proposals)]
    return repr(found) if all(map(disk.has_settled, found)) else None


def remember(project: Project, status: StatusLine, files: str) -> None:
    """Keeps an answer. `files` is the signature from before it was worked out."""
    derived.write(_path(project), json.dumps([status, time.time(), files]).encode(), mode=0o600)


def recall(project: Project) -> StatusLine | None:
    with suppress(ValueError, TypeError):
        status, at, files = json.loads(derived.read(_path(project)) or b"")
        if 0 <= time.time() - at < LIFE and files == signature(project):
            return StatusLine(*status)
    return None


def _path(project: Project) -> Path:
    return project.index_folder / "status"
