"""Whether a clone syncs, with which remote, and under which name.

This is kept in git's own folder, which no commit can write and no `git clean` deletes.
"""

from pathlib import Path
from typing import Literal

from oa_tui.core import worktrees
from oa_tui.core.draft import SYNC_SETTINGS
from oa_tui.core.errors import invalid
from oa_tui.core.files import atomic, disk, jsontext
from oa_tui.core.models.base import Model, reading
from oa_tui.core.models.task import Task
from oa_tui.core.project import Project
from oa_tui.core.text import without_passwords


class Settings(Model):
    remote: str
    """A remote's name, or a URL."""
    machine: str
    ref: str
    object_format: Literal["sha1", "sha256"] = "sha1"

    @property
    def shown_remote(self) -> str:
        return without_passwords(self.remote)


def folder(project: Project) -> Path:
    """Returns the board's place in git's folder."""
    if (place := worktrees.safe_folder(project.root)) is None:
        reason = f"{project.root} is not in a git repository, and the board travels by git."
        raise invalid(reason, "Run `git init`, and add a remote.", check="NotARepository")
    return place


def load(project: Project) -> Settings | None:
    """Returns None while sync is off."""
    place = worktrees.safe_folder(project.root)
    if place is None or (data := disk.read(place / SYNC_SETTINGS, disk.MAX_SMALL)) is None:
        return None
    with reading(str(place / SYNC_SETTINGS), "Run `oa sync --enable` again, or `--disable`."):
        return Settings.model_validate_json(data)


def require(project: Project) -> Settings:
    if (settings := load(project)) is None:
        raise invalid("Sync is off in this clone.", "Run `oa sync --enable`.", check="sync_off")
    return settings


def is_saved(project: Project, settings: Settings) -> bool:
    return disk.holds(folder(project) / SYNC_SETTINGS, jsontext.pretty(settings.to_json()))


def save(project: Project, settings: Settings) -> None:
    """Only the user can read the file, as a remote's URL may hold a password."""
    atomic.replace(
        folder(project) / SYNC_SETTINGS, jsontext.pretty(settings.to_json()), atomic.PRIVATE
    )


def machine_of(task: Task) -> str | None:
    """Returns the machine that holds a task which is in progress or in review, if it says."""
    name = task.extra("machine")
    is_held = task.status == "in_progress" or task.in_review
    return name if is_held and name and isinstance(name, str) else None
