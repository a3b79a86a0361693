"""Defines what is known of one launch, as it passes from oa to the agent's window and back.

The window's own process reads this, and stays small by using the standard library alone.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from oa_tui.core.base import checkouts, processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk
from oa_tui.core.hosts import handing
from oa_tui.core.project.paths import Project


class Ticket(NamedTuple):
    id: str
    """Also the id of the stand-in session, unless this resumes an agent."""
    root: str
    task_id: str
    title: str
    agent: str
    folder: str = ""
    command: tuple[str, ...] = ()
    variables: dict[str, str] | None = None
    """What the command needs beyond the environment of the oa that starts it."""
    is_resumed: bool = False
    before: dict[str, Any] | None = None
    """The task's fields before it was claimed."""
    made_branch: bool = False
    fresh_tree: str | None = None
    """The files of a worktree that was made for this launch, before the agent ran."""
    found_files: tuple[str, str] | None = None
    """The agent's checkout, new or not, and the tree of its files before the agent ran."""
    switched_from: tuple[str, str | None, str | None] | None = None
    """A checkout that was switched for this launch, with its branch and HEAD before that."""
    model: str | None = None

    @property
    def words(self) -> list[str]:
        """The command with its variables, for a person to run."""
        settings = [f"{name}={value}" for name, value in (self.variables or {}).items()]
        return ["env", *settings, *self.command] if settings else list(self.command)

    @property
    def project(self) -> Project:
        return Project(Path(self.root))


class Running(NamedTuple):
    """Says where a launch runs. Each process is named by its token, if oa started it."""

    launch: str
    pane: str | None
    """None unless oa opened the pane, and so may close it."""
    supervisor: str
    agent: str
    is_stopped: bool = False
    """Whether oa has been told to end the agent."""
    launcher: str = ""
    """The name that it was started by, which may be of an entry in the user's settings."""
    model: str | None = None
    """The model that was chosen for it."""


def hand_over(ticket: Ticket, variables: dict[str, str]) -> Path:
    """Writes a ticket for its window."""
    return handing.leave(ticket.id, ticket._asdict(), variables)


def take(path: Path) -> tuple[Ticket, dict[str, str]]:
    fields, variables = handing.take(path)
    return Ticket(**fields), handing.in_this_pane(variables)


def _running_file(project: Project, task_id: str) -> Path:
    """Returns the note of a launch, in git's folder, which a sandboxed agent cannot write."""
    safe = checkouts.safe_folder(project.root) or project.local / "safe"
    return safe.with_name(f"{safe.name}.launches") / file_name(task_id)


def note_running(project: Project, task_id: str, running: Running) -> None:
    atomic.replace(_running_file(project, task_id), json.dumps(running).encode())


def last_running(project: Project, task_id: str) -> Running | None:
    with suppress(OaError, ValueError, TypeError):
        return Running(*json.loads(disk.read(_running_file(project, task_id)) or b""))
    return None


def is_running(project: Project, task_id: str) -> bool:
    running = last_running(project, task_id)
    return running is not None and processes.is_alive(running.agent) is True


def forget_running(project: Project, task_id: str) -> None:
    with suppress(OSError):
        _running_file(project, task_id).unlink()
