"""The hook that runs after each of an agent's TODO writes."""

import json
from functools import partial
from itertools import count

from benchmarks import floors, tasks
from benchmarks.failure import require
from benchmarks.plan import Plan
from benchmarks.project import Project, todo_list
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.timing import Trial, race

FLOOR_RATIO = 1.6
_SESSION = "hooked"
_calls = count()


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Hook",
        "A `TodoWrite` payload with a changed list each time, which must reach the session's file. "
        "The floor is a Python process that builds one pydantic model.",
    )
    trials: dict[int, Trial] = {
        size: partial(_call, plan, box, box.project(tasks.board(size))) for size in plan.sizes
    }
    times = race(
        trials | {0: partial(floors.one_model, box, plan.python)}, plan.repeats, plan.patience
    )
    table.value("The floor", None, times[0])
    for size in plan.sizes:
        table.ratio("`oa hook claude`", size, times[size], ("the floor", times[0]), FLOOR_RATIO)


def _call(plan: Plan, box: Sandbox, project: Project) -> float:
    number = next(_calls)
    todos = todo_list(number % 5, f"call {number}")
    payload = {
        "session_id": _SESSION,
        "cwd": str(project.root),
        "hook_event_name": "PostToolUse",
        "tool_name": "TodoWrite",
        "tool_input": {"todos": [todo | {"activeForm": "Taking a step"} for todo in todos]},
    }
    seconds, _ = box.run([plan.oa, "hook", "claude"], project.root, json.dumps(payload))
    path = project.todos / f"{_SESSION}.json"
    require(path.exists(), "it wrote no TODO file")
    stored = json.loads(path.read_bytes())["todos"]
    stored = [{"content": todo["content"], "status": todo["status"]} for todo in stored]
    require(stored == todos, "the TODO file does not hold the new list")
    return seconds
