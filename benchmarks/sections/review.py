"""The review page on a large diff: opening it, and moving through it."""

import json
import re
import time
from functools import partial
from pathlib import Path

from benchmarks import screen, tasks
from benchmarks.failure import MeasurementError
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.terminal import Terminal
from benchmarks.timing import Figure, Trial, measure, race

FILES, CHANGED_LINES = 200, 100
"""Each file has so many lines of diff that are added or removed."""
OTHERS = 30
KEY_MS = 30
SPARE_MS = 300
_SUFFIXES = ("py", "ts", "go", "rs", "java")


def run(plan: Plan, box: Sandbox) -> None:
    (box.root / ".gitconfig").write_text("[user]\nname = bench\nemail = bench\n")
    settings = box.root / ".config/oa/settings.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text('[agents.bench]\ncommand = ["true"]\n')
    _beside_other_worktrees(plan, box)
    _large_diff(plan, box)


def _beside_other_worktrees(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Review beside other work",
        f"`oa review ID --json` on a change to three of {FILES} files, alone and beside {OTHERS} "
        "worktrees that each change the same three. Half of those have committed, and conflict.",
    )
    trials: dict[str, Trial] = {}
    for others in (0, OTHERS):
        root = _repository(box)
        for number in range(others + 1):
            task_id, worktree = _dispatch(plan, box, root, f"Change number {number:02}")
            for path in sorted(worktree.glob("file_*"))[:3]:
                lines = path.read_text().split("\n")
                lines[5 * number if number % 2 else 0] = f"changed by {number}"
                path.write_text("\n".join(lines))
            if number % 2 == 0:
                box.run(["git", "commit", "-qam", "Work"], worktree)
        box.run([plan.oa, "close", task_id], root)
        command = [str(plan.oa), "review", task_id, "--json"]
        if len(json.loads(box.run(command, root).output)["overlaps"]) != others:
            raise MeasurementError("The review does not name every overlap.")
        trials[str(others)] = partial(_seconds, box, command, root)
    times = race(trials, plan.repeats, plan.patience)
    table.value("Alone", None, times["0"])
    most = round(2000 * (times["0"].median or 0))
    table.value(f"Beside {OTHERS}", None, times[str(OTHERS)], most=most, base=("alone", times["0"]))


def _seconds(box: Sandbox, command: list[str], root: Path) -> float:
    return box.run(command, root).seconds


def _large_diff(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Review",
        f"An uncommitted change of {FILES * CHANGED_LINES:,} lines in {FILES} files of five "
        "languages, in a pty of 160x45. Opening is timed from the key to the first code on screen, "
        "each time in a new dashboard.",
    )
    try:
        root, worktree = _hand_in(plan, box)
    except MeasurementError as error:
        table.value("Opening the diff", None, Figure(failure=error.reason))
        return
    trials: dict[str, Trial] = {
        "oa": partial(_open_once, plan, box, root),
        "git": lambda: box.run(["git", "diff"], worktree).seconds,
    }
    times = race(trials, plan.repeats, plan.patience)
    table.value("`git diff`", None, times["git"])
    most = round(2000 * (times["git"].median or 0) + SPARE_MS)
    table.value("Opening the diff", None, times["oa"], most=most, base=("git", times["git"]))
    with box.open([plan.oa], root) as terminal:
        measure(partial(_open, terminal))
        for name, key in (("Next file", "]"), ("Cursor", "j"), ("Page down", "\x04")):
            pressed = measure(partial(_press, terminal, key, plan.keys))
            table.value(f"{name} key to screen", None, pressed, most=KEY_MS)


def _hand_in(plan: Plan, box: Sandbox) -> tuple[Path, Path]:
    """Returns a project with one task in review, and that task's worktree."""
    root = _repository(box)
    task_id, worktree = _dispatch(plan, box, root, "The large change")
    _write_files(worktree, "new")
    box.run([plan.oa, "close", task_id], root)
    return root, worktree


def _repository(box: Sandbox) -> Path:
    root = box.project(tasks.board(tasks.SMALL)).root
    _write_files(root, "old")
    for words in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Start"]):
        box.run(["git", *words], root)
    return root


def _dispatch(plan: Plan, box: Sandbox, root: Path, title: str) -> tuple[str, Path]:
    """Returns the id and the worktree of a new task."""
    task_id = json.loads(box.run([plan.oa, "create", title, "--json"], root).output)["id"]
    box.run([plan.oa, "dispatch", task_id, "--agent", "bench", "--print"], root)
    return task_id, root / ".oa-worktrees" / task_id


def _write_files(folder: Path, word: str) -> None:
    for number in range(FILES):
        lines = []
        for line in range(2 * CHANGED_LINES):
            which = word if line % 40 < 10 else "same"
            lines.append(f'total_{line} = price({number}, "{which}") * 3 + items[{line}].size\n')
        (folder / f"file_{number:03}.{_SUFFIXES[number % 5]}").write_text("".join(lines))


def _open_once(plan: Plan, box: Sandbox, root: Path) -> float:
    with box.open([plan.oa], root) as terminal:
        return _open(terminal)


def _open(terminal: Terminal) -> float:
    terminal.wait_for(screen.shows_titles)
    terminal.settle(1)
    terminal.send("!")
    terminal.wait_for(lambda text: "review it" in text)
    terminal.settle(0.5)
    sent = terminal.send("\r")
    return terminal.wait_for(lambda text: re.search(r"\d - total_0 = price", text)) - sent


def _press(terminal: Terminal, key: str, count: int) -> list[float]:
    times = []
    for _ in range(count):
        terminal.settle(0.05, limit=2)
        time.sleep(0.02)
        before, sent = terminal.text, terminal.send(key)
        times.append(terminal.wait_for(before.__ne__, 10) - sent)
    return times
