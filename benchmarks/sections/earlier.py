"""This build beside earlier ones: no slower on a small board, and not much slower when cold."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import install
from benchmarks.commands import SHOWN, Oa
from benchmarks.failure import MeasurementError
from benchmarks.launch import Launch
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.tasks import SMALL
from benchmarks.timing import Figure, Trial, race

FIRST_RELEASE, LAST_WITHOUT_AN_INDEX = "6ce1495", "9cc4467"
NO_SLOWER, COLD = 1, 1.3

Action = Callable[[Oa], float]


def _plain(*arguments: str) -> Action:
    return lambda oa: oa.run(*arguments)[0]


_COLD_COMMANDS: dict[str, Action] = {
    f"ready --limit {SHOWN}": Oa.first_ready,
    "show": Oa.show,
    "status": Oa.status,
    "create": Oa.create,
}
_SMALL_COMMANDS: dict[str, Action] = {
    **{name: _plain(name) for name in ("list", "stats", "tree", "sessions", "doctor", "log")},
    "search parser": _plain("search", "parser"),
    "status, after a change": Oa.status_after_a_change,
    "ready": Oa.ready,
    **_COLD_COMMANDS,
    "close": Oa.close,
    "next": Oa.claim,
}


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Earlier builds",
        "Each build has a board of its own. Commands are in CPU time, and launches in wall time. "
        "Before each cold run the index is deleted.",
    )
    for size in plan.sizes:
        commit = FIRST_RELEASE if size == SMALL else LAST_WITHOUT_AN_INDEX
        try:
            earlier = install.oa_at(commit)
        except MeasurementError as error:
            table.value(f"Commit {commit}", size, Figure(failure=error.reason))
        else:
            _compare(plan, box, table, size, (commit, earlier))


def _compare(plan: Plan, box: Sandbox, table: Table, size: int, earlier: tuple[str, Path]) -> None:
    commit, program = earlier
    is_cold = size != SMALL
    ours, theirs = Oa(plan.oa, box, size, cpu=True), Oa(program, box, size, cpu=True)
    ours.write_once()
    theirs.write_once()

    def compare(name: str, now: Trial, then: Trial) -> None:
        def prepared() -> float:
            if is_cold:
                ours.forget_the_index()
            return now()

        times = race({"now": prepared, "then": then}, plan.repeats, plan.patience)
        name, most = (f"{name}, cold", COLD) if is_cold else (name, NO_SLOWER)
        table.ratio(name, size, times["now"], (commit, times["then"]), most)

    launches = (
        Launch(box, [plan.oa], ours.project.root),
        Launch(box, [program], theirs.project.root),
    )
    compare("Launch to first titles", *launches)
    for name, action in (_COLD_COMMANDS if is_cold else _SMALL_COMMANDS).items():
        compare(f"`oa {name}`", partial(action, ours), partial(action, theirs))
