"""What following 30 pull requests costs while none of them changes."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks import screen, tasks, usage
from benchmarks.failure import require
from benchmarks.plan import Plan
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.timing import measure

PULLS, TASKS = 30, 567
REQUESTS, IDLE_PERCENT = 2, 2

_CHECKOUT = Path(__file__).parents[2]
_GIT_SETTINGS = "[user]\nname = bench\nemail = bench@example.invalid\n"
_AGENT = '[agents.plain]\ncommand = ["true", "{prompt}"]\n'


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Pull requests",
        f"{PULLS} tasks are accepted into pull requests, through the real gh, on the tests' "
        "stand-in for GitHub. Idle CPU is that of a dashboard and its children, in its first "
        f"{3 * plan.idle:g} s, when it asks most often.",
    )
    root = _project(plan, box)
    with _forge(box, root) as requests_so_far:
        for number in range(PULLS):
            _open_one(plan, box, root, number)
        refresh = partial(box.run, [plan.oa, "review", "--refresh"], root)
        refresh()

        def requests_in_a_round() -> float:
            before = requests_so_far()
            refresh()
            return requests_so_far() - before

        table.value("Requests in a round", TASKS, measure(requests_in_a_round), "", REQUESTS)
        with box.open([plan.oa], root) as terminal:
            terminal.wait_for(screen.shows_titles)
            terminal.settle(3, limit=10)
            before = requests_so_far()
            idle = measure(partial(usage.cpu_percent, [terminal.process.pid], 3 * plan.idle))
            table.value("Idle CPU", TASKS, idle, "%", IDLE_PERCENT)
            table.value(
                "Requests meanwhile", TASKS, measure(lambda: requests_so_far() - before), ""
            )


def _project(plan: Plan, box: Sandbox) -> Path:
    root = box.project(tasks.board(TASKS)).root
    (box.root / ".gitconfig").write_text(_GIT_SETTINGS)
    (box.root / ".config/oa").mkdir(parents=True)
    (box.root / ".config/oa/settings.toml").write_text(_AGENT)
    box.run(["git", "init", "--quiet", "--initial-branch=main"], root)
    box.run(["git", "commit", "--quiet", "--allow-empty", "--message=Start"], root)
    box.run([plan.oa, "config:set", "landing", "pullRequest"], root)
    return root


@contextmanager
def _forge(box: Sandbox, root: Path) -> Iterator[Callable[[], float]]:
    """Serves the project's remote, and yields a function that counts the requests so far."""
    # With the real home, as the installers need the user's own settings.
    install = "from tests.forges import install; install.program('gh'); install.schema()"
    done = subprocess.run([sys.executable, "-c", install], cwd=_CHECKOUT, capture_output=True)
    require(done.returncode == 0, "needs micromamba and npm, to install gh and GitHub's schema")
    command, pipe = [sys.executable, "-m", "tests.forges.standalone"], subprocess.PIPE
    variables = box.env | {"PYTHONPATH": str(_CHECKOUT)}
    with subprocess.Popen(
        command, cwd=root, env=variables, stdin=pipe, stdout=pipe, text=True
    ) as forge:
        questions, answers = forge.stdin, forge.stdout
        assert questions and answers
        box.env |= json.loads(answers.readline())

        def requests_so_far() -> float:
            print(file=questions, flush=True)
            return float(answers.readline())

        yield requests_so_far


def _open_one(plan: Plan, box: Sandbox, root: Path, number: int) -> None:
    def oa(*words: str) -> dict[str, str]:
        answer: dict[str, str] = json.loads(box.run([plan.oa, *words, "--json"], root).output)
        return answer

    task_id = oa("create", f"Change number {number}")["id"]
    worktree = Path(oa("dispatch", task_id, "--agent", "plain", "--print")["worktree"])
    (worktree / f"change-{number}.py").write_text("pass\n")
    oa("close", task_id)
    oa("review", task_id, "--accept")
