"""Calls a worker's command with one request, and reads its answer."""

import os
import re
import shlex
import signal
from dataclasses import dataclass
from typing import Any, get_args

from oa_tui.core.base import program
from oa_tui.core.base.errors import ErrorKind, OaError, invalid
from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.base.model import Json, reading
from oa_tui.core.base.text import how_it_ended
from oa_tui.core.project.config import raw_settings
from oa_tui.core.work import process
from oa_tui.core.work.manifests.model import Manifest
from oa_tui.core.work.running import CommandRunner
from oa_tui.core.work.sandbox import usage
from oa_tui.core.workers.proposals.model import Result
from oa_tui.core.workers.proposals.submitting import parse_result

PROTOCOL = 1

# The last words of Python, C++, Node and Rust when the kernel refuses them memory.
_NO_MEMORY = re.compile(
    r"MemoryError$|\s*what\(\): +std::bad_alloc|FATAL ERROR: .*out of memory"
    r"|memory allocation of \d+ bytes failed"
)


@dataclass
class Adapter:
    """Runs one worker's command in a workspace."""

    worker: Manifest
    commands: CommandRunner

    def call(self, capability: str, request: Json) -> Result:
        """Returns the worker's result. An error holds the command and the end of its output."""
        worker, root = self.worker, self.commands.root
        about = {"protocol": PROTOCOL, "capability": capability, "worker_id": worker.worker_id}
        about |= {"model": self._model(capability), "workspace": str(root)}
        about["sandboxed"] = worker.limits.sandbox
        stdin = jsontext.compact(about | request).encode()
        done = self.commands.run(self._command(), root, capability, stdin)
        try:
            return self._result(capability, done)
        except OaError as error:
            ours = {"command": shlex.join(worker.command), "output": done.tail}
            error.details = ours | error.details
            raise

    def _result(self, capability: str, done: process.Finished) -> Result:
        worker = self.worker
        try:
            answer = jsontext.loads_readable(done.output)
        except ValueError as error:
            answer = error
        if isinstance(answer, dict) and answer.get("error") in get_args(ErrorKind):
            raise _reported(answer)
        if done.status and worker.limits.sandbox and _died_for_want_of_memory(done):
            raise usage.exceeded(worker.limits, "max_memory_mb")
        if done.status:
            said = " ".join(done.last_lines[-3:]) or "nothing"
            raise OaError(
                "io_error",
                f"{worker.worker_id}'s command {how_it_ended(done.status)}, saying: {said}",
                "See its log in .openagents/local/work/.",
                check="worker",
            )
        if isinstance(answer, ValueError):
            raise invalid(
                f"The worker's output: {answer}.",
                "It must print one JSON object, and progress on stderr.",
            )
        return parse_result(capability, answer)

    def _command(self) -> list[str]:
        """Returns the worker's command, with `oa` and the project's files named by full path.

        The script, which is the first word that names a file, is the project's own copy: the user
        agreed to that one, and a worker can rewrite the workspace's. So is any other file that the
        workspace lacks.
        """
        first, *rest = self.worker.command
        words = [*(program.by_path() if first == "oa" else [first]), *rest]
        root, here = self.commands.project.root, self.commands.root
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
        path = self.commands.project.folder / "models.json"
        models = raw_settings(path, disk.read(path))
        with reading(path.name):
            own = _section(models.get("workers", models)).get(self.worker.worker_id)
            places = (_section(own), models)
        choices = (
            place.get(key)
            for place in places
            for key in (capability, "model", "default", "defaultModel")
        )
        return next((c for c in choices if isinstance(c, str)), self.commands.config.default_model)


def _died_for_want_of_memory(done: process.Finished) -> bool:
    """Tells whether the worker itself ran out of memory, and not a program that it quotes."""
    aborted = done.status == 128 + signal.SIGABRT
    return any(map(_NO_MEMORY.match, done.last_lines if aborted else done.last_lines[-1:]))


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
