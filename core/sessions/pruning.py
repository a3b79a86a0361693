"""Removes sessions: old ones by themselves, and any one when a person asks."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.files import atomic, disk, fence
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import activity, items, ownprocesses, todofile
from oa_tui.core.sessions.items import Json

DAYS = 14
_MOST_AT_ONCE = 20
"""A hook prunes when a session begins, and has little time."""
_DUE = ".prune-due"
"""A file among the observations, which says that `prune_launched` has something to do."""


def prune(project: Project) -> None:
    """Removes the hooked sessions that have been silent for long, unless one may hold a task.

    One that oa launched waits for the next write to the board, which keeps its tokens.
    """
    removed, is_due = 0, False
    for path, record in _spent(project):
        with suppress(OSError, OaError):
            if not record.get("launchedFor"):
                remove(project, path)
                removed += 1
            elif not is_due:
                atomic.replace(project.sessions / _DUE, b"")
                is_due = True
        if removed >= _MOST_AT_ONCE:
            break


def prune_launched(project: Project, keep_tokens: Callable[[str], None]) -> None:
    """Removes the launched sessions that `prune` has left, each once its tokens are kept."""
    if disk.signature(project.sessions / _DUE) is None:
        return
    launched = (each for each in _spent(project) if each[1].get("launchedFor"))
    for path, record in islice(launched, _MOST_AT_ONCE):
        with suppress(OSError, OaError):
            keep_tokens(str(record["sessionId"]))
            remove(project, path)
    with suppress(OSError, OaError):
        fence.remove(project.sessions / _DUE)


def _spent(project: Project) -> Iterator[tuple[Path, Json]]:
    cutoff, folder = time.time() - DAYS * 86400, str(project.todos)
    for name in disk.listing(project.todos, ".json"):
        with suppress(OSError, OaError):
            if os.path.getmtime(f"{folder}/{name}") < cutoff:
                record = todofile.read(project.todos / name) or {}
                if _is_spent(project, record):
                    yield project.todos / name, record


def _is_spent(project: Project, record: Json) -> bool:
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
