"""The dashboard beside 30 agents: how soon a request shows, and what idle ones cost."""

import json
import random
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import interaction, screen, tasks, usage
from benchmarks.failure import require
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.terminal import SIDE_PANE, Terminal
from benchmarks.timing import Figure, measure

AGENTS, REPORTS_A_SECOND, TASKS = 30, 2, 1000
REQUEST_MS, KEY_MS, MEMORY_MB, IDLE_PERCENT = 150, 30, 100, 1.5

_VENDORS = ("claude", "codex", "gemini")
_FEEDER = Path(__file__).parents[1] / "feeder.py"
_PAGES = ("board", "Agents page")


class Crew(NamedTuple):
    root: Path
    server: int
    """The pid of the tmux server."""
    agents: list[dict[str, Any]]


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Agents",
        f"In a pty of 160x45. Each of {AGENTS} agents is a live process in a tmux pane, with a "
        f"task and a git worktree of its own. Under load each reports {REPORTS_A_SECOND} times a "
        "second. As that many real hook processes would starve a small machine, one feeder process "
        "calls the hook's code for them. The timed request comes from one more agent, through the "
        "real `oa hook`, and is timed from the start of that process. Idle CPU adds up the "
        "dashboard, its children (tmux and git) and the tmux server.",
    )
    with _crew(box) as crew:
        with feeder_for(plan, box, crew, 0), box.open([plan.oa], crew.root) as terminal:
            for page in _PAGES:
                _open(terminal, page)
                terminal.settle(3, limit=10)
                idle = measure(partial(idle_cpu, terminal, crew, plan.idle))
                table.value(f"Idle CPU, {page}", TASKS, idle, "%", IDLE_PERCENT)
        with (
            feeder_for(plan, box, crew, REPORTS_A_SECOND) as feeder,
            box.open([plan.oa], crew.root) as terminal,
        ):
            for page, keys in zip(_PAGES, (interaction.cursor_keys, _agent_keys), strict=True):
                _open(terminal, page)
                hooks = Figure()
                requests = measure(partial(_requests, plan, box, crew, terminal, hooks))
                table.value(f"Request to screen, {page}", TASKS, requests, most=REQUEST_MS)
                table.value("Of which the hook's own process", TASKS, hooks)
                typed = measure(partial(keys, terminal, plan.keys))
                table.value(f"Cursor key to screen, {page}", TASKS, typed, most=KEY_MS)
            memory = measure(partial(usage.peak_megabytes, terminal.process.pid))
            table.value("Peak memory", TASKS, memory, "MB", MEMORY_MB)
            rate = measure(lambda: float(feeder.communicate()[0]))
            table.value("Reports achieved meanwhile", TASKS, rate, "a second")
        with (
            feeder_for(plan, box, crew, REPORTS_A_SECOND) as feeder,
            box.open([plan.oa], crew.root, SIDE_PANE) as terminal,
        ):
            terminal.wait_for(screen.shows_titles)
            terminal.settle(1, limit=3)
            typed = measure(partial(interaction.cursor_keys, terminal, plan.keys))
            table.value("Cursor key to screen, side pane of 42x45", TASKS, typed, most=KEY_MS)
            feeder.communicate()


@contextmanager
def _crew(box: Sandbox) -> Iterator[Crew]:
    """Makes a project, and a task, a worktree and a process in a pane for each agent."""
    board = tasks.board(TASKS)
    held = [task for task in board if task["status"] == "open"][-AGENTS:]
    for number, task in enumerate(held):
        task.update(status="in_progress", assignee=f"agent-{number}", session=f"agent-{number}")
    root, socket = box.project(board).root, box.root / "tmux"
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    box.run([*git, "init", "-q"], root)
    box.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], root)
    tmux, agents = ["tmux", "-S", str(socket)], []
    try:
        for number in range(AGENTS):
            worktree = box.root / f"work-{number}"
            box.run([*git, "worktree", "add", "-q", worktree], root)
            (worktree / "new.py").write_text("pass\n" * number)
            start = [*tmux, "new-session", "-d", "-P", "-F", "#{pane_id} #{pane_pid} #{pid}"]
            pane, pid, server = box.run([*start, "seq 100; exec sleep 3600"]).output.split()
            agents.append(
                {
                    "agent": _VENDORS[number % len(_VENDORS)],
                    "session": f"agent-{number}",
                    "pid": int(pid),
                    "pane": f"{pane} {socket},{server}",
                    "cwd": str(worktree),
                    "transcript": str(box.root / f"transcript-{number}.jsonl"),
                }
            )
        yield Crew(root, int(server), agents)
    finally:
        subprocess.run([*tmux, "kill-server"], capture_output=True)


@contextmanager
def feeder_for(plan: Plan, box: Sandbox, crew: Crew, rate: int) -> Iterator[subprocess.Popen[str]]:
    command = [str(word) for word in (plan.python, "-P", _FEEDER, crew.root, rate)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=box.env, stdin=pipe, stdout=pipe, text=True) as process:
        assert process.stdin and process.stdout
        print(json.dumps(crew.agents), file=process.stdin, flush=True)
        require(process.stdout.readline() == "ready\n", "the feeder did not start")
        yield process


def _open(terminal: Terminal, page: str) -> None:
    terminal.wait_for(screen.shows_titles)
    if page != "board":
        terminal.send("@")
        terminal.wait_for(lambda text: "Agents" in text and " -0" in text)


def idle_cpu(terminal: Terminal, crew: Crew, seconds: float) -> float:
    return usage.cpu_percent([terminal.process.pid, crew.server], seconds)


def _requests(
    plan: Plan, box: Sandbox, crew: Crew, terminal: Terminal, hooks: Figure
) -> list[float]:
    """Returns how long each request took to show, and adds the hook's own time to `hooks`."""

    def hook(event: str, command: str) -> float:
        payload = {"session_id": "asker", "cwd": str(crew.root), "hook_event_name": event}
        payload["transcript_path"] = "~/.claude/projects/asker.jsonl"
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return box.run([plan.oa, "hook", "claude"], crew.root, json.dumps(payload | call)).seconds

    times = []
    for number in range(3 * plan.repeats):
        command = f"deploy-{number:04}"
        shows_it = re.compile(f"wants to run: {command}").search
        _pause(terminal, 0.2)
        started = time.perf_counter()
        hooks.samples.append(hook("PermissionRequest", command))
        times.append(terminal.wait_for(shows_it, 10) - started)
        hook("PostToolUse", command)
        terminal.wait_for(lambda text: "wants to run" not in text, 10)
    return times


def _agent_keys(terminal: Terminal, count: int) -> list[float]:
    terminal.send("g")
    times = []
    for number in range(count):
        _pause(terminal, 0.05)
        moved = partial(_has_moved, _cursor_line(terminal.text))
        sent = terminal.send("k" if number // 10 % 2 else "j")
        times.append(terminal.wait_for(moved, 10) - sent)
    return times


def _cursor_line(text: str) -> int:
    return text.partition("▌")[0].count("\n")


def _has_moved(before: int, text: str) -> bool:
    return text.count("▌") == 1 and _cursor_line(text) != before


def _pause(terminal: Terminal, seconds: float) -> None:
    """Waits an uneven time, so that samples do not fall in step with a timer."""
    time.sleep(seconds * random.uniform(1, 2))
    terminal.settle(0, limit=1)
