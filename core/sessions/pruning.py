"""Removes sessions: old ones by themselves, and any one when a person asks."""

import os
import time
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.files import disk, fence
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import activity, items, ownprocesses, todofile

DAYS = 14
_MOST_AT_ONCE = 20
"""A hook prunes when a session begins, and has little time."""


def prune(project: Project) -> None:
    """Removes the hooked sessions that have been silent for long, unless one may hold a task."""
    cutoff, removed = time.time() - DAYS * 86400, 0
    folder = str(project.todos)
    for name in disk.listing(project.todos, ".json"):
        with suppress(OSError, OaError):
            if os.path.getmtime(f"{folder}/{name}") < cutoff and _is_spent(project, name):
                remove(project, project.todos / name)
                removed += 1
        if removed >= _MOST_AT_ONCE:
            break


def _is_spent(project: Project, name: str) -> bool:
    record = todofile.read(project.todos / name) or {}
    if not record.get("source") or record.get("taskId"):
        return False
    # A session from before observations were kept does not say whether it holds a task.
    has_log = activity.path_of(project, str(record["sessionId"])).exists()
    return has_log or not items.unfinished(record["todos"])


def remove(project: Project, path: Path) -> None:
    """Deletes a session's TODO file and its observations."""
    log = project.sessions / f"{path.stem}{activity.SUFFIX}"
    with suppress(OaError):
        if record := todofile.read(path):
            log = activity.path_of(project, session_id := str(record["sessionId"]))
            place = activity.read(log).summary.place
            ownprocesses.forget(project.root, session_id, place)
            ownprocesses.forget_source(project.root, session_id, str(record.get("source")))
    with io_errors("remove", path):
        for each in (path, log, activity.lock_path(log)):
            fence.remove(each)
