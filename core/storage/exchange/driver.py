"""Registers our merge driver with git, and finds the archives of a merge."""

import os
import shlex
from pathlib import Path

from oa_tui.core.base import checkouts, program
from oa_tui.core.base.files import atomic, disk
from oa_tui.core.git.repo import Repo
from oa_tui.core.project.paths import Project

BOARD = Path(checkouts.FOLDER, "tasks.jsonl")
"""The file that a merge is about, when git does not name one."""


def register(project: Project) -> None:
    """Sets up the driver. The attributes are committed, but each clone has to name the program."""
    repo = Repo(project.root).require()
    run = shlex.join(program.by_path()).replace("%", "%%")
    run += " merge --base %O --current %A --incoming %B --path %P"
    repo.run("config", "merge.oa.name", "oa task board, merged by id and field")
    repo.run("config", "merge.oa.driver", run)
    path = project.folder / ".gitattributes"
    lines = (disk.read(path) or b"").splitlines()
    wanted = [f"{file.name} merge=oa".encode() for file in (project.tasks, project.archive)]
    if missing := [line for line in wanted if line not in lines]:
        atomic.replace(path, b"\n".join([*lines, *missing, b""]))


def is_missing(project: Project) -> bool:
    """Whether the attributes ask for the driver, in a clone where it has not been registered."""
    if b"merge=oa" not in (disk.read(project.folder / ".gitattributes") or b""):
        return False
    repo = Repo(project.root)
    return bool(repo.ask("rev-parse", "--git-dir")) and not repo.ask("config", "merge.oa.driver")


def archives(folder: Path, path: Path) -> bytes:
    """Returns the archives of both sides of the merge that git is making in a folder.

    Git hands a driver one file at a time, so a new task could take an archived task's id unseen.
    """
    if path.name != BOARD.name:
        return b""
    archive = path.with_name("tasks-archive.jsonl")
    sides = [disk.read(folder / archive) or b""]
    # `git merge` names what it is merging in a variable. A rebase does not.
    for name in os.environ:
        commit_id = name.removeprefix("GITHEAD_")
        if name.startswith("GITHEAD_") and commit_id.isalnum():
            text = Repo(folder).ask("cat-file", "blob", f"{commit_id}:./{archive}")
            sides.append((text or "").encode())
    return b"\n".join(sides)
