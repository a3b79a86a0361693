"""Runs a shell, an editor or the project's `runCommands` in a task's worktree, in this terminal."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from oa_tui.core.agents.variables import without_identity
from oa_tui.core.base import checkouts, program
from oa_tui.core.base.errors import OaError, conflict, denied, invalid, io_errors
from oa_tui.core.base.text import how_it_ended
from oa_tui.core.git.environment import PORT
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.store.store import Store
from oa_tui.core.work import trust
from oa_tui.core.work.running import CommandRunner
from oa_tui.core.work.trying import ports, runs
from oa_tui.core.work.worktree import TaskWorktree


def worktree_of(store: Store, task_id: str) -> Path:
    """Returns the top folder of a task's work. Refuses if there is none, or git is unsafe there."""
    top = TaskWorktree(store.project, task_id, store.reader.config().default_branch).find()
    if top is None or not top.is_dir():
        reason = f"{store.board().task(task_id).label} has no worktree."
        remedy = "A task has one from its dispatch until its work has landed."
        raise OaError("not_found", reason, remedy, task_id=task_id, check="no_worktree")
    # Prompts and editors run git unasked, and git runs what a repository's settings name.
    registered = checkouts.registered(store.project.root, top)
    if registered is None or not checkouts.has_its_own_marker(registered):
        reason = f"{top / '.git'} has been changed, and git would obey it."
        remedy = f"Move it away, then run `git worktree repair` in {store.project.root}."
        raise denied(reason, remedy, task_id=task_id, check="foreign_git")
    return top


def become_shell(top: Path) -> NoReturn:
    """Replaces this process with the person's shell. It has no mark, so oa never ends it."""
    shell = os.environ.get("SHELL") or "/bin/sh"
    _require_not_relative(shell, "SHELL")
    variables = _variables(top)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    with io_errors("run", Path(shell)):
        os.chdir(top)
        os.execvpe(shell, [shell], variables)


def edit(top: Path) -> None:
    """Runs the person's editor on a worktree. Its path is absolute, so it is never an option."""
    editor = program.editor()
    _require_not_relative(editor, "EDITOR")
    command = ["/bin/sh", "-c", f'{editor} "$1"', "sh", str(top)]
    with io_errors("run", Path(editor)), _handling([signal.SIGINT], lambda: None):
        status = subprocess.run(command, cwd=top, env=_variables(top)).returncode
    if status:
        raise OaError("io_error", f"{editor} {how_it_ended(status)}.", "Check $EDITOR.")


def _require_not_relative(command: str, variable: str) -> None:
    name = command.strip().lstrip("'\"").partition(" ")[0]
    if "/" in name and not name.startswith(("/", "~", "$")):
        reason = f"${variable} is {command}, which would name a file in the worktree."
        raise invalid(reason, "Give its full path.", check="relative_program")


def _variables(top: Path) -> dict[str, str]:
    """Returns those of a shell or an editor. A relative folder on PATH would be the worktree's."""
    path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path())) or os.defpath
    return without_identity() | {"PATH": path, "PWD": str(top), PORT: str(ports.of_worktree(top))}


def settings_to_run(store: Store) -> ProjectConfig:
    """Returns the settings that count. Refuses unless they have `runCommands` that are agreed."""
    config = trust.require(store, "run")
    if not config.run_commands:
        raise invalid(
            "The project has no runCommands that you have agreed to.",
            "Set them, as in `oa config:set runCommands 'npm start -- --port $OA_PORT'`.",
            check="no_run_commands",
        )
    return config


def run(store: Store, task_id: str, say: Callable[[str], None], *, output: int = 1) -> int:
    """Runs `runCommands` in turn, until they end or Ctrl+C. Returns the port that they had.

    What they print goes to the descriptor `output`.
    """
    top, config = worktree_of(store, task_id), settings_to_run(store)
    with (
        _handling([signal.SIGTERM, signal.SIGHUP], lambda: sys.exit(1)),
        runs.only_one(store.project, task_id) as mark,
    ):
        port = ports.of_worktree(top)
        if not ports.is_free(port):
            reason = f"Port {port} is in use, perhaps by a server started in the task's shell."
            remedy = "End that server, or leave the shell so that the task gets another port."
            raise conflict(reason, remedy, task_id=task_id, check="port")
        say(f"{PORT}={port}")
        runner = CommandRunner(store.project, config, top, relay=say)
        runner.run_the_project(mark | {PORT: str(port)}, output)
    return port


@contextmanager
def _handling(numbers: list[signal.Signals], react: Callable[[], object]) -> Iterator[None]:
    earlier = {number: signal.signal(number, lambda *_: react()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
