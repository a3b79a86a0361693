"""The merge driver as git sees it: registering it, and running it on git's three files."""

import shlex
from pathlib import Path

from oa_tui.core import program
from oa_tui.core.errors import OaError
from oa_tui.core.exchange import merge
from oa_tui.core.files import commit, disk, taskfile
from oa_tui.core.git.repo import Repo
from oa_tui.core.project import Project


def register(project: Project) -> None:
    """The attributes travel with the repository, but each clone has to name the program."""
    repo = Repo(project.root).require()
    run = shlex.join(program.by_path()).replace("%", "%%")
    run += " merge --base %O --current %A --incoming %B"
    repo.run("config", "merge.oa.name", "oa task board, merged by id and field")
    repo.run("config", "merge.oa.driver", run)
    path = project.folder / ".gitattributes"
    lines = (disk.read(path) or b"").splitlines()
    wanted = [f"{file.name} merge=oa".encode() for file in (project.tasks, project.archive)]
    if missing := [line for line in wanted if line not in lines]:
        commit.replace(path, b"\n".join([*lines, *missing, b""]))


def run(base: Path, current: Path, incoming: Path, output: Path | None = None) -> merge.Outcome:
    files = [taskfile.load(path) for path in (base, current, incoming)]
    for path, file in zip((base, current, incoming), files, strict=True):
        if file.failure:
            raise file.failure
        if file.data is None:
            raise OaError("not_found", f"There is no file {path}.", "Give three task files.")
    outcome = merge.merge(*files)
    commit.replace(output or current, outcome.data)
    return outcome
