"""Runs commands in a worktree: as the person would, or within a worker's limits and sandbox.

The caller gets the person's consent to those commands first.
"""

import math
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.agents.variables import plain_minimum, without_identity
from oa_tui.core.base.checkouts import checkout_of, registered
from oa_tui.core.base.errors import ErrorKind, OaError, invalid, io_errors
from oa_tui.core.base.text import how_it_ended, last_lines, shorten
from oa_tui.core.git import setupfiles
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.project.paths import Project
from oa_tui.core.work import editable, process, worktreesetup
from oa_tui.core.work.manifests.model import Limits, Manifest
from oa_tui.core.work.sandbox import bubblewrap, usage, view

_NOT_FOUND = 127
_RELATIVE_PATH = re.compile(r"(?<![\w./-])[\w.-]+(?:/[\w.@-]+)+")


class Outcome(NamedTuple):
    """Says how one of the project's shell commands ended."""

    command: str
    status: int
    output: str


def root_in(project: Project, top: Path) -> Path:
    """Returns the project's folder within another checkout of its repository."""
    home = checkout_of(project.root)
    root = top / project.root.relative_to(home.top) if home else top
    if not root.resolve().is_relative_to(top.resolve()):
        raise invalid(f"{root} leads outside its worktree.", "Replace that link with a folder.")
    with io_errors("create", root):
        root.mkdir(parents=True, exist_ok=True)
    return root


