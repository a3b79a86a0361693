"""How soon a rule answers an agent's request."""

import json
import os
import random
import re
import select
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import screen, tasks
from benchmarks.failure import require
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.terminal import SIDE_PANE, Terminal
from benchmarks.timing import Figure, measure

TASKS, ANSWER_MS = 1000, 300

_Call = tuple[str, dict[str, str]]
"""A tool, and its input."""


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Rules",
        "A dashboard in a side pane, with a rule that was made by keys. A request comes from a "
        "task's worktree through Claude Code's two hooks, as real processes. It is timed from "
        "their start until the one that waits has printed the answer.",
    )
    board = tasks.board(TASKS)
    board.append({"id": "ruled", "title": "Work under rules", "status": "open"})
    root = box.project(board).root
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    box.run([*git, "init", "-q", "-b", "main"], root)
    box.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], root)
    tree = root / ".oa-worktrees/ruled"
    box.run([*git, "worktree", "add", "-q", tree], root)
    calls: dict[str, _Call] = {
        "command": ("Bash", {"command": "make test"}),
        "edit": ("Write", {"file_path": str(tree / "new.py"), "content": "pass\n"}),
    }
    with box.open([plan.oa], root, SIDE_PANE) as terminal:
        terminal.wait_for(screen.shows_titles)
        terminal.settle(1, limit=5)
        for name, call in calls.items():
            hooks = Figure()
            answers = measure(partial(_answers, plan, box, tree, terminal, call, hooks))
            base = "the recording hook's own process", hooks
            table.value(f"Request to answer, {name}", TASKS, answers, most=ANSWER_MS, base=base)


def _answers(
    plan: Plan, box: Sandbox, tree: Path, terminal: Terminal, call: _Call, hooks: Figure
) -> list[float]:
    """Returns how long each answer took, and adds the recording hook's own time to `hooks`."""

    def payload(event: str) -> str:
        common = {"session_id": "asker", "cwd": str(tree), "hook_event_name": event}
        return json.dumps(common | {"tool_name": call[0], "tool_input": call[1]})

    def start(event: str, *options: str) -> subprocess.Popen[str]:
        command, pipe = [str(plan.oa), "hook", "claude", *options], subprocess.PIPE
        as_its_child = box.env | {"CLAUDE_PID": str(os.getpid())}
        hook = subprocess.Popen(command, env=as_its_child, stdin=pipe, stdout=pipe, text=True)
        assert hook.stdin
        with hook.stdin:
            hook.stdin.write(payload(event))
        return hook

    def ask(meanwhile: Callable[[], object]) -> float:
        started = time.perf_counter()
        with start("PermissionRequest") as recording, start("PermissionRequest", "--wait") as hook:
            try:
                recording.wait()
                hooks.samples.append(time.perf_counter() - started)
                meanwhile()
                assert hook.stdout
                require(bool(select.select([hook.stdout], [], [], 10)[0]), "no answer came")
                seconds = time.perf_counter() - started
                require('"allow"' in hook.stdout.read(), "the request was not allowed")
            finally:
                hook.kill()
        with start("PostToolUse"):
            time.sleep(random.uniform(0.3, 0.6))
        terminal.settle(0, limit=1)
        return seconds

    ask(partial(_make_rule, terminal))
    return [ask(lambda: None) for _ in range(3 * plan.repeats)]


def _make_rule(terminal: Terminal) -> None:
    terminal.wait_for(lambda text: "Needs you" in text, 10)
    for keys, sign in (("!", "enter answer"), ("\r", "always allow"), ("A", "in this project")):
        time.sleep(0.5)  # An answer counts only once the keyboard has been still.
        terminal.send(keys)
        terminal.wait_for(re.compile(sign).search, 10)
    time.sleep(0.5)
    terminal.send("2")
