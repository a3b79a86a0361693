"""Scripts run by the MCP server's `execute` tool."""

from functools import partial
from importlib.util import find_spec

from benchmarks import floors, tasks
from benchmarks.failure import MeasurementError, require
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.tasks import MEDIUM
from benchmarks.timing import Figure, Trial, race

FLOOR_RATIO = 8
LOOP_SECONDS = 30
_CREATES = 200
_LOOP = f"for (let i = 0; i < {_CREATES}; i++) await tasks.create({{description: `Made ${{i}}`}})"


def run(plan: Plan, box: Sandbox) -> None:
    table = Table("MCP", "Calls to a running `oa mcp`, through the official SDK's stdio client.")
    try:
        times = _times(plan, box)
    except MeasurementError as error:
        times = dict.fromkeys(("floor", "trivial", "loop"), Figure(failure=error.reason))
    table.value("A bare Python start", None, times["floor"])
    floor = ("bare Python", times["floor"])
    table.ratio("`return 1`", MEDIUM, times["trivial"], floor, FLOOR_RATIO)
    table.value(f"{_CREATES} `tasks.create` calls", MEDIUM, times["loop"], "s", LOOP_SECONDS)


def _times(plan: Plan, box: Sandbox) -> dict[str, Figure]:
    require(find_spec("mcp"), "the mcp package is not installed")
    from benchmarks.mcp_client import connect  # The SDK takes over a second to import.

    project = box.project(tasks.board(MEDIUM))

    def trivial() -> float:
        seconds, output = execute("return 1")
        require("1" in output, "it did not return 1")
        return seconds

    def loop() -> float:
        before = project.board.read_bytes().count(b"\n")
        seconds, _ = execute(_LOOP)
        made = project.board.read_bytes().count(b"\n") - before
        require(made == _CREATES, f"it created {made} tasks")
        return seconds

    with connect(box, plan.oa, project.root) as execute:
        floor = partial(floors.bare_python, box, plan.python)
        quick: dict[str, Trial] = {"floor": floor, "trivial": trivial}
        return race(quick, 3 * plan.repeats, plan.patience) | race(
            {"loop": loop}, min(plan.repeats, 3), plan.patience
        )
