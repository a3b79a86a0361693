"""The dashboard: launch, keys, outside changes, memory and idle time."""

from functools import partial

from benchmarks import floors, interaction, screen, tasks, usage
from benchmarks.commands import Oa
from benchmarks.failure import require
from benchmarks.launch import Launch
from benchmarks.plan import Plan
from benchmarks.project import Editor, Project
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.tasks import LARGE, MEDIUM, SMALL, Task
from benchmarks.terminal import Terminal
from benchmarks.timing import Trial, measure, race

TITLES_RATIO = {SMALL: 1.6, MEDIUM: 1.6, LARGE: 2.5}
CHANGE_MS = {SMALL: 80, MEDIUM: 80, LARGE: 150}
CURSOR_MS = {SMALL: 16, MEDIUM: 16, LARGE: 30}
FILTER_MS = {SMALL: 30, MEDIUM: 50, LARGE: 200}
PREVIEW_MS = {SMALL: 30, MEDIUM: 30, LARGE: 30}
FULL_TEXT_MS = {SMALL: 60, MEDIUM: 60}
MEMORY_MB = {SMALL: 70, MEDIUM: 90, LARGE: 200}
IDLE_PERCENT = 1
WRITES_A_SECOND = 10
_PREVIEW_SWEEP = 50
"""More than the dashboard keeps drawn, and fewer than the small board has ready."""
_BURIED = "quorum"
"""A word that is only ever at the end of a task's last comment."""


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Dashboard",
        "In a pty of 160x45, with 50 sessions and a warm index. An outside change is timed from "
        "the rename of a board with one new title. Memory is the resident set. The preview is open "
        "unless a row says otherwise. Its own row and the full-text row use Markdown descriptions "
        "and comments.",
    )
    for size in plan.sizes:
        oa = Oa(plan.oa, box, size)
        oa.write_once()
        project = oa.project
        launch = Launch(box, [plan.oa], project.root)
        trials: dict[str, Trial] = {
            "oa": launch,
            "bare": partial(floors.bare_app, box, plan.python),
        }
        times = race(trials, plan.repeats, plan.patience)
        bare, titles = ("the bare app", times["bare"]), times["oa"]
        table.value("A bare Textual app", None, times["bare"])
        frames = launch.first_frames(titles)
        table.ratio("Launch to first frame", size, frames, bare, None)
        table.ratio("Launch to first titles", size, titles, bare, TITLES_RATIO.get(size))
        with box.open([plan.oa], project.root) as terminal:
            opened = measure(partial(terminal.wait_for, screen.shows_titles, box.limit))
            if opened.failure:
                table.value("Keys, changes, memory and idle CPU", size, opened)
            else:
                _use(plan, table, project, terminal)
        _read(plan, table, box, box.project(_written_up(tasks.board(size))))


def _written_up(board: list[Task]) -> list[Task]:
    """The tasks with Markdown descriptions and comments, of which one in seven has `_BURIED`."""
    written = []
    for number, task in enumerate(board):
        prose, key = task["description"], task["id"]
        steps = "".join(f"- [ ] Check `{key}` against **case {n}**\n" for n in range(4))
        code = f"```python\ndef check(task):\n    return task.id == {key!r}\n```"
        description = f"## Why\n\n{prose}\n\n## Steps\n\n{steps}\n{code}"
        said = f"Seen again on {key}, {'without a ' + _BURIED if number % 7 == 0 else 'as before'}"
        comment = {"id": "c1", "text": said, "author": "aux", "createdAt": task["updatedAt"]}
        written.append(task | {"description": description, "comments": [comment]})
    return written


def _read(plan: Plan, table: Table, box: Sandbox, project: Project) -> None:
    """Times the keys that have to read a task's long texts."""
    size = len(project.tasks)
    with box.open([plan.oa], project.root) as terminal:
        opened = measure(partial(terminal.wait_for, screen.previewed_id, box.limit))
        if opened.failure:
            table.value("The preview and the full-text filter", size, opened)
            return
        terminal.settle(2)
        moved = measure(partial(_preview_keys, terminal, plan.keys))
        table.value("Cursor key to a new preview", size, moved, most=PREVIEW_MS.get(size))
        typing = partial(interaction.filter_keys, terminal, project.tasks, plan.keys // 2, _BURIED)
        name = "Full-text filter key to screen"
        table.value(name, size, measure(typing), most=FULL_TEXT_MS.get(size))


def _preview_keys(terminal: Terminal, count: int) -> list[float]:
    """Goes far down before it turns, so that few descriptions have been drawn before."""
    return interaction.cursor_keys(terminal, count, screen.previewed_id, sweep=_PREVIEW_SWEEP)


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
    terminal.send("p")
    terminal.wait_for(lambda text: not screen.previewed_id(text))
    name = "Cursor key to screen, with no preview"
    table.value(name, size, measure(cursor), most=CURSOR_MS.get(size))
    terminal.send("p")
    terminal.wait_for(screen.previewed_id)
    changes = measure(partial(interaction.outside_changes, terminal, editor, 2 * plan.repeats))
    table.value("Outside change to screen", size, changes, most=CHANGE_MS.get(size))
    name = f"Cursor key under {WRITES_A_SECOND} writes a second"
    table.value(name, size, measure(cursor_under_writes), most=PREVIEW_MS.get(size))
    table.value("Writes achieved meanwhile", size, measure(write_rate), "a second")
    terminal.settle(1)
    table.value("Memory after all of these", size, measure(memory), "MB", MEMORY_MB.get(size))
