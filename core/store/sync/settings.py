"""Whether a clone syncs, with which remote, and under which name.

This is kept in git's own folder, which no commit can write and no `git clean` deletes.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import OaError, invalid, io_errors
from oa_tui.core.base.files import atomic, disk, jsontext
from oa_tui.core.base.model import Model, reading
from oa_tui.core.base.text import without_passwords
from oa_tui.core.project.paths import Project
from oa_tui.core.store.draft import SYNC_SETTINGS
from oa_tui.core.tasks.task import Task

_WHILE_OFF = "sync-off.json"


class Clone(Model):
    """Tells a clone from a copy of it, which has neither its folder's inode nor its place."""

    inode: int
    place: str

    @classmethod
    def at(cls, folder: Path) -> "Clone":
        with io_errors("read", folder):
            inode = folder.stat().st_ino
        place = os.fsencode(f"{os.uname().nodename}:{folder}")
        return cls(inode=inode, place=hashlib.sha256(place).hexdigest()[:12])


class SyncSettings(Model):
    remote: str
    """A remote's name, or a URL."""
    machine: str
    ref: str
    object_format: Literal["sha1", "sha256"] = "sha1"
    clone: Clone | None = None
    """The clone that these are for. Format 2 did not say."""

    @property
    def shown_remote(self) -> str:
        return without_passwords(self.remote)


def folder(project: Project) -> Path:
    """Returns the board's place in git's folder."""
    if (place := checkouts.safe_folder(project.root)) is None:
        reason = f"{project.root} is not in a git repository, and the board travels by git."
        raise invalid(reason, "Run `git init`, and add a remote.", check="NotARepository")
    return place


def load(project: Project) -> SyncSettings | None:
    """Returns None while sync is off."""
    return _read(project, SYNC_SETTINGS)


def last_used(project: Project) -> SyncSettings | None:
    """Returns the settings, even if sync has been turned off since."""
    return load(project) or _read(project, _WHILE_OFF)


def _read(project: Project, name: str) -> SyncSettings | None:
    place = checkouts.safe_folder(project.root)
    if place is None or (data := disk.read(place / name, disk.MAX_SMALL)) is None:
        return None
    with reading(str(place / name), "Run `oa sync --enable` again, or `--disable`."):
        stored = SyncSettings.model_validate_json(data)
    was, here, machine = stored.clone, Clone.at(place), stored.machine
    if was and was.inode != here.inode and was.place != here.place:
        machine = f"{machine[:35]}-{here.place[:4]}"
    return stored.model_copy(update={"clone": here, "machine": machine})


def require(project: Project) -> SyncSettings:
    """Returns the settings for a round or a claim. A copy of a clone keeps its name from now on."""
    if (settings := load(project)) is None:
        raise invalid("Sync is off in this clone.", "Run `oa sync --enable`.", check="sync_off")
    if not is_saved(project, settings):
        with suppress(OaError):  # A sandbox may forbid it.
            save(project, settings)
    return settings


def turn_off(project: Project) -> None:
    """Turns sync off. The remote, the name and what was last shared are kept."""
    path = folder(project) / SYNC_SETTINGS
    with io_errors("rename", path), suppress(FileNotFoundError):
        path.replace(path.with_name(_WHILE_OFF))


def is_saved(project: Project, settings: SyncSettings) -> bool:
    return disk.holds(folder(project) / SYNC_SETTINGS, _stored_form(project, settings))


def save(project: Project, settings: SyncSettings) -> None:
    """Saves the settings for the user's eyes only, as a remote's URL may hold a password."""
    place = folder(project)
    atomic.replace(place / SYNC_SETTINGS, _stored_form(project, settings), atomic.PRIVATE)
    with io_errors("delete", place / _WHILE_OFF):
        (place / _WHILE_OFF).unlink(missing_ok=True)


def _stored_form(project: Project, settings: SyncSettings) -> bytes:
    return jsontext.pretty(settings.to_json() | {"clone": Clone.at(folder(project)).to_json()})


def machine_of(task: Task) -> str | None:
    """Returns the machine that holds a task which is in progress or in review, if it says."""
    is_held = task.status == "in_progress" or task.in_review
    return task.machine if is_held and task.machine else None
