"""`oa --all` on many projects: its launch beside one project's, its memory, and its idle CPU."""

import json
import random
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

from benchmarks import screen, tasks, usage
from benchmarks.launch import Launch
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.sections.agents import AGENTS, Crew, feeder_for, idle_cpu
from benchmarks.tasks import SMALL
from benchmarks.terminal import Terminal
from benchmarks.timing import Trial, measure, race

PROJECTS = 20
LAUNCH_RATIO, MEMORY_MB, IDLE_PERCENT = 1.5, 130, 2
_VENDORS = ("claude", "codex", "gemini")
_TALL = (160, 70)


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Projects",
        f"{PROJECTS} projects and {AGENTS} idle agents, each a live process in a tmux pane. "
        "Launch is timed until every project and agent is on screen. Idle CPU adds up the "
        "dashboard, its children and the tmux server.",
    )
    with _crews(plan, box) as crews:
        root = crews[0].root
        trials: dict[str, Trial] = {
            "all": partial(_launch_all, plan, box, crews[0]),
            "one": Launch(box, [plan.oa], root),
        }
        times = race(trials, plan.repeats, plan.patience)
        table.value("Launch of one project", SMALL, times["one"])
        table.ratio("Launch of all", SMALL, times["all"], ("one", times["one"]), LAUNCH_RATIO)
        for name, options in (("all projects", ["--all"]), ("one, with the others' hint", [])):
            with Terminal([plan.oa, *options], root, box.env, _TALL) as terminal:
                terminal.wait_for(_shows_all if options else screen.shows_titles)
                terminal.settle(5, limit=15)
                idle = measure(partial(idle_cpu, terminal, crews[0], plan.idle))
                table.value(f"Idle CPU, {name}", SMALL, idle, "%", IDLE_PERCENT)
                memory = measure(partial(usage.peak_megabytes, terminal.process.pid))
                table.value(f"Peak memory, {name}", SMALL, memory, "MB", MEMORY_MB)
        with Terminal([plan.oa, "--all"], root, box.env, _TALL) as terminal:
            terminal.wait_for(_shows_all)
            shown = measure(partial(_requests, plan, box, crews[-1], terminal))
            table.value("From a request in another project to the screen", SMALL, shown)


def _requests(plan: Plan, box: Sandbox, crew: Crew, terminal: Terminal) -> list[float]:
    """Returns how long each request took to show, once its hook had ended."""

    def hook(event: str, command: str) -> None:
        payload = {"session_id": "asker", "cwd": str(crew.root), "hook_event_name": event}
        payload["transcript_path"] = "~/.claude/projects/asker.jsonl"
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        box.run([plan.oa, "hook", "claude"], crew.root, json.dumps(payload | call))

    times = []
    for number in range(3 * plan.repeats):
        command = f"deploy-{number:04}"
        time.sleep(random.random())  # So that requests come at any moment between two looks.
        hook("PermissionRequest", command)
        started = time.perf_counter()
        times.append(terminal.wait_for(re.compile(command).search, 10) - started)
        hook("PostToolUse", command)
    return times


def _board() -> list[tasks.Task]:
    """Returns a board whose claims are recent, as stale ones would fill the screen with needs."""
    board, now = tasks.board(SMALL), tasks.stamp(datetime.now(UTC))
    for task in board:
        if task["status"] == "in_progress":
            task["updatedAt"] = now
    return board


def _shows_all(text: str) -> bool:
    return text.count(" active ") == PROJECTS and f"Agents {AGENTS}" in text


def _launch_all(plan: Plan, box: Sandbox, crew: Crew) -> float:
    with Terminal([plan.oa, "--all"], crew.root, box.env, _TALL) as terminal:
        return terminal.wait_for(_shows_all, box.limit) - terminal.started


@contextmanager
def _crews(plan: Plan, box: Sandbox) -> Iterator[list[Crew]]:
    """Makes the projects, and deals the agents out among them."""
    socket, crews = box.root / "tmux", []
    tmux = ["tmux", "-S", str(socket)]
    try:
        for number in range(PROJECTS):
            project, agents, server = box.project(_board()), [], "0"
            shutil.rmtree(project.todos)
            box.run([plan.oa, "projects", "--add", project.root])
            for index in range(number, AGENTS, PROJECTS):
                start = [*tmux, "new-session", "-d", "-P", "-F", "#{pane_id} #{pane_pid} #{pid}"]
                pane, pid, server = box.run([*start, "exec sleep 3600"]).output.split()
                who = {"agent": _VENDORS[index % 3], "session": f"agent-{index}", "pid": int(pid)}
                where = {"pane": f"{pane} {socket},{server}", "cwd": str(project.root)}
                agents.append({**who, **where, "transcript": str(box.root / f"{index}.jsonl")})
            crews.append(Crew(project.root, int(server), agents))
            with feeder_for(plan, box, crews[-1], 0):
                pass  # It has given each agent an idle session, and exits.
        yield crews
    finally:
        subprocess.run([*tmux, "kill-server"], capture_output=True)
