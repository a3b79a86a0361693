"""Oversize and malformed input must get its answer quickly, and in little memory."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from benchmarks import capped, screen, tasks, usage
from benchmarks.capped import Cost
from benchmarks.plan import Plan
from benchmarks.project import Project
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.tasks import SMALL, Task
from benchmarks.timing import Figure, race

SECONDS = 2
_PLAIN = "`oa list`"
_CHAIN, _COMMENTS, _COLLISIONS, _TODOS = 5000, 5000, 4000, 1000
_COMPLETE = """
PATH=${0%/*}:$PATH; eval "$(oa completion bash)"
COMP_WORDS=(oa show oa-) COMP_CWORD=2
read -ra registered <<< "$(complete -p oa)"
"${registered[-2]}" oa; echo "${COMPREPLY[@]}"
"""


class Inputs:
    """Each method makes its input in a new project, and runs `oa` on it once."""

    def __init__(self, plan: Plan, box: Sandbox) -> None:
        self._plan, self._box = plan, box

    def plain(self) -> Cost:
        return self._oa(self._project(), "list", says="bn-")

    def long_list(self, field: str, item: str, times: int, says: str) -> Cost:
        project = self._project()
        with open(project.board, "a") as file:
            file.write(f'{{"id":"big","title":"Big","{field}":[{",".join([item] * times)}]}}\n')
        return self._oa(project, "list", says=says)

    def long_input(self, command: str, field: str) -> Cost:
        stdin = f'{{"{field}":[{",".join(["{}"] * 10_000_000)}]}}'.encode()
        return self._oa(self._project(), command, says="limit", stdin=stdin)

    def comment(self) -> Cost:
        task = tasks.board(SMALL)[0]
        about = {"text": "Looks right. " * 20, "author": "dev", "createdAt": task["createdAt"]}
        comments = [{"id": f"c{number}"} | about for number in range(_COMMENTS)]
        project = self._project(task | {"id": "big", "comments": comments})
        return self._oa(project, "comment:add big Thanks --json", says="Thanks")

    def tick(self) -> Cost:
        project = self._project()
        todos = [{"id": str(number), "content": f"Step {number}"} for number in range(_TODOS)]
        (project.todos / "long.json").write_text(json.dumps(todos))
        return self._oa(project, "todo start 1 --session long --json", says="in_progress")

    def chain(self, command: str) -> Cost:
        return self._oa(self._box.project(tasks.nested(_CHAIN)), command, says="bn-")

    def why(self) -> Cost:
        """Launch the dashboard on the chain, and press `w`."""
        project = self._box.project(tasks.nested(_CHAIN))
        with self._box.open([*capped.LAUNCHER, self._plan.oa], project.root) as terminal:
            terminal.wait_for(screen.shows_titles, self._box.limit)
            terminal.send("w")
            shown = terminal.wait_for(lambda text: "Why, and what next" in text, self._box.limit)
            process = terminal.process.pid
            cpu, peak = usage.cpu_seconds(process), usage.peak_megabytes(process)
            return Cost(shown - terminal.started, cpu, peak)

    def merge(self) -> Cost:
        project = self._project()
        (project.root / "base").touch()
        for side, days in (("ours", 2), ("theirs", 1)):
            made = _stamp(-days)
            own = {"title": f"Made by {side}", "createdAt": made, "updatedAt": made}
            lines = (json.dumps(task | own) + "\n" for task in tasks.board(_COLLISIONS))
            (project.root / side).write_text("".join(lines))
        command = "merge --base base --current ours --incoming theirs --json"
        return self._oa(project, command, says='"from"')

    def future_claim(self) -> Cost:
        claim = {"id": "ahead", "status": "in_progress", "assignee": "claude", "closedAt": None}
        project = self._project(tasks.board(SMALL)[0] | claim | {"updatedAt": _stamp(3650)})
        return self._oa(project, "doctor --json", says='"problems"')

    def completion(self) -> Cost:
        project = self._project(tasks.board(SMALL)[0] | {"id": "oa-$(touch x)"})
        command: list[str | Path] = ["bash", "-c", _COMPLETE, self._plan.oa]
        return capped.run(self._box, self._plan.python, command, project.root, r"oa-\$\(touch")

    def _project(self, *more: Task) -> Project:
        return self._box.project([*tasks.board(SMALL), *more])

    def _oa(self, project: Project, arguments: str, says: str, stdin: bytes = b"") -> Cost:
        command: list[str | Path] = [self._plan.oa, *arguments.split()]
        return capped.run(self._box, self._plan.python, command, project.root, says, stdin)


def _stamp(days: int) -> str:
    return tasks.stamp(datetime.now(UTC) + timedelta(days=days))


def _cases(inputs: Inputs) -> dict[str, Callable[[], Cost]]:
    long_list, long_input, link = inputs.long_list, inputs.long_input, '{"id":"b","type":"blocks"}'
    return {
        _PLAIN: inputs.plain,
        "800,000 wrong items in `deps`": partial(long_list, "deps", "0", 800_000, "warning"),
        "8 MB of wrong `labels`": partial(long_list, "labels", "0", 4_000_000, "warning"),
        "8 MB of valid `deps`": partial(long_list, "deps", link, 310_000, "Big"),
        "30 MB to `todo write`": partial(long_input, "todo write --session s", "todos"),
        "30 MB to `create --json-input`": partial(long_input, "create --json-input", "labels"),
        f"A comment on a task that has {_COMMENTS:,}": inputs.comment,
        f"A tick in a list of {_TODOS:,} TODOs": inputs.tick,
        f"`oa ready` on a `parentId` chain of {_CHAIN:,}": partial(inputs.chain, "ready"),
        "`oa tree` on that chain": partial(inputs.chain, "tree"),
        "Launch and `w` on that chain": inputs.why,
        f"`oa merge` with {_COLLISIONS:,} colliding ids": inputs.merge,
        "`oa doctor` on a claim dated ten years ahead": inputs.future_claim,
        "Completing `oa-$(touch x)` in bash": inputs.completion,
    }


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Limits",
        f"Each run has its address space capped at {capped.MEGABYTES} MB, and its answer is "
        f"checked. {_PLAIN} is on a plain board of {SMALL:,} tasks.",
    )
    cases = _cases(Inputs(plan, box))
    costs: dict[str, list[Cost]] = {name: [] for name in cases}

    def trial(name: str) -> float:
        costs[name].append(cases[name]())
        return costs[name][-1].wall

    walls = race({name: partial(trial, name) for name in cases}, plan.repeats, plan.patience)

    def figure(name: str, part: str) -> Figure:
        counted = costs[name][-len(walls[name].samples) :]
        return Figure([getattr(cost, part) for cost in counted], walls[name].failure)

    for name, wall in walls.items():
        table.value(f"{name}: wall", None, wall, "s", SECONDS, (_PLAIN, walls[_PLAIN]))
        if not wall.failure:
            cpu, memory = (_PLAIN, figure(_PLAIN, "cpu")), (_PLAIN, figure(_PLAIN, "megabytes"))
            table.value(f"{name}: CPU", None, figure(name, "cpu"), "s", base=cpu)
            table.value(f"{name}: peak memory", None, figure(name, "megabytes"), "MB", base=memory)
