"""One-key changes to tasks, and the ways out when core refuses them."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.commands import project, tasks
from oa_tui.core.draft import Draft
from oa_tui.core.errors import OaError
from oa_tui.core.models.task import Task
from oa_tui.core.text import count
from oa_tui.ui.context import Desk, Offer

Edit = Callable[[Draft, str], object]


def change(desk: Desk, edit: Edit, said: str, *, stay: bool = False) -> None:
    """Edit the marked tasks, else the selected one, as one change.

    The selection follows the task, unless `stay` keeps it in its lane for the next one.
    """
    change_these(desk, desk.nav.targets, edit, said, stay=stay)


def change_these(
    desk: Desk, targets: list[Task], edit: Edit, said: str, *, stay: bool = False
) -> None:
    page = desk.nav.page
    selected, successor = page.selected, page.successor() if stay and len(targets) == 1 else None

    def command(draft: Draft) -> bool:
        for task in targets:
            edit(draft, task.id)
        return bool(draft.task_lines)

    def done(changed: bool) -> None:
        if page is desk.nav.page and page.selected == selected and page.view.subject is None:
            if changed and successor is not None:
                desk.select(successor)
            desk.moved()
        if desk.nav.marked.keys() & {task.id for task in targets}:
            desk.nav.marked = {}
            desk.display.rebuild()
        what = count(len(targets), "task") if len(targets) > 1 else targets[0].title
        desk.say(f"{said}: {what}") if changed else desk.say(
            "Already so. Nothing changed.", "muted"
        )

    if targets:
        desk.write(command, done, lambda error: desk.refuse(error, *ways_out(desk, error)))


def ways_out(desk: Desk, error: OaError) -> list[Offer]:
    board = desk.nav.scene.board
    task = board.tasks.get(error.task_id or "")
    in_the_way = [*error.details.get("blocked_by", ()), *error.details.get("in_progress", ())]
    offers: list[Offer] = []
    if error.check == "conflict_markers":
        offers.append(("r", "repair, keeping a backup", partial(desk.run, "repair")))
    if task is None:
        return offers

    def offer(word: str, edit: Edit, said: str) -> None:
        offers.append(("s", word, partial(change_these, desk, [task], edit, said)))

    if error.check == "single_in_progress":
        held = [board.tasks[key] for key in in_the_way if key in board.tasks]
        if held and held[0].holder == desk.store.actor.holder:
            offer("switch to this one", partial(tasks.switch, put_back=[held[0].id]), "Switched to")
    elif error.check == "already_claimed":
        offer("take it over", _take_over, "Took over")
    elif error.check == "start_from_open":
        offers.append(
            ("o", "reopen it", partial(change_these, desk, [task], tasks.reopen, "Reopened"))
        )
    if target := next((key for key in in_the_way if key in board.tasks), None):
        offers.append(("g", f"go to {target}", partial(desk.go_to, target)))
    return offers


def _take_over(draft: Draft, task_id: str) -> None:
    tasks.release(draft, task_id)
    tasks.start(draft, task_id)


def start(desk: Desk) -> None:
    change(desk, tasks.start, "Started")


def close(desk: Desk) -> None:
    change(desk, tasks.close, "Closed", stay=True)


def release(desk: Desk) -> None:
    seen = {task.id: task for task in desk.nav.targets if task.status == "in_progress"}
    change_these(
        desk, list(seen.values()), lambda d, key: tasks.release(d, key, seen[key]), "Released"
    )


def reopen(desk: Desk) -> None:
    targets = [task for task in desk.nav.targets if task.status != "in_progress"]
    change_these(desk, targets, tasks.reopen, "Reopened")


def block(desk: Desk) -> None:
    change(desk, partial(tasks.move, status="blocked"), "Marked blocked", stay=True)


def set_field(desk: Desk, name: str, value: object, said: str) -> None:
    change(desk, partial(tasks.update, fields={name: value}), said)


def prioritise(desk: Desk, priority: int) -> None:
    set_field(desk, "priority", priority, f"P{priority}")


def init(desk: Desk) -> None:
    store = desk.store
    desk.background(
        lambda: project.init(store.project, store.actor), lambda _: desk.say("Created .openagents/")
    )