@dataclass
class CommandRunner:
    project: Project
    config: ProjectConfig
    top: Path
    worker: Manifest | None = None
    """Whose limits, variables and sandbox apply. With None, commands run as the person's own."""
    relay: Callable[[str], None] = lambda _line: None
    run_ends: float = math.inf
    """When maxRuntimeMinutes is up."""
    after_sandbox: Callable[[], None] = lambda: None
    """Called after each sandboxed command, before anything else looks at what it wrote."""

    @property
    def root(self) -> Path:
        return root_in(self.project, self.top)

    def set_up(self) -> None:
        """Adds submodules and included files, and runs `setupCommands`.

        Doing so again is safe, as no file is overwritten.
        """
        checkout = checkout_of(self.project.root)
        home = Repo(checkout.top if checkout else Repo(self.project.root).top(), NO_HOOKS)
        worktree = Repo(self.top, NO_HOOKS, checkout=registered(self.project.root, self.top))
        worktreesetup.add_submodules(home, worktree)
        setupfiles.note_private(worktree, worktreesetup.copy_included(home, self.top))
        for command in self.config.setup_commands:
            if (done := self._shell(command, "setup")).status:
                raise self._set_up_failed(done)

    def _set_up_failed(self, done: Outcome) -> OaError:
        remedy = "Correct setupCommands in project.json, then try again."
        if self.worker and self.worker.limits.sandbox and not self.worker.limits.network:
            remedy += f" They run in {self.worker.worker_id}'s sandbox, which has no network."
        reason = f"The set-up command `{shorten(done.command, 200)}` {how_it_ended(done.status)}"
        return self._failure("io_error", reason, remedy, done, check="setup")

    def test(self, of_what: str, remedy: str) -> list[Outcome]:
        """Runs the project's test commands, and raises if any of them fails."""
        runs = [self._shell(command, "test") for command in self.test_commands]
        failing = [run for run in runs if run.status]
        if not failing:
            return runs
        first = failing[0]
        shown = shorten(first.command, 200)
        if missing := self._left_behind(first):
            reason = f"`{shown}` needs {missing}, which git ignores, so a worktree lacks it"
            remedy = f"Make it with setupCommands, or name it in {worktreesetup.INCLUDE_FILE}."
            raise self._failure("io_error", reason, remedy, first, check="setup")
        error = self._failure(
            "test_failed", f"`{shown}` failed on {of_what}", remedy, first, "tests"
        )
        error.details["failing_tests"] = [run.command for run in failing]
        error.details["error_message"] = first.output
        raise error

    @property
    def test_commands(self) -> list[str]:
        """No person has tried a worker's work by hand, so that also gets `e2eCommands`."""
        end_to_end = self.config.e2e_commands if self.worker else ()
        return [*self.config.test_commands, *end_to_end]

    def _failure(
        self, kind: ErrorKind, reason: str, remedy: str, done: Outcome, check: str
    ) -> OaError:
        """Words a failed command. A worker's reason is logged, so output goes in the details."""
        ending = f":\n{last_lines(done.output)}" if done.output and not self.worker else "."
        details = {"command": done.command, "output": done.output}
        return OaError(kind, reason + ending, remedy, check=check, **details)

    def _left_behind(self, run: Outcome) -> str | None:
        """Returns an ignored file that a command did not find, and that the project has."""
        theirs, ours = (root / self.config.root_dir for root in (self.project.root, self.root))
        named = run.command + (f" {run.output}" if run.status == _NOT_FOUND else "")
        for name in map(str, _RELATIVE_PATH.findall(named)):
            if name in run.output and os.path.isfile(theirs / name):
                is_program = os.access(theirs / name, os.X_OK) or name.endswith("/activate")
                if is_program and not os.path.exists(ours / name):
                    if Repo(theirs).ask("check-ignore", "--", name):
                        return name
        return None

    def run_the_project(self, more_variables: Mapping[str, str], output: int) -> None:
        """Runs `runCommands` in this terminal, with no deadline, and raises if one fails.

        They print to the descriptor `output`. The caller ends what they leave running.
        """
        for command in self.config.run_commands:
            folder = self._folder_for_commands()
            variables = {**self._variables(folder, is_the_workers_own=False), **more_variables}
            self.relay(f"$ {command}")
            with io_errors("run", folder):
                shell = ["/bin/sh", "-c", command]
                child = subprocess.Popen(shell, cwd=folder, env=variables, stdout=output)
            if status := child.wait():
                reason = f"`{shorten(command, 200)}` {how_it_ended(status)}"
                remedy = "Read what it printed, or correct runCommands in project.json."
                raise self._failure("io_error", reason, remedy, Outcome(command, status, ""), "run")

    def _folder_for_commands(self) -> Path:
        folder = (self.root / self.config.root_dir).resolve()
        if not folder.is_relative_to(self.top.resolve()) or not folder.is_dir():
            reason = f"rootDir is {self.config.root_dir!r}, which is no folder in the repository."
            raise invalid(reason, "Correct it in project.json.")
        return folder

    def _shell(self, command: str, operation: str) -> Outcome:
        folder = self._folder_for_commands()
        self.relay(f"$ {command}")
        shell = ["/bin/sh", "-c", f"exec 2>&1\n{command}"]
        done = self.run(shell, folder, operation, shown=command)
        return Outcome(command, done.status or 0, done.tail)

    def run(
        self,
        command: Sequence[str],
        folder: Path,
        operation: str,
        stdin: bytes = b"",
        *,
        shown: str | None = None,
    ) -> process.Finished:
        """Runs a command, and raises if it cannot start or passes a limit.

        `shown` is a shell command as the user wrote it. Without it, this is the worker's own.
        """
        began, worker = time.monotonic(), self.worker
        limit, minutes = "maxRuntimeMinutes", self.config.max_runtime_minutes
        deadline = self.run_ends if worker else began + 60 * minutes
        if worker and began + 60 * worker.limits.max_execution_time_minutes <= deadline:
            limit, minutes = "max_execution_time_minutes", worker.limits.max_execution_time_minutes
            deadline = began + 60 * minutes
        start = partial(process.run, stdin=stdin, deadline=deadline, relay=self.relay)
        try:
            if worker and worker.limits.sandbox:
                done = self._run_confined(start, command, folder, worker, is_its_own=not shown)
            else:
                variables = self._variables(folder, is_the_workers_own=not shown)
                done = start(command, folder=folder, environment=variables)
            if done.status is None:
                raise OaError(
                    "timeout",
                    f"{operation} ran past {limit} ({minutes:g}), so all of it was ended.",
                    "Split the task, or raise the limit.",
                    operation=operation,
                    time_limit_minutes=minutes,
                    elapsed_minutes=round((time.monotonic() - began) / 60, 3),
                    output=done.tail,
                )
        except OaError as error:
            error.details.setdefault(
                "command", shown or shlex.join(worker.command if worker else ())
            )
            raise
        return done

    def _variables(self, folder: Path, *, is_the_workers_own: bool) -> dict[str, str]:
        if self.worker is None:
            variables = without_identity()
        elif is_the_workers_own:
            variables = plain_minimum([*self.worker.env, *self.worker.preset_variables])
            variables["OA_WORKER"] = self.worker.worker_id
        else:
            variables = plain_minimum(self.worker.env)
        variables |= editable.variables(self.project.root, self.top, variables)
        return variables | {"PWD": str(folder)}

    def _run_confined(
        self,
        start: Callable[..., process.Finished],
        command: Sequence[str],
        folder: Path,
        worker: Manifest,
        *,
        is_its_own: bool,
    ) -> process.Finished:
        with tempfile.TemporaryDirectory(prefix="oa-home-", ignore_cleanup_errors=True) as name:
            home = Path(name)
            seen = view.of_project(self.project, self.top, home)
            wrapped = bubblewrap.wrap(command, worker, workspace=self.top, home=home, project=seen)
            variables = bubblewrap.environment(worker, home) | {"PWD": str(folder)}
            if is_its_own:
                variables["OA_WORKER"] = worker.worker_id
            try:
                done = start(
                    wrapped,
                    folder=folder,
                    environment=variables,
                    prepare=partial(bubblewrap.cap, worker.limits),
                    watch=partial(usage.check, worker.limits),
                )
                if done.status:
                    _check_caps(worker.limits, done, [home, self.top])
            finally:
                self.after_sandbox()
        return done


def _check_caps(limits: Limits, done: process.Finished, written: list[Path]) -> None:
    """Raises if a failed command met the kernel's limit on CPU time or on a file's size."""
    if done.status == 128 + signal.SIGXCPU:
        error = usage.exceeded(limits, "max_cpu_minutes")
    elif usage.has_full_file(limits, written, done.began):
        error = usage.exceeded(limits, "max_written_file_mb")
    else:
        return
    error.details["output"] = done.tail
    raise error
