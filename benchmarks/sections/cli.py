"""The commands that agents run most, against the least that Python and pydantic take."""

from collections.abc import Callable
from functools import partial

from benchmarks import floors
from benchmarks.commands import SHOWN, Oa
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.tasks import LARGE, MEDIUM
from benchmarks.timing import Trial, race

READING = {MEDIUM: 1.3, LARGE: 2}
WRITING = {MEDIUM: 1.6, LARGE: 4}
STATUS_BAR = 3

_COMMANDS: dict[str, tuple[Callable[[Oa], float], dict[int, float]]] = {
    f"`oa ready --limit {SHOWN}`": (Oa.first_ready, READING),
    "`oa show`": (Oa.show, READING),
    "`oa status`, after a session has changed": (Oa.status_after_a_change, READING),
    "`oa next`": (Oa.claim, WRITING),
    "`oa create`": (Oa.create, WRITING),
    "`oa close`": (Oa.close, WRITING),
}


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Command line",
        "CPU time, with a warm index and `--json`. The floor is a Python process that builds one "
        "pydantic model. Each answer is checked.",
    )
    programs = {size: Oa(plan.oa, box, size, cpu=True) for size in plan.sizes}
    for program in programs.values():
        program.write_once()

    def compare(
        label: str, action: Callable[[Oa], float], floor: Trial, most: dict[int, float]
    ) -> None:
        trials: dict[int, Trial] = {size: partial(action, oa) for size, oa in programs.items()}
        times = race(trials | {0: floor}, plan.repeats, plan.patience)
        table.value("The floor", None, times[0])
        for size in programs:
            table.ratio(label, size, times[size], ("the floor", times[0]), most.get(size))

    label = '`oa status`, unchanged, against `python -c "import json"`'
    json_floor = partial(floors.json_import_cpu, box, plan.python)
    compare(label, Oa.status, json_floor, dict.fromkeys(plan.sizes, STATUS_BAR))
    for label, (action, most) in _COMMANDS.items():
        compare(label, action, partial(floors.one_model_cpu, box, plan.python), most)
