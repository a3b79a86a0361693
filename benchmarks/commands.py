"""One build of `oa` on a board of its own, with commands whose answers are checked."""

import json
import shutil
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks import tasks
from benchmarks.failure import MeasurementError, require
from benchmarks.sandbox import Sandbox

SHOWN = 20


class Oa:
    """Each command returns its wall time, or with `cpu` its user and system time."""

    def __init__(self, program: Path, box: Sandbox, size: int, *, cpu: bool = False) -> None:
        self._program, self._time = program, box.run_for_cpu if cpu else box.run
        self.project = box.project(tasks.board(size))
        ready = tasks.ready(self.project.tasks)
        self._ready = {task["id"] for task in ready}
        self._open = [task["id"] for task in ready if task["status"] == "open"]
        self._numbers = count()

    def ready(self) -> float:
        seconds, listed = self.run("ready")
        require({task["id"] for task in listed} == self._ready, "it listed the wrong tasks")
        return seconds

    def first_ready(self) -> float:
        seconds, listed = self.run("ready", "--limit", str(SHOWN))
        found = {task["id"] for task in listed}
        require(len(found) == SHOWN and found <= self._ready, "it listed the wrong tasks")
        return seconds

    def show(self) -> float:
        seconds, shown = self.run("show", self._open[0])
        require(shown["task"]["id"] == self._open[0] and shown["ready"], "it showed another task")
        return seconds

    def status(self) -> float:
        seconds, counts = self.run("status")
        closed = sum(task["status"] == "closed" for task in self.project.tasks)
        require(counts["closed"] == closed, "it counted wrongly")
        return seconds

    def status_after_a_change(self) -> float:
        """Replaces a TODO file, as a hook does, so that the kept answer does not count."""
        path = self.project.todos / "recent-0.json"
        Path(shutil.copy(path, path.with_suffix(".new"))).replace(path)
        return self.status()

    def needs(self) -> float:
        seconds, listed = self.run("needs")
        require(isinstance(listed, list), "it gave no list")
        require("finished-" not in json.dumps(listed), "it listed a session that has finished")
        return seconds

    def claim(self) -> float:
        name = f"worker-{next(self._numbers)}"
        seconds, task = self.run("next", "--as", name)
        require(task and task["id"] in self._ready, "it claimed no ready task")
        self._require_stored(f'"assignee":"{name}"')
        return seconds

    def create(self) -> float:
        title = f"New task {next(self._numbers)}"
        seconds, _ = self.run("create", "--title", title)
        self._require_stored(f'"title":"{title}"')
        return seconds

    def close(self) -> float:
        reason = f"Finished {next(self._numbers)}"
        seconds, _ = self.run("close", self._open.pop(), "--reason", reason)
        self._require_stored(f'"closeReason":"{reason}"')
        return seconds

    def write_once(self) -> None:
        """Gives the project the safe copy that any project in use has. No answer changes."""
        closed = next(task for task in self.project.tasks if task["status"] == "closed")
        self.run("update", closed["id"], "--priority", str((closed["priority"] + 1) % 5))

    def run(self, *arguments: str) -> tuple[float, Any]:
        seconds, output = self._time([self._program, *arguments, "--json"], self.project.root)
        try:
            return seconds, json.loads(output)
        except ValueError:
            raise MeasurementError("its output is not JSON") from None

    def _require_stored(self, text: str) -> None:
        require(text.encode() in self.project.board.read_bytes(), "the board did not change")
