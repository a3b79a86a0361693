"""Where a project's files are."""

import os
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.errors import OaError, io_errors

FOLDER = ".openagents"


class Project(NamedTuple):
    root: Path
    """The folder that holds, or would hold, the board's `.openagents/`."""

    @property
    def folder(self) -> Path:
        return self.root / FOLDER

    @property
    def tasks(self) -> Path:
        return self.folder / "tasks.jsonl"

    @property
    def archive(self) -> Path:
        return self.folder / "tasks-archive.jsonl"

    @property
    def config(self) -> Path:
        return self.folder / "project.json"

    @property
    def agents(self) -> Path:
        return self.folder / "agents.json"

    @property
    def local(self) -> Path:
        return self.folder / "local"

    @property
    def todos(self) -> Path:
        return self.local / "todos"

    @property
    def ledger(self) -> Path:
        return self.local / "ledger.jsonl"

    def require(self) -> "Project":
        if not self.folder.is_dir():
            raise OaError(
                "not_found",
                f"No {FOLDER} folder in {self.root} or above it.",
                "Run `oa init` there, or name a project with --dir.",
                check="project",
            )
        return self


def locate(start: Path) -> Project:
    """The project at or above `start`, else where a new one would go."""
    start = _folder(start)
    for folder in (start, *start.parents):
        if (folder / FOLDER).is_dir():
            return Project(folder)
    return Project(start)


def place_for_new(start: Path) -> Project:
    """Where `init` makes a project: in `start` itself, even below another."""
    return Project(_folder(start))


def _folder(path: Path) -> Path:
    with io_errors("open", path):
        path = Path(os.path.realpath(os.path.expanduser(path)))
        if not path.is_dir():
            raise OaError("not_found", f"{path} is not a folder.", "Check the path given as --dir.")
    return path.parent if path.name == FOLDER else path
