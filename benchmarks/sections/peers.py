"""oa beside other task tools: the launch of its board, and its commands."""

from collections.abc import Callable
from functools import partial

from benchmarks import tasks
from benchmarks.commands import Oa
from benchmarks.failure import MeasurementError
from benchmarks.launch import Launch
from benchmarks.peers.backlog import Backlog
from benchmarks.peers.peer import Peer
from benchmarks.peers.taskwarrior import Taskwarrior
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.tasks import MEDIUM, SMALL
from benchmarks.timing import Figure, Trial, race

LEAD = {(Backlog.name, SMALL): 1.8, (Backlog.name, MEDIUM): 10}
COMMAND_LEAD = {(Backlog.name, SMALL): 3, (Backlog.name, MEDIUM): 2, (Taskwarrior.name, MEDIUM): 2}

_COMMANDS: dict[str, Callable[[Oa | Peer], float]] = {
    "ready": lambda program: program.ready(),
    "next": lambda program: program.claim(),
    "create": lambda program: program.create(),
}


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Other boards",
        "The same tasks, in a pty of 160x45, until three of their titles show. Memory is the "
        "resident set of all of a program's processes, with npm's launcher for Backlog.md. A peer "
        "is told which task to claim, where `oa next` has to find one.",
    )
    for size in plan.peer_sizes:
        board = tasks.board(size)
        launches = {"oa": Launch(box, [plan.oa], box.project(board).root, weigh=True)}
        missing: dict[str, Figure] = {}
        peers = [kind(box, board) for kind in plan.peers]
        for peer in (peer for peer in peers if peer.board_arguments is not None):
            try:
                launches[peer.name] = peer.launch()
            except MeasurementError as error:
                missing[peer.name] = Figure(failure=error.reason)
        times = race(launches, plan.repeats, plan.patience) | missing
        ours = times.pop("oa")
        table.value("Launch of oa", size, ours)
        for name, figure in times.items():
            table.rival(f"Launch of {name}", size, figure, ours, LEAD.get((name, size)))
        for name, launch in launches.items():
            table.value(f"Memory of {name}", size, launch.memory, "MB")
        _commands(plan, table, size, Oa(plan.oa, box, size), peers)


def _commands(plan: Plan, table: Table, size: int, oa: Oa, peers: list[Peer]) -> None:
    oa.write_once()
    for command, action in _COMMANDS.items():
        trials: dict[str, Trial] = {peer.name: partial(action, peer) for peer in peers}
        times = race(trials | {"oa": partial(action, oa)}, plan.repeats, plan.patience)
        ours = times.pop("oa")
        table.value(f"`oa {command} --json`", size, ours)
        for name, figure in times.items():
            table.rival(f"The same in {name}", size, figure, ours, COMMAND_LEAD.get((name, size)))
