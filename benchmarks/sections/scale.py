"""What grows with a project's age must cost neither launch time nor memory."""

import time
from functools import partial
from itertools import cycle, islice

from benchmarks import screen, tasks, usage
from benchmarks.commands import Oa
from benchmarks.launch import Launch
from benchmarks.plan import Plan
from benchmarks.project import Editor, Project
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.tasks import MEDIUM, SMALL
from benchmarks.terminal import Terminal
from benchmarks.timing import measure, race

UNCHANGED = 1.1
"""The most that counts as "no slower" or "flat"."""
_FEW, _MANY, _WITH_MANY = 30, 3000, 1.5
"""Two numbers of finished sessions, and the most that the larger may cost against the smaller."""
_CHANGES_A_SECOND = 200
_DIALOGS_TO_WARM_UP = 200
"""Enough to fill Textual's caches, which hold what closed widgets drew up to a fixed number."""
_DIALOGS = (("n", "New task"), (":", "Commands"))
"""The key and the title of each dialog that is opened in turn."""


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Scale",
        "Launch to first titles, against a plain board of the same size. Outside changes come at "
        f"up to {_CHANGES_A_SECOND} a second, each to another task; a read may take in several.",
    )
    _launches(plan, box, table)
    _finished_sessions(plan, box, table)
    project = box.project(tasks.board(SMALL))
    with box.open([plan.oa], project.root) as terminal:
        warm_up = plan.changes // 10
        before = measure(partial(_memory_after, terminal, project, "Early", warm_up))
        after = measure(partial(_memory_after, terminal, project, "Later", plan.changes))
    table.value(f"Memory after a warm-up of {warm_up:,} changes", SMALL, before, "MB")
    name = f"Memory after {plan.changes:,} more"
    table.ratio(name, SMALL, after, ("the memory before", before), UNCHANGED, "MB")
    _dialogs(plan, box, table)


def _dialogs(plan: Plan, box: Sandbox, table: Table) -> None:
    project, dialogs = box.project(tasks.board(SMALL)), plan.changes // 2
    with box.open([plan.oa], project.root) as terminal:
        before = measure(partial(_memory_after_dialogs, terminal, _DIALOGS_TO_WARM_UP))
        after = measure(partial(_memory_after_dialogs, terminal, dialogs))
    table.value(f"Memory after a warm-up of {_DIALOGS_TO_WARM_UP} dialogs", SMALL, before, "MB")
    name = f"Memory after {dialogs:,} more dialogs"
    table.ratio(name, SMALL, after, ("the memory before", before), UNCHANGED, "MB")


def _launches(plan: Plan, box: Sandbox, table: Table) -> None:
    ledger, sessions = box.project(tasks.board(SMALL)), box.project(tasks.board(SMALL))
    ledger.add_ledger(1_000_000)
    sessions.add_old_sessions(1000)
    projects = {
        ("plain", SMALL): box.project(tasks.board(SMALL)),
        ("a ledger of a million lines", SMALL): ledger,
        ("1,000 old sessions", SMALL): sessions,
        ("plain", MEDIUM): box.project(tasks.board(MEDIUM)),
        ("one chain of dependencies", MEDIUM): box.project(tasks.chain(MEDIUM)),
    }
    times = race(
        {key: Launch(box, [plan.oa], p.root) for key, p in projects.items()},
        plan.repeats,
        plan.patience,
    )
    for (name, size), figure in times.items():
        if name == "plain":
            table.value("Launch, plain", size, figure)
        else:
            plain = ("plain", times["plain", size])
            table.ratio(f"Launch with {name}", size, figure, plain, UNCHANGED)


def _finished_sessions(plan: Plan, box: Sandbox, table: Table) -> None:
    programs = {count: Oa(plan.oa, box, SMALL, cpu=True) for count in (_FEW, _MANY)}
    for count, program in programs.items():
        program.project.add_finished_sessions(count)
    for name, command in (("status", Oa.status_after_a_change), ("needs", Oa.needs)):
        trials = {count: partial(command, program) for count, program in programs.items()}
        times = race(trials, plan.repeats, plan.patience)
        label = f"CPU time of `oa {name}` with {_MANY:,} finished sessions"
        table.ratio(label, SMALL, times[_MANY], (f"with {_FEW}", times[_FEW]), _WITH_MANY)


def _memory_after(terminal: Terminal, project: Project, word: str, changes: int) -> float:
    terminal.wait_for(lambda text: screen.task_count(text) == len(project.tasks))
    started = time.perf_counter()
    for number in range(changes):
        time.sleep(max(0, started + number / _CHANGES_A_SECOND - time.perf_counter()))
        Editor(project, number % len(project.tasks)).retitle(f"{word} title number {number}")
    Editor(project).retitle(f"{word} end")
    terminal.wait_for(lambda text: f"{word} end" in text)
    terminal.settle(1)
    return usage.megabytes(terminal.process.pid)


def _memory_after_dialogs(terminal: Terminal, dialogs: int) -> float:
    terminal.wait_for(lambda text: screen.task_count(text) == SMALL)
    for key, title in islice(cycle(_DIALOGS), dialogs):
        _open_and_close(terminal, key, title)
    terminal.settle(1)
    return usage.megabytes(terminal.process.pid)


def _open_and_close(terminal: Terminal, key: str, title: str) -> None:
    terminal.send(key)
    terminal.wait_for(lambda text: title in text)
    terminal.send("\x03")  # Ctrl+C closes it without the wait that follows an Escape.
    terminal.wait_for(lambda text: title not in text)
