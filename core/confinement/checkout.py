"""Runs commands in a checkout of a worker's code, within that worker's limits and sandbox."""

import math
import os
import re
import shlex
import signal
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.confinement import sandbox, usage, view
from oa_tui.core.errors import OaError
from oa_tui.core.git.environment import plain_minimum
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.manifests.model import Manifest
from oa_tui.core.models.config import ProjectConfig
from oa_tui.core.project import Project
from oa_tui.core.text import how_it_ended
from oa_tui.core.work import editable, process, worktreesetup
from oa_tui.core.worktrees import checkout_of

_NOT_FOUND = 127
_RELATIVE_PATH = re.compile(r"(?<![\w./-])[\w.-]+(?:/[\w.@-]+)+")


class Outcome(NamedTuple):
    """Says how one of the project's shell commands ended."""

    command: str
    status: int
    output: str


@dataclass
class Checkout:
    project: Project
    config: ProjectConfig
    worker: Manifest
    top: Path
    relay: Callable[[str], None] = lambda _line: None
    run_ends: float = math.inf
    """When maxRuntimeMinutes is up."""
    after_sandbox: Callable[[], None] = lambda: None
    """Called after each sandboxed command, before anything else looks at what it wrote."""

    @property
    def root(self) -> Path:
        """The project's folder within the checkout."""
        home = checkout_of(self.project.root)
        return self.top / self.project.root.relative_to(home.top) if home else self.top

    def set_up(self) -> None:
        """Adds submodules and included files, and runs `setupCommands`."""
        worktree = Repo(self.top, NO_HOOKS)
        worktreesetup.set_up(self.project.root, worktree, self.config.setup_commands, self._set_up)

    def _set_up(self, command: str) -> None:
        done = self._shell(command, self.root / self.config.root_dir, "setup")
        if done.status:
            remedy = "Correct setupCommands in project.json."
            if self.worker.limits.sandbox and not self.worker.limits.network:
                remedy += f" They run in {self.worker.worker_id}'s sandbox, which has no network."
            raise OaError(
                "io_error",
                f"The set-up command `{command}` {how_it_ended(done.status)}.",
                remedy,
                check="setup",
                command=command,
                output=done.output,
            )

    def test(self, of_what: str, remedy: str) -> list[Outcome]:
        """Runs the project's test commands, and raises if any of them fails."""
        commands = (*self.config.test_commands, *self.config.e2e_commands)
        runs = [self._shell(each, self.root / self.config.root_dir, "test") for each in commands]
        failing = [run for run in runs if run.status]
        if not failing:
            return runs
        first = failing[0]
        if missing := self._left_behind(first):
            raise OaError(
                "io_error",
                f"`{first.command}` needs {missing}, which git ignores, so a worktree lacks it.",
                f"Make it with setupCommands, or name it in {worktreesetup.INCLUDE_FILE}.",
                check="setup",
                command=first.command,
                output=first.output,
            )
        raise OaError(
            "test_failed",
            f"`{first.command}` failed on {of_what}.",
            remedy,
            failing_tests=[run.command for run in failing],
            error_message=first.output,
            command=first.command,
            output=first.output,
        )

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

    def _shell(self, command: str, folder: Path, operation: str) -> Outcome:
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
        try:
            return self._within_limits(command, folder, operation, stdin, is_worker=shown is None)
        except OaError as error:
            error.details.setdefault("command", shown or shlex.join(self.worker.command))
            raise

    def _within_limits(
        self, command: Sequence[str], folder: Path, operation: str, stdin: bytes, *, is_worker: bool
    ) -> process.Finished:
        limits, began = self.worker.limits, time.monotonic()
        own_deadline = began + limits.max_execution_time_minutes * 60
        with tempfile.TemporaryDirectory(prefix="oa-home-", ignore_cleanup_errors=True) as home:
            of_preset = self.worker.preset_variables if is_worker else ()
            environment = plain_minimum([*self.worker.env, *of_preset])
            environment |= editable.variables(self.project.root, self.top, environment)
            if limits.sandbox:
                command = self._sandboxed(command, Path(home))
                environment = sandbox.environment(self.worker, Path(home))
            if is_worker:
                environment["OA_WORKER"] = self.worker.worker_id
            try:
                done = process.run(
                    command,
                    folder=folder,
                    environment=environment | {"PWD": str(folder)},
                    stdin=stdin,
                    deadline=min(own_deadline, self.run_ends),
                    relay=self.relay,
                    prepare=partial(sandbox.cap, limits) if limits.sandbox else None,
                    watch=partial(usage.check, limits) if limits.sandbox else lambda _pid: None,
                )
                if limits.sandbox and done.status:
                    self._check_caps(done, Path(home))
            finally:
                if limits.sandbox:
                    self.after_sandbox()
        if done.status is None:
            name, minutes = "maxRuntimeMinutes", self.config.max_runtime_minutes
            if own_deadline <= self.run_ends:
                name, minutes = "max_execution_time_minutes", limits.max_execution_time_minutes
            raise OaError(
                "timeout",
                f"{operation} ran past {name} ({minutes:g}), so all of it was ended.",
                "Split the task, or raise the limit.",
                operation=operation,
                time_limit_minutes=minutes,
                elapsed_minutes=round((time.monotonic() - began) / 60, 3),
                output=done.tail,
            )
        return done

    def _sandboxed(self, command: Sequence[str], home: Path) -> list[str]:
        seen = view.of_project(self.project, self.top, home)
        return sandbox.wrap(command, self.worker, workspace=self.top, home=home, project=seen)

    def _check_caps(self, done: process.Finished, home: Path) -> None:
        """Raises if a failed command met the kernel's limit on CPU time or on a file's size."""
        limits = self.worker.limits
        if done.status == 128 + signal.SIGXCPU:
            error = usage.exceeded(limits, "max_cpu_minutes")
        elif usage.has_full_file(limits, [home, self.top], done.began):
            error = usage.exceeded(limits, "max_written_file_mb")
        else:
            return
        error.details["output"] = done.tail
        raise error
