"""Importing a plan must cost little more than listing it, and grow in step with its size."""

import json
import shutil
import time
from pathlib import Path

from benchmarks import plans
from benchmarks.failure import require
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.tasks import MEDIUM
from benchmarks.timing import Figure, Trial, race

AGAINST_LIST, TENFOLD = 10, 12


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Import",
        "`oa import` into an empty board, against `oa list --json` on the result. Every listing is "
        "checked for the right numbers of tasks, closed tasks, children and links.",
    )
    for name in _formats(plan.format):
        folder, write = box.folder(), plans.WRITERS[name]
        boards: dict[int, _Board] = {}
        trials: dict[tuple[str, int], Trial] = {}
        for size in plan.sizes:
            (folder / str(size)).mkdir()
            board = boards[size] = _Board(
                plan, box, folder / f"board-{size}", write(folder / str(size), size), size, name
            )
            trials |= {("import", size): board.fill, ("list", size): board.listing}
        times = race(trials, plan.repeats, plan.patience)
        for size in plan.sizes:
            figure, most = times["import", size], AGAINST_LIST if size == MEDIUM else None
            table.ratio(f"Import {name}", size, figure, ("the listing", times["list", size]), most)
            if size % 10 == 0 and size // 10 in plan.sizes:
                tenth = ("a tenth as many", times["import", size // 10])
                table.ratio(f"Import {name}", size, figure, tenth, TENFOLD)
                cpu = boards[size].cpu(figure)
                tenth = ("a tenth as many", boards[size // 10].cpu(tenth[1]))
                table.ratio(f"Import {name}, CPU time", size, cpu, tenth, None)
        shutil.rmtree(folder)


def _formats(word: str) -> list[str]:
    names = [name for name in plans.WRITERS if word.lower() in name.lower()]
    if not names:
        raise SystemExit(f"No format {word}: choose from {', '.join(plans.WRITERS)}")
    return names


class _Board:
    def __init__(
        self, plan: Plan, box: Sandbox, root: Path, source: Path, size: int, format: str
    ) -> None:
        self._nests = format not in plans.FLAT
        self._oa, self._box, self._root, self._source, self._size = plan.oa, box, root, source, size
        self._cpu: list[float] = []

    def fill(self) -> float:
        shutil.rmtree(self._root, ignore_errors=True)
        self._root.mkdir()
        self._box.run([self._oa, "init"], self._root)
        started = time.perf_counter()
        done = self._box.run_for_cpu([self._oa, "import", self._source], self._root)
        self._cpu.append(done.seconds)
        return time.perf_counter() - started

    def cpu(self, wall: Figure) -> Figure:
        """Returns the CPU times of the imports that a figure counts, which are the latest."""
        return Figure(self._cpu[len(self._cpu) - len(wall.samples) :], wall.failure)

    def listing(self) -> float:
        done = self._box.run([self._oa, "list", "--json"], self._root)
        found = [
            (task["status"] == "closed", "parentId" in task, bool(task["deps"]))
            for task in json.loads(done.output)
        ]
        expected = [
            (e.done, self._nests and e.part > 0, e.waits) for e in plans.entries(self._size)
        ]
        require(sorted(found) == sorted(expected), "the board is not the plan that was imported")
        return done.seconds
