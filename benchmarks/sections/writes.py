"""Writes beside the second release's, which kept no checksums and fewer times."""

from functools import partial

from benchmarks import install
from benchmarks.commands import Oa
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.timing import race

SECOND_RELEASE = "27157ea"
A_TENTH_SLOWER = 1.1

_WRITES = {"create": Oa.create, "close": Oa.close, "next": Oa.claim}


def run(plan: Plan, box: Sandbox) -> None:
    table = Table("Writes", "Each build has a board of its own. Commands are in CPU time.")
    earlier = install.oa_at(SECOND_RELEASE)
    for size in plan.sizes:
        ours, theirs = Oa(plan.oa, box, size, cpu=True), Oa(earlier, box, size, cpu=True)
        ours.write_once()
        theirs.write_once()
        for name, write in _WRITES.items():
            trials = {"now": partial(write, ours), "then": partial(write, theirs)}
            times = race(trials, plan.repeats, plan.patience)
            then = SECOND_RELEASE, times["then"]
            table.ratio(f"`oa {name}`", size, times["now"], then, A_TENTH_SLOWER)
