"""Calls a worker's command, and the project's tests, in a task's workspace."""

import os
import re
import signal
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_args

from oa_tui.core import program
from oa_tui.core.errors import ErrorKind, OaError, invalid
from oa_tui.core.files import disk, jsontext
from oa_tui.core.git.environment import for_children
from oa_tui.core.manifests.model import Limits, Manifest
from oa_tui.core.models.base import Json, reading
from oa_tui.core.models.config import ProjectConfig
from oa_tui.core.project import Project
from oa_tui.core.proposals.model import Result, TestRun
from oa_tui.core.proposals.submitting import parse_result
from oa_tui.core.storage import configfile
from oa_tui.core.workers import process, sandbox, usage
from oa_tui.core.workers.workspace import Workspace
from oa_tui.core.worktrees import checkout_of

PROTOCOL = 1

_NO_MEMORY = re.compile(r"MemoryError|out of memory|cannot allocate memory|bad_alloc", re.I)


@dataclass
class Adapter:
    project: Project
    config: ProjectConfig
    worker: Manifest
    workspace: Workspace
    relay: Callable[[str], None]
    run_ends: float
    """When maxRuntimeMinutes is up."""

    def call(self, capability: str, request: Json) -> Result:
        about = {"protocol": PROTOCOL, "capability": capability, "worker_id": self.worker.worker_id}
        about |= {"model": self._model(capability), "workspace": str(self.workspace.root)}
        about["sandboxed"] = self.worker.limits.sandbox
        stdin = jsontext.compact(about | request).encode()
        done = self._run(self._command(), self.workspace.root, capability, stdin)
        try:
            answer = jsontext.loads_readable(done.output)
        except ValueError as error:
            answer = error
        if isinstance(answer, dict) and answer.get("error") in get_args(ErrorKind):
            raise _reported(answer)
        if done.status:
            said = " ".join(done.last_lines[-3:]) or "nothing"
            reason = f"The worker's command exited with status {done.status}, saying: {said}"
            raise OaError(
                "io_error", reason, "See its log in .openagents/local/work/.", check="worker"
            )
        if isinstance(answer, ValueError):
            raise invalid(
                f"The worker's output: {answer}.",
                "It must print one JSON object, and progress on stderr.",
            )
        return parse_result(capability, answer)

    def test(self) -> tuple[TestRun, ...]:
        """Runs the project's own commands, whatever the worker said of them."""
        runs = []
        for command in (*self.config.test_commands, *self.config.e2e_commands):
            self.relay(f"$ {command}")
            shell = ["/bin/sh", "-c", f"exec 2>&1\n{command}"]
            done = self._run(shell, self.workspace.root / self.config.root_dir, "test")
            output = done.output[-4000:].decode(errors="replace").strip()
            runs.append(TestRun(command=command, passed=not done.status, output=output))
        if failing := [run for run in runs if not run.passed]:
            raise OaError(
                "test_failed",
                f"`{failing[0].command}` failed on the worker's changes.",
                "Run `oa work` again to send the failure back to the worker.",
                failing_tests=[run.command for run in failing],
                error_message=failing[0].output,
            )
        return tuple(runs)

    def _command(self) -> list[str]:
        """Returns the worker's command, with `oa` and the project's files named by full path.

        The script, which is the first word that names a file, is the project's own copy: the user
        agreed to that one, and a worker can rewrite the workspace's. So is any other file that the
        workspace lacks.
        """
        first, *rest = self.worker.command
        words = [*(program.by_path() if first == "oa" else [first]), *rest]
        root, here = self.project.root, self.workspace.root
        files = [
            n
            for n, word in enumerate(words)
            if (n > 0 or "/" in word) and not os.path.isabs(word) and os.path.isfile(root / word)
        ]
        for n in files:
            if n == files[0] or not os.path.exists(here / words[n]):
                words[n] = str(root / words[n])
        return words

    def _model(self, capability: str) -> str | None:
        """Returns the model that models.json, or else project.json, names for a capability."""
        path = self.project.folder / "models.json"
        models = configfile.record(path, disk.read(path))
        with reading(path.name):
            own = _section(models.get("workers", models)).get(self.worker.worker_id)
            places = (_section(own), models)
        choices = (
            place.get(key)
            for place in places
            for key in (capability, "model", "default", "defaultModel")
        )
        return next((c for c in choices if isinstance(c, str)), self.config.default_model)

    def _run(
        self, command: Sequence[str], folder: Path, operation: str, stdin: bytes = b""
    ) -> process.Finished:
        limits, began = self.worker.limits, time.monotonic()
        own_deadline = began + limits.max_execution_time_minutes * 60
        with tempfile.TemporaryDirectory(prefix="oa-home-", ignore_cleanup_errors=True) as home:
            inherited = for_children()
            environment = {k: v for k, v in inherited.items() if not k.startswith(("OA_", "TMUX"))}
            if limits.sandbox:
                checkout = checkout_of(self.project.root)
                command = sandbox.wrap(
                    command,
                    self.worker,
                    workspace=self.workspace.top,
                    home=Path(home),
                    project=self.project.root,
                    readable=[checkout.common] if checkout else [],
                )
                environment = sandbox.environment(self.worker, Path(home))
            if operation != "test":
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
            finally:
                if limits.sandbox:
                    self.workspace.drop_submodules()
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
            )
        if limits.sandbox and done.status:
            _check_caps(limits, done)
        return done


def _check_caps(limits: Limits, done: process.Finished) -> None:
    """Raises if a command failed as it would at the kernel's limit on CPU or memory."""
    said = "\n".join(done.last_lines) + done.output[-2000:].decode(errors="replace")
    if done.status == 128 + signal.SIGXCPU:
        raise usage.exceeded(limits, "max_cpu_minutes")
    if _NO_MEMORY.search(said):
        raise usage.exceeded(limits, "max_memory_mb")


def _section(value: Any) -> Json:
    return value if isinstance(value, dict) else {"model": value}


def _reported(answer: Json) -> OaError:
    """Returns the error that a worker gave in the contract's shape."""
    reason = (
        answer.get("reason")
        or answer.get("error_message")
        or f"The worker reported {answer['error']}."
    )
    remedy = answer.get("remediation") or "Put that right, then run `oa work` again."
    error = OaError(answer["error"], str(reason), str(remedy))
    error.details = {
        k: v for k, v in answer.items() if k not in ("error", "reason", "remediation", "task_id")
    }
    return error
