"""A claim on a synced board: what it costs beside git alone, and how many a remote can take."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import tasks
from benchmarks.failure import MeasurementError, require
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.timing import Figure, Trial, race

CLONES = 4
CLAIMS_EACH = 10
DISTANCE = 0.5
"""The seconds that a distant remote takes to answer each connection."""
_BOARD = ".openagents/tasks.jsonl"
_CLAIM_ON_REQUEST = """
import sys
from oa_tui.api import TaskService
for name in sys.stdin:
    task = TaskService(".", actor=name.strip()).claim_next()
    print(task and task.id, flush=True)
"""
_names = (f"agent-{number}" for number in count())


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Sync",
        "Clones of a bare repository on this disk. Git alone fetches and then pushes a commit that "
        "changes one line of the same board. A claim is behind when another clone has pushed since "
        "its last round. It is compared with a git that has nothing to fetch, and with one that is "
        "as far behind. A running program, such as the dashboard, pays for no start-up. "
        f"For the rates, {CLONES} clones each run `oa next` {CLAIMS_EACH} times with no pause; "
        f"a distant remote waits {DISTANCE} s before it answers each connection.",
    )
    (box.root / ".gitconfig").write_text("[user]\nname = bench\nemail = bench\n")
    try:
        _costs(plan, box, table)
        for name, delay in (("near", 0.0), ("distant", DISTANCE)):
            _rates(plan, box, table, name, delay)
    except MeasurementError as error:
        table.value("A synced claim", tasks.SMALL, Figure(failure=error.reason))


def _costs(plan: Plan, box: Sandbox, table: Table) -> None:
    remote = _remote(box)
    plain, plain_rival, unsynced = (_clone(box, remote) for _ in range(3))
    synced, rival = _synced_clone(plan, box, remote), _synced_clone(plan, box, remote)
    command = partial(_claim, plan, box)
    with subprocess.Popen(
        [plan.python, "-c", _CLAIM_ON_REQUEST],
        cwd=synced,
        env=box.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as program:

        def behind(claim: Trial) -> float:
            command(rival)
            return claim()

        def git_behind() -> float:
            _fetch_and_push(box, plain_rival)
            return _fetch_and_push(box, plain)

        trials: dict[str, Trial] = {
            "git": partial(_fetch_and_push, box, plain),
            "git, behind": git_behind,
            "off": partial(command, unsynced),
            "behind": partial(behind, partial(command, synced)),
            "current": partial(command, synced),
            "running, behind": partial(behind, partial(_ask, program)),
            "running": partial(_ask, program),
        }
        times = race(trials, plan.repeats, plan.patience)
    git, size = ("git", times["git"]), tasks.SMALL
    table.value("`git fetch` and `git push`", size, times["git"])
    table.ratio("A claim in a running program", size, times["running"], git, 2.5)
    table.ratio("The same, when behind", size, times["running, behind"], git, 2.5)
    table.value("`git fetch` and `git push`, when behind", size, times["git, behind"], base=git)
    as_far = ("git, behind", times["git, behind"])
    table.ratio("A running program, both behind", size, times["running, behind"], as_far, 2.5)
    table.value("`oa next` with sync off", size, times["off"])
    for key, name in (("current", "`oa next`"), ("behind", "`oa next`, when behind")):
        table.value(name, size, times[key], base=git)
        pairs = zip(times[key].samples, times["off"].samples, strict=False)
        added = Figure([on - off for on, off in pairs], times[key].failure)
        table.ratio("Of which sync adds", size, added, git, 2.5)


def _rates(plan: Plan, box: Sandbox, table: Table, name: str, delay: float) -> None:
    remote = _remote(box)
    clones = [_synced_clone(plan, box, remote) for _ in range(CLONES)]
    for clone in clones:
        for side in ("upload", "receive") if delay else ():
            slow = f"sleep {delay}; git {side}-pack"
            box.run(["git", "config", f"remote.origin.{side}pack", slow], clone)

    def claim_all(clone: Path, names: list[str]) -> list[float]:
        # A clone that keeps losing is to be timed, not cut off.
        words: list[str | Path] = ["env", f"OA_SYNC_TIMEOUT={box.limit:g}", plan.oa, "next"]
        return [box.run([*words, "--as", each], clone).seconds for each in names]

    names = [[next(_names) for _ in range(CLAIMS_EACH)] for _ in clones]
    started = time.perf_counter()
    with ThreadPoolExecutor(CLONES) as pool:
        waits = [wait for each in pool.map(claim_all, clones, names) for wait in each]
    seconds = time.perf_counter() - started
    board = box.run(["git", "show", "refs/oa/board:tasks.jsonl"], remote).output
    require(board.count('"machine":"bench"') == len(waits), "not every claim is on the remote")
    rate = Figure([len(waits) / seconds])
    table.value(f"Claims that a {name} remote takes", tasks.SMALL, rate, "a second")
    table.value("The wait for each", tasks.SMALL, Figure(waits), "s")


def _remote(box: Sandbox) -> Path:
    """Returns a bare repository whose board has enough ready tasks for every claim."""
    board = [task | {"status": "open", "deps": []} for task in tasks.board(tasks.SMALL)]
    root, remote = box.project(board).root, box.folder()
    box.run(["git", "init", "-qb", "main"], root)
    box.run(["git", "add", _BOARD, ".openagents/project.json"], root)
    box.run(["git", "commit", "-qm", "Start"], root)
    box.run(["git", "clone", "-q", "--bare", root, remote])
    return remote


def _clone(box: Sandbox, remote: Path) -> Path:
    box.run(["git", "clone", "-q", remote, clone := box.folder()])
    return clone


def _synced_clone(plan: Plan, box: Sandbox, remote: Path) -> Path:
    box.run([plan.oa, "sync", "--enable", "--machine", "bench"], clone := _clone(box, remote))
    return clone


def _fetch_and_push(box: Sandbox, clone: Path) -> float:
    """Times the fetch and the push, but not the merge and the commit between them."""
    fetch = box.run(["git", "fetch", "-q"], clone).seconds
    box.run(["git", "merge", "-q", "--ff-only"], clone)
    board = clone / _BOARD
    board.write_bytes(board.read_bytes().replace(b'"open"', b'"in_progress"', 1))
    box.run(["git", "commit", "-qam", "Claim"], clone)
    return fetch + box.run(["git", "push", "-q"], clone).seconds


def _claim(plan: Plan, box: Sandbox, clone: Path) -> float:
    done = box.run([plan.oa, "next", "--as", next(_names), "--json"], clone)
    require(json.loads(done.output) is not None, "nothing was claimed")
    return done.seconds


def _ask(program: subprocess.Popen[str]) -> float:
    assert program.stdin and program.stdout
    started = time.perf_counter()
    print(next(_names), file=program.stdin, flush=True)
    require(program.stdout.readline().strip() not in ("", "None"), "nothing was claimed")
    return time.perf_counter() - started
