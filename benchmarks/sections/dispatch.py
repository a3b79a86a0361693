"""A dispatch by key, beside the two commands that it stands for."""

import itertools
import subprocess
from functools import partial
from pathlib import Path

from benchmarks import screen, tasks
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.terminal import SIDE_PANE, Terminal
from benchmarks.timing import Trial, race

FILES = 200
TIMES, SPARE_MS = 3, 100


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Dispatch",
        f"A repository of {FILES} files with no remote, and an agent's hooks to lend. "
        "A dispatch is timed from the key that chooses the agent until the dashboard says that "
        "its window is open.",
    )
    (box.root / ".gitconfig").write_text("[user]\nname = bench\nemail = bench\n")
    settings = box.root / ".config/oa/settings.toml"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text('[agents.bench]\ncommand = ["cat"]\n')
    (state := box.root / ".local/state/oa").mkdir(parents=True, exist_ok=True, mode=0o700)
    (state / "last-agent").write_text("bench")
    socket = box.root / "dispatch-tmux"
    tmux = ["tmux", "-S", str(socket)]
    server = box.run([*tmux, "new-session", "-d", "-P", "-F", "#{pid}", "cat"]).output.strip()
    root, plain = _repository(box), _repository(box)
    box.run([plan.oa, "setup", "codex"], root)  # Its files are lent to each worktree.
    numbers = itertools.count()

    def by_hand() -> float:
        name = f"task-{next(numbers)}"
        added = box.run(["git", "worktree", "add", "-q", "-b", name, name], plain)
        return added.seconds + box.run([*tmux, "new-window", "-d", "cat"]).seconds

    try:
        variables = box.env | {"TMUX": f"{socket},{server},0"}
        with Terminal([plan.oa], root, variables, SIDE_PANE) as terminal:
            terminal.wait_for(screen.shows_titles)
            trials: dict[str, Trial] = {"oa": partial(_by_key, terminal), "by hand": by_hand}
            times = race(trials, plan.repeats, plan.patience)
    finally:
        subprocess.run([*tmux, "kill-server"], capture_output=True)
    base = times["by hand"]
    table.value("`git worktree add` and `tmux new-window`", None, base)
    most = round(1000 * TIMES * (base.median or 0) + SPARE_MS)
    table.value("Dispatch by key", None, times["oa"], most=most, base=("those", base))


def _repository(box: Sandbox) -> Path:
    root = box.project(tasks.board(tasks.SMALL)).root
    for number in range(FILES):
        (root / f"file_{number:03}.py").write_text(f"total = price({number})\n" * 200)
    for words in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Start"]):
        box.run(["git", *words], root)
    return root


def _by_key(terminal: Terminal) -> float:
    terminal.settle(0.5)
    terminal.send("S")
    terminal.wait_for(lambda text: "Who gets" in text and "Gave bench" not in text)
    terminal.settle(0.3)
    sent = terminal.send("\r")
    seconds = terminal.wait_for(lambda text: "Gave bench" in text, 10) - sent
    terminal.settle(1)
    return seconds
