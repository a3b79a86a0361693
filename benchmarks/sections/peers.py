"""The dashboard beside other terminal boards. Their commands are timed in the cli section."""

from benchmarks import tasks
from benchmarks.failure import MeasurementError
from benchmarks.launch import Launch
from benchmarks.peers.backlog import Backlog
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.tasks import MEDIUM, SMALL
from benchmarks.timing import Figure, race

LEAD = {(Backlog.name, SMALL): 1.8, (Backlog.name, MEDIUM): 10}


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Other boards",
        "The same tasks, in a pty of 160x45, until three of their titles show. Memory is the "
        "resident set of all of a program's processes, with npm's launcher for Backlog.md.",
    )
    for size in plan.peer_sizes:
        board = tasks.board(size)
        launches = {"oa": Launch(box, [plan.oa], box.project(board).root, weigh=True)}
        missing: dict[str, Figure] = {}
        for peer in (kind(box, board) for kind in plan.peers if kind.board_arguments is not None):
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
