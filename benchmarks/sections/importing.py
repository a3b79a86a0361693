"""Importing a plan must cost little more than listing it, and grow in step with its size."""

import json
import shutil
from pathlib import Path

from benchmarks import plans
from benchmarks.failure import require
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.tasks import MEDIUM
from benchmarks.timing import Trial, race

AGAINST_LIST, TENFOLD = 10, 12


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Import",
        "`oa import` into an empty board, against `oa list --json` on the result. Every listing is "
        "checked for the right numbers of tasks, closed tasks, children and links.",
    )
    for name, write in plans.WRITERS.items():
        folder = box.folder()
        trials: dict[tuple[str, int], Trial] = {}
        for size in plan.sizes:
            (folder / str(size)).mkdir()
            board = _Board(
                plan, box, folder / f"board-{size}", write(folder / str(size), size), size
            )
            trials |= {("import", size): board.fill, ("list", size): board.listing}
        times = race(trials, plan.repeats, plan.patience)
        for size in plan.sizes:
            figure, most = times["import", size], AGAINST_LIST if size == MEDIUM else None
            table.ratio(f"Import {name}", size, figure, ("the listing", times["list", size]), most)
            if size % 10 == 0 and size // 10 in plan.sizes:
                tenth = ("a tenth as many", times["import", size // 10])
                table.ratio(f"Import {name}", size, figure, tenth, TENFOLD)
        shutil.rmtree(folder)


class _Board:
    def __init__(self, plan: Plan, box: Sandbox, root: Path, source: Path, size: int) -> None:
        self._oa, self._box, self._root, self._source, self._size = plan.oa, box, root, source, size

    def fill(self) -> float:
        shutil.rmtree(self._root, ignore_errors=True)
        self._root.mkdir()
        self._box.run([self._oa, "init"], self._root)
        return self._box.run([self._oa, "import", self._source], self._root).seconds

    def listing(self) -> float:
        done = self._box.run([self._oa, "list", "--json"], self._root)
        found = [
            (task["status"] == "closed", "parentId" in task, bool(task["deps"]))
            for task in json.loads(done.output)
        ]
        expected = [(e.done, e.part > 0, e.waits) for e in plans.entries(self._size)]
        require(sorted(found) == sorted(expected), "the board is not the plan that was imported")
        return done.seconds
