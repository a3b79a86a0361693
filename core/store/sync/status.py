"""Says when the board last synced or why it could not, and which claims are other machines'.

Nothing here runs git or raises, so a dashboard can ask at any time.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.base.model import Json, Model, Time
from oa_tui.core.project.paths import Project
from oa_tui.core.store.sync import settings
from oa_tui.core.tasks.task import Task


class _Record(Model):
    synced_at: Time | None = None
    error: str | None = None


class SyncStatus(NamedTuple):
    remote: str
    machine: str
    synced_at: Time | None = None
    error: str | None = None
    """Why the latest try failed, if it did."""

    def to_json(self) -> Json:
        when = clock.iso(self.synced_at) if self.synced_at else None
        shape = {"remote": self.remote, "machine": self.machine}
        return shape | {"syncedAt": when, "lastError": self.error}


def read(project: Project) -> SyncStatus | None:
    """Returns None while sync is off."""
    try:
        if (chosen := settings.load(project)) is None:
            return None
    except OaError as error:
        return SyncStatus("", "", error=error.reason)
    record = _record(project)
    return SyncStatus(chosen.shown_remote, chosen.machine, record.synced_at, record.error)


def held_elsewhere(project: Project, task: Task) -> str | None:
    """Returns the name of the machine that holds a task, unless it is this one or sync is off."""
    if name := settings.machine_of(task):
        with suppress(OaError):
            if (chosen := settings.load(project)) and chosen.machine != name:
                return name
    return None


def note(project: Project, error: OaError | None) -> None:
    """Records how a try ended. Call it under the sync lock."""
    if error:
        record = _record(project).to_json() | {"error": error.reason}
    else:
        record = {"syncedAt": clock.iso(clock.now())}
    path = _path(project)
    with suppress(OSError):  # It is only for show, so it is not worth a wait for the disk either.
        path.with_suffix(".new").write_bytes(jsontext.pretty(record))
        os.replace(path.with_suffix(".new"), path)


def _path(project: Project) -> Path:
    return settings.folder(project) / "sync" / "status.json"


def _record(project: Project) -> _Record:
    return disk.parsed(_path(project), _Record.model_validate_json, disk.MAX_SMALL) or _Record()
