"""A temporary folder with a throwaway home, in which every measured program runs."""

import os
import resource
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.failure import last_line, require
from benchmarks.project import Project
from benchmarks.tasks import Task
from benchmarks.terminal import WIDE, Terminal

Command = Sequence[str | Path]


class Finished(NamedTuple):
    seconds: float
    output: str


class Sandbox:
    def __init__(self, root: Path, limit: float) -> None:
        self.root, self.limit = root, limit
        self.env = {
            "HOME": str(root),
            "TMPDIR": str(root),
            "PATH": os.environ.get("PATH", os.defpath),
            "LANG": "C.UTF-8",
            "LOGNAME": "bench",
        }

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.root))

    def project(self, tasks: list[Task]) -> Project:
        return Project(self.folder(), tasks)

    def open(
        self, command: Command, cwd: Path | None = None, size: tuple[int, int] = WIDE
    ) -> Terminal:
        return Terminal(command, cwd or self.root, self.env, size)

    def run(self, command: Command, cwd: Path | None = None, stdin: str = "") -> Finished:
        """Time a command that must succeed."""
        # Output goes to a file, since some runtimes exit without draining into a pipe.
        with tempfile.TemporaryFile(dir=self.root) as file:
            started = time.perf_counter()
            with subprocess.Popen(
                command,
                cwd=cwd or self.root,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=subprocess.PIPE,
                start_new_session=True,
            ) as process:
                try:
                    errors = self._finish(process, stdin)
                finally:
                    if process.poll() is None:
                        os.killpg(process.pid, signal.SIGKILL)
            seconds = time.perf_counter() - started
            file.seek(0)
            output = file.read().decode(errors="replace")
        status = process.returncode
        require(status == 0, f"exit status {status}: {last_line(errors or output)}")
        return Finished(seconds, output)

    def run_for_cpu(self, command: Command, cwd: Path | None = None, stdin: str = "") -> Finished:
        """Like `run`, in user and system time. No other child may end meanwhile."""
        before = _cpu_of_children()
        output = self.run(command, cwd, stdin).output
        return Finished(_cpu_of_children() - before, output)

    def _finish(self, process: subprocess.Popen[bytes], stdin: str) -> str:
        # `communicate(timeout=...)` polls for the exit, which would round the time up.
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            os.killpg(process.pid, signal.SIGKILL)

        timer = threading.Timer(self.limit, expire)
        timer.start()
        try:
            errors = process.communicate(stdin.encode())[1]
        finally:
            timer.cancel()
        require(not expired.is_set(), f"timed out after {self.limit:g} s")
        return errors.decode(errors="replace")


def _cpu_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
