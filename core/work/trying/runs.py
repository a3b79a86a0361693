"""Keeps track of a task's one run of `runCommands`, so that all of it can be ended."""

import os
import signal
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from oa_tui.core.base import authority, processes
from oa_tui.core.base.errors import conflict
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk, lock
from oa_tui.core.git.environment import RUN
from oa_tui.core.project.paths import Project

_TIME_TO_END = 2.0


@contextmanager
def only_one(project: Project, task_id: str) -> Iterator[dict[str, str]]:
    """Makes this process the task's run, and yields the variables that mark what it starts.

    What an earlier run left is ended first, and what this one leaves is ended last.
    """
    with _locked(project, task_id):
        end(project, task_id)
        record = _record(project, task_id)
        atomic.replace(record, processes.own_token().encode())
        try:
            yield {RUN: str(record)}
        finally:
            _end_the_marked(record)


def end(project: Project, task_id: str) -> None:
    """Ends the task's run, with its window and all that it started."""
    record = _record(project, task_id)
    if (token := disk.read(record, disk.MAX_SMALL)) is None:
        return
    if runner := processes.of_token(token.decode(errors="replace")):
        _end([runner], signal.SIGTERM)  # First, or it might begin its next command.
    _end_the_marked(record)
    with suppress(OSError):
        record.unlink()


def _record(project: Project, task_id: str) -> Path:
    """Returns the file that names the process of the last run. Its path is that run's mark."""
    return authority.to_read(project.root, "running") / file_name(task_id, ".process")


def _locked(project: Project, task_id: str) -> AbstractContextManager[None]:
    reason = f"The project already runs in the worktree of {task_id}."
    busy = conflict(reason, "End that run first, with Ctrl+C.", task_id=task_id, check="running")
    path = authority.to_write(project.root, "running") / file_name(task_id, ".lock")
    return lock.passing(path, 0, busy)


def _end_the_marked(record: Path) -> None:
    found: set[processes.Process] = set()
    for number in (signal.SIGTERM, signal.SIGKILL):
        for marked in processes.started_with(RUN, str(record)):
            found |= {marked, *processes.descendants(marked)}  # A child may drop its variables.
        _end(list(found), number)


def _end(found: list[processes.Process], number: int) -> None:
    ours = {os.getpid(), *(process.pid for process in processes.ancestors())}
    others = [each for each in found if each.pid not in ours and processes.is_alive(each.token)]
    for process in others:
        with suppress(OSError):
            os.kill(process.pid, number)
    processes.wait_for_the_end_of([process.token for process in others], _TIME_TO_END)
