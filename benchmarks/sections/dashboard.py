"""The dashboard: launch, keys, outside changes, memory and idle time."""

from functools import partial

from benchmarks import floors, interaction, screen, tasks, usage
from benchmarks.failure import require
from benchmarks.launch import Launch
from benchmarks.plan import Plan
from benchmarks.project import Editor, Project
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.tasks import LARGE, MEDIUM, SMALL
from benchmarks.terminal import Terminal
from benchmarks.timing import Trial, measure, race

TITLES_RATIO = {SMALL: 1.8, MEDIUM: 2.2, LARGE: 6}
FRAME_RATIO = {LARGE: 1.8}
CHANGE_MS = {SMALL: 80, MEDIUM: 120, LARGE: 500}
CURSOR_MS = {SMALL: 16, MEDIUM: 16, LARGE: 30}
FILTER_MS = {SMALL: 30, MEDIUM: 50, LARGE: 200}
MEMORY_MB = {SMALL: 70, MEDIUM: 120, LARGE: 500}
IDLE_PERCENT = 1
WRITES_A_SECOND = 10


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Dashboard",
        "In a pty of 160x45, with 50 sessions. An outside change is timed from the rename of a "
        "board with one new title. Memory is the resident set.",
    )
    for size in plan.sizes:
        project = box.project(tasks.board(size))
        launch = Launch(box, [plan.oa], project.root)
        trials: dict[str, Trial] = {
            "oa": launch,
            "bare": partial(floors.bare_app, box, plan.python),
        }
        times = race(trials, plan.repeats, plan.patience)
        bare, titles = ("the bare app", times["bare"]), times["oa"]
        table.value("A bare Textual app", None, times["bare"])
        frames = launch.first_frames(titles)
        table.ratio("Launch to first frame", size, frames, bare, FRAME_RATIO.get(size))
        table.ratio("Launch to first titles", size, titles, bare, TITLES_RATIO.get(size))
        with box.open([plan.oa], project.root) as terminal:
            opened = measure(partial(terminal.wait_for, screen.shows_titles, box.limit))
            if opened.failure:
                table.value("Keys, changes, memory and idle CPU", size, opened)
            else:
                _use(plan, table, project, terminal)


def _use(plan: Plan, table: Table, project: Project, terminal: Terminal) -> None:
    size, editor = len(project.tasks), Editor(project)
    memory = partial(usage.megabytes, terminal.process.pid)
    cursor = partial(interaction.cursor_keys, terminal, plan.keys)
    writes: list[float] = []

    def cursor_under_writes() -> list[float]:
        with interaction.steady_writes(editor, WRITES_A_SECOND) as times:
            terminal.wait_for(lambda text: "Rewritten" in text or len(times) > 20)
            samples = cursor()
        writes.extend(times)
        terminal.send("g")
        terminal.wait_for(lambda text: f"Rewritten {len(writes) - 1:04}" in text)
        return samples

    def write_rate() -> float:
        require(len(writes) > 1, "too few writes")
        return (len(writes) - 1) / (writes[-1] - writes[0])

    terminal.settle(2)
    table.value("Memory after launch", size, measure(memory), "MB", MEMORY_MB.get(size))
    idle = measure(partial(interaction.idle_cpu, terminal, plan.idle))
    table.value(f"Idle CPU over {plan.idle:g} s", size, idle, "%", IDLE_PERCENT)
    typed = measure(partial(interaction.filter_keys, terminal, project.tasks, plan.keys // 2))
    table.value("Filter key to screen", size, typed, most=FILTER_MS.get(size))
    table.value("Cursor key to screen", size, measure(cursor), most=CURSOR_MS.get(size))
    changes = measure(partial(interaction.outside_changes, terminal, editor, 2 * plan.repeats))
    table.value("Outside change to screen", size, changes, most=CHANGE_MS.get(size))
    name = f"Cursor key under {WRITES_A_SECOND} writes a second"
    table.value(name, size, measure(cursor_under_writes), most=CURSOR_MS.get(size))
    table.value("Writes achieved meanwhile", size, measure(write_rate), "a second")
    terminal.settle(1)
    table.value("Memory after all of these", size, measure(memory), "MB", MEMORY_MB.get(size))
