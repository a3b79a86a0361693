"""Runs the set-up and test commands that a repository names, once the user has agreed to them."""

import time
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.errors import OaError, invalid, io_errors
from oa_tui.core.git import environment
from oa_tui.core.git.repo import Repo
from oa_tui.core.models.config import ProjectConfig
from oa_tui.core.project import Project
from oa_tui.core.text import how_it_ended, shorten
from oa_tui.core.work import editable, process, worktreesetup

_KEPT_OUTPUT = 4000


class Run(NamedTuple):
    command: str
    passed: bool
    output: str
    """The end of what it printed."""


def root_in(project: Project, top: Path) -> Path:
    """Returns the project's folder within another checkout of its repository."""
    root = top / project.root.relative_to(Repo(project.root).top())
    if not root.resolve().is_relative_to(top.resolve()):
        raise invalid(f"{root} leads outside its worktree.", "Replace that link with a folder.")
    with io_errors("create", root):
        root.mkdir(parents=True, exist_ok=True)
    return root


def set_up(project: Project, config: ProjectConfig, worktree: Repo) -> None:
    """Makes a worktree ready for work. A command that fails raises, with its output."""

    def run_or_raise(command: str) -> None:
        if not (done := run(project, config, worktree.folder, command)).passed:
            raise OaError(
                "io_error",
                f"The set-up command `{shorten(command, 200)}` failed:\n{last_lines(done.output)}",
                "Correct setupCommands in project.json, then try again.",
                check="setup",
            )

    worktreesetup.set_up(project.root, worktree, config.setup_commands, run_or_raise)


def run(project: Project, config: ProjectConfig, top: Path, command: str) -> Run:
    folder = (root_in(project, top) / config.root_dir).resolve()
    if not folder.is_relative_to(top.resolve()) or not folder.is_dir():
        reason = f"rootDir is {config.root_dir!r}, which is no folder in the repository."
        raise invalid(reason, "Correct it in project.json.")
    variables = environment.without_identity()
    done = process.run(
        ["/bin/sh", "-c", f"exec 2>&1\n{command}"],
        folder=folder,
        environment=variables | editable.variables(project.root, top, variables),
        stdin=b"",
        deadline=time.monotonic() + 60 * config.max_runtime_minutes,
        relay=lambda _line: None,
    )
    output = done.output[-_KEPT_OUTPUT:].decode(errors="replace").rstrip()
    if done.status is None:
        output += f"\nIt was stopped after {config.max_runtime_minutes:g} minutes."
    elif done.status and not output:
        output = f"It printed nothing, and {how_it_ended(done.status)}."
    return Run(command, done.status == 0, output)


def last_lines(output: str, limit: int = 12) -> str:
    return "\n".join(output.rstrip().split("\n")[-limit:])
