"""The commands that agents run most, against a pydantic floor and against the peers."""

import json
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

from benchmarks import floors, tasks
from benchmarks.failure import MeasurementError, require
from benchmarks.peers.backlog import Backlog
from benchmarks.peers.peer import Peer
from benchmarks.peers.taskwarrior import Taskwarrior
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.tasks import LARGE, MEDIUM, SMALL
from benchmarks.timing import Trial, race

FLOOR_RATIO = {("ready", SMALL): 1.6, ("ready", MEDIUM): 3}
LEAD = {(Backlog.name, SMALL): 3, (Taskwarrior.name, MEDIUM): 1}
GROWTH = 10


class Oa:
    def __init__(self, plan: Plan, box: Sandbox, size: int) -> None:
        self._oa, self._box = plan.oa, box
        self._project = box.project(tasks.board(size))
        self._ready = {task["id"] for task in tasks.ready(self._project.tasks)}
        self._numbers = count()

    def ready(self) -> float:
        seconds, listed = self._run("ready")
        require({task["id"] for task in listed} == self._ready, "it listed the wrong tasks")
        return seconds

    def claim(self) -> float:
        name = f"worker-{next(self._numbers)}"
        seconds, task = self._run("next", "--as", name)
        require(task and task["id"] in self._ready, "it claimed no ready task")
        self._require_stored(f'"assignee":"{name}"')
        return seconds

    def create(self) -> float:
        title = f"New task {next(self._numbers)}"
        seconds, _ = self._run("create", "--title", title)
        self._require_stored(f'"title":"{title}"')
        return seconds

    def _run(self, *arguments: str) -> tuple[float, Any]:
        seconds, output = self._box.run([self._oa, *arguments, "--json"], self._project.root)
        try:
            return seconds, json.loads(output)
        except ValueError:
            raise MeasurementError("its output is not JSON") from None

    def _require_stored(self, text: str) -> None:
        require(text.encode() in self._project.board.read_bytes(), "the board did not change")


_COMMANDS: dict[str, Callable[[Oa | Peer], float]] = {
    "ready": lambda program: program.ready(),
    "next": lambda program: program.claim(),
    "create": lambda program: program.create(),
}


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Command line",
        "The floor is a Python process that builds one pydantic model. Each answer is checked. "
        "A peer is told which task to claim, where `oa next` has to find one.",
    )
    programs: dict[tuple[str, int], Oa | Peer] = {}
    for size in plan.sizes:
        programs["oa", size] = Oa(plan, box, size)
        for peer in plan.peers if size in plan.peer_sizes else ():
            programs[peer.name, size] = peer(box, tasks.board(size))
    for command, action in _COMMANDS.items():
        trials: dict[tuple[str, int], Trial] = {
            key: partial(action, program) for key, program in programs.items()
        }
        trials["floor", 0] = partial(floors.one_model, box, plan.python)
        times = race(trials, plan.repeats, plan.patience)
        floor, label = times.pop(("floor", 0)), f"`oa {command} --json`"
        table.value("The floor", None, floor)
        for (name, size), figure in times.items():
            if name == "oa":
                most = FLOOR_RATIO.get((command, size))
                table.ratio(label, size, figure, ("the floor", floor), most)
            else:
                ours = times["oa", size]
                table.rival(f"The same in {name}", size, figure, ours, LEAD.get((name, size)))
        if {MEDIUM, LARGE} <= set(plan.sizes):
            base = (f"the time at {MEDIUM:,}", times["oa", MEDIUM])
            table.ratio(label, LARGE, times["oa", LARGE], base, GROWTH)
