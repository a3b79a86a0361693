"""What recording and telling a task's steps costs, in a repository of 50,000 files."""

import json
import re
import shutil
import time
from functools import partial
from pathlib import Path

from benchmarks import floors, screen, tasks
from benchmarks.dialects import CLAUDE, Json
from benchmarks.failure import require
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.sections.hook import FLOOR_RATIO
from benchmarks.timing import Figure, Trial, race

FILES, STEPS = 50_000, 20
FLAT_RATIO = 1.3
_SESSION = "stepping"


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Steps",
        f"An agent takes {STEPS} steps in a worktree of {FILES:,} files, each with an edit and a "
        "test run. Hooks are in CPU time, against `python -c 'import json'`. The review is timed "
        "in a pty from the key to its summary, against the same review with its record taken away.",
    )
    root = _repository(box)
    task_id = json.loads(box.run([plan.oa, "create", "Many steps", "--json"], root).output)["id"]
    box.run([plan.oa, "dispatch", task_id, "--agent", "bench", "--print"], root)
    worktree = root / ".oa-worktrees" / task_id
    record = next((root / ".git/worktrees").iterdir()) / "oa-steps"
    costs, floor = _work(plan, box, worktree, record / task_id)
    for name, figure in costs.items():
        table.ratio(f"Hook: {name}", FILES, figure, ("the floor", floor), FLOOR_RATIO)
    box.run([plan.oa, "close", task_id, "--session", _SESSION], root)
    trials: dict[str, Trial] = {
        "steps": partial(_open, plan, box, root, f"{STEPS} steps ─"),
        "flat": partial(_open_without, record, plan, box, root),
    }
    times = race(trials, plan.repeats, 4 * plan.patience)
    table.ratio("Opening the review", FILES, times["steps"], ("flat", times["flat"]), FLAT_RATIO)


def _repository(box: Sandbox) -> Path:
    (box.root / ".gitconfig").write_text("[user]\nname = bench\nemail = bench\n[gc]\nauto = 0\n")
    (box.root / ".config/oa").mkdir(parents=True)
    (box.root / ".config/oa/settings.toml").write_text('[agents.bench]\ncommand = ["true"]\n')
    root = box.project(tasks.board(tasks.SMALL)).root
    for number in range(FILES):
        (folder := root / f"part_{number // 100}").mkdir(exist_ok=True)
        (folder / f"file_{number}.py").write_text(f"size = {number % 100}\n")
    for words in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Start"]):
        box.run(["git", *words], root)
    return root


def _work(
    plan: Plan, box: Sandbox, worktree: Path, trail: Path
) -> tuple[dict[str, Figure], Figure]:
    """Plays the agent. Returns the cost of each kind of hook call, and of the floor."""
    costs: dict[str, Figure] = {}
    floor = Figure()

    def hook(name: str, event: str, fields: Json) -> None:
        payload = {"session_id": _SESSION, "cwd": str(worktree), "hook_event_name": event} | fields
        payload["transcript_path"] = f"~/.claude/projects/{_SESSION}.jsonl"
        floor.samples.append(floors.json_import_cpu(box, plan.python))
        cost = box.run_for_cpu([plan.oa, "hook", "claude"], worktree, json.dumps(payload)).seconds
        if name:
            costs.setdefault(name, Figure()).samples.append(cost)
        _wait_for_the_record(trail)

    hook("", "UserPromptSubmit", {"prompt": "Begin"})
    for done in range(STEPS + 1):
        statuses = (["completed"] * done + ["in_progress"] + ["pending"] * STEPS)[:STEPS]
        todos = [{"content": f"Step {n}", "status": status} for n, status in enumerate(statuses)]
        hook("a step ends", "PostToolUse", CLAUDE.todo_call(todos))
        if done < STEPS:
            (path := worktree / f"part_{done}" / f"file_{100 * done}.py").write_text(
                "new = 1\n" * 50
            )
            edit = {"tool_name": "Write", "tool_input": {"file_path": str(path)}}
            hook("after an edit", "PostToolUse", edit)
            hook("after a test run", "PostToolUse", CLAUDE.shell_call("make test"))
    return costs, floor


def _wait_for_the_record(trail: Path) -> None:
    """Waits as a model would think, so that the recording does not disturb the next call."""
    entries = trail / "trail.jsonl"
    marks = re.findall(r'"mark": "(\w+)"', entries.read_text()) if entries.exists() else []
    give_up = time.monotonic() + 60
    while marks and not (trail / f"{marks[-1]}.json").exists():
        require(time.monotonic() < give_up, "the worktree's state was not recorded")
        time.sleep(0.02)


def _open(plan: Plan, box: Sandbox, root: Path, awaited: str) -> float:
    with box.open([plan.oa], root) as terminal:
        terminal.wait_for(screen.shows_titles)
        terminal.send("!")
        terminal.wait_for(lambda text: "review it" in text)
        terminal.settle(2)
        sent = terminal.send("\r")
        return terminal.wait_for(lambda text: awaited in text) - sent


def _open_without(record: Path, plan: Plan, box: Sandbox, root: Path) -> float:
    aside = shutil.move(record, box.root / "aside")
    try:
        return _open(plan, box, root, "whole diff")
    finally:
        shutil.move(aside, record)
