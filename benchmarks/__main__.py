"""Measure the installed `oa`, and print each figure beside its target as Markdown."""

import argparse
import gc
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import install, report
from benchmarks.failure import MeasurementError, last_line, require
from benchmarks.peers.backlog import Backlog
from benchmarks.peers.kanban import Kanban
from benchmarks.peers.peer import Peer
from benchmarks.peers.taskwarrior import Taskwarrior
from benchmarks.plan import Plan
from benchmarks.sandbox import Sandbox
from benchmarks.sections import (
    agents,
    cli,
    dashboard,
    dispatch,
    hook,
    importing,
    limits,
    mcp,
    peers,
    projects,
    pulls,
    review,
    rules,
    scale,
    steps,
    sync,
)
from benchmarks.tasks import MEDIUM, SIZES

SECTIONS: dict[str, Callable[[Plan, Sandbox], None]] = {
    "dashboard": dashboard.run,
    "agents": agents.run,
    "rules": rules.run,
    "dispatch": dispatch.run,
    "review": review.run,
    "steps": steps.run,
    "pulls": pulls.run,
    "projects": projects.run,
    "sync": sync.run,
    "scale": scale.run,
    "cli": cli.run,
    "import": importing.run,
    "hook": hook.run,
    "mcp": mcp.run,
    "limits": limits.run,
    "peers": peers.run,
}
PEERS: dict[str, type[Peer]] = {"backlog": Backlog, "kanban": Kanban, "taskwarrior": Taskwarrior}


def main() -> None:
    options = _options()
    started = time.perf_counter()
    # The thread that stamps a terminal's output must wait for neither pyte nor the collector.
    sys.setswitchinterval(0.0002)
    gc.disable()
    try:
        plan = _plan(options)
        print(f"# Benchmarks\n\n{report.hardware()}.\n")
        with _sandbox(options.limit) as box:
            print(f"{'; '.join(_versions(plan, box, options.sections))}.\n")
    except MeasurementError as error:
        sys.exit(f"Nothing to measure: {error}")
    print(
        "Things that are compared ran in turns. Unless marked, times are wall times.",
        flush=True,
    )
    for name in options.sections:
        with _sandbox(options.limit) as box:
            SECTIONS[name](plan, box)
        gc.collect()
    print(f"\nThe run took {time.perf_counter() - started:.0f} s.")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", default=list(SECTIONS), help="what to measure")
    add("--oa", type=Path, metavar="PATH", help="a venv's oa, instead of a wheel of the checkout")
    add("--sizes", type=_positive, nargs="+", default=SIZES, metavar="N", help="tasks on a board")
    add("--repeats", type=_positive, default=7, help="runs of a launch or command")
    add("--patience", type=_positive, default=15, metavar="SECONDS", help="stop repeating after")
    add("--keys", type=_positive, default=40, help="cursor keys to time; half as many filter keys")
    add("--changes", type=_positive, default=10_000, help="outside changes in the scale section")
    add("--idle", type=_positive, default=20, metavar="SECONDS", help="time to watch idle CPU")
    add("--limit", type=_positive, default=45, metavar="SECONDS", help="time limit of one run")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="none if left empty")
    add("--peer-max", type=_positive, default=MEDIUM, metavar="N", help="largest board for peers")
    add("--format", default="", metavar="WORD", help="import only the formats named so")
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"no section {unknown[0]}: choose from {', '.join(SECTIONS)}")
    return options


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)


def _plan(options: argparse.Namespace) -> Plan:
    oa = options.oa.resolve() if options.oa else install.oa()
    python = oa.with_name("python")
    require(oa.is_file() and python.is_file(), f"{oa} is not a program with a python beside it")
    return Plan(
        oa=oa,
        python=python,
        sizes=list(options.sizes),
        peers=[PEERS[name] for name in options.peers],
        peer_sizes=[size for size in options.sizes if size <= options.peer_max],
        repeats=options.repeats,
        patience=options.patience,
        keys=options.keys,
        changes=options.changes,
        idle=options.idle,
        format=options.format,
    )


@contextmanager
def _sandbox(limit: float) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="oa-bench-") as folder:
        yield Sandbox(Path(folder).resolve(), limit)


def _versions(plan: Plan, box: Sandbox, sections: list[str]) -> Iterator[str]:
    for program in (plan.oa, plan.python):
        yield last_line(box.run([program, "--version"]).output)
    for peer in plan.peers if "peers" in sections else ():
        try:
            words = box.run([peer.locate(), "--version"]).output.split()
            yield " ".join([peer.name, *words[-1:]])
        except MeasurementError as error:
            yield f"{peer.name} is missing ({error.reason})"


if __name__ == "__main__":
    main()
