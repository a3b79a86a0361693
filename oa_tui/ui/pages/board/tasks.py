"""Changes tasks with one key, and offers what to do when a rule refuses the change."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import count
from oa_tui.core.store.commands import project, ranking, tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.queries import hierarchy
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.kit.state.rows import task_id
from oa_tui.ui.shell.context import ActionContext
from oa_tui.ui.shell.navigator import Navigator

if TYPE_CHECKING:
    from oa_tui.ui.kit.dialogs.form import Form

Edit = Callable[[Draft, str], object]


def change_these(
    context: ActionContext,
    targets: list[Task],
    edit: Edit,
    message: str,
    *,
    stay: bool = False,
    form: "Form | None" = None,
) -> None:
    """Edits the given tasks as one change, and shows `message` when that is done.

    The selection follows the task. With `stay`, it moves to the next task in the same lane.
    A form that asked for the change closes then, or shows why it was refused.
    """
    page = context.nav.page
    selected = page.selected
    successor = page.successor() if stay and len(targets) == 1 else None

    def command(draft: Draft) -> bool:
        for task in targets:
            edit(draft, task.id)
        return bool(draft.task_lines)

    def done(changed: bool) -> None:
        if page is context.nav.page and page.selected == selected and page.view.subject is None:
            if changed and successor is not None:
                context.select(successor)
            context.select_neighbour()
        if context.nav.marked.keys() & {task.id for task in targets}:
            context.nav.marked = {}
            context.display.rebuild()
        what = count(len(targets), "task") if len(targets) > 1 else targets[0].title
        if changed:
            context.say(f"{message}: {what}")
        else:
            context.say("Already so. Nothing changed.", "muted")

    def failed(error: OaError) -> None:
        context.refuse(error, *_offers_after(context, error))

    if targets:
        context.write(command, done, failed, form=form)


def _offers_after(context: ActionContext, error: OaError) -> list[Offer]:
    """Returns what the person can do about a refusal."""
    board = context.nav.scene.board
    task = board.tasks.get(error.task_id or "")
    in_the_way = [*error.details.get("blocked_by", ()), *error.details.get("in_progress", ())]
    offers: list[Offer] = []
    if error.check == "conflict_markers":
        offers.append(Offer("a", "repair, keeping a backup", partial(context.run, "repair")))
    if task is None:
        return offers

    def offer(key: str, word: str, edit: Edit, message: str) -> None:
        offers.append(Offer(key, word, partial(change_these, context, [task], edit, message)))

    if error.check == "single_in_progress":
        held = [board.tasks[key] for key in in_the_way if key in board.tasks]
        if held and held[0].holder == context.store.actor.holder:
            switch = partial(tasks.switch, put_back=[held[0].id])
            offer("s", "switch to this one", switch, "Switched to")
    elif error.check == "already_claimed":
        offer("s", "take it over", _take_over, "Took over")
    elif error.check == "start_from_open":
        offer("-", "reopen it", tasks.reopen, "Reopened")
    if target := next((key for key in in_the_way if key in board.tasks), None):
        offers.append(Offer("g", f"go to {target}", partial(context.go_to, target)))
    return offers


def _take_over(draft: Draft, task_id: str) -> None:
    tasks.release(draft, task_id)
    tasks.start(draft, task_id)


def start(context: ActionContext) -> None:
    """Starts the selected task. For a container, that is the first task in it that can start."""
    board, targets = context.nav.scene.board, context.nav.targets
    task = targets[0]
    if len(targets) == 1 and task.status == "open" and ready.is_ready(board, task):
        if board.unfinished_children(task.id):
            inside = hierarchy.next_ready(board, context.store.actor, task.id)
            if inside is None or inside.status != "open":
                context.say("Nothing more in it can start now.", "muted")
                return
            targets = [inside]
    change_these(context, targets, tasks.start, "Started")


def close(context: ActionContext) -> None:
    change_these(context, context.nav.targets, tasks.close, "Closed", stay=True)


def release(context: ActionContext) -> None:
    seen = {task.id: task for task in context.nav.targets if task.status == "in_progress"}
    change_these(
        context, list(seen.values()), lambda d, key: tasks.release(d, key, seen[key]), "Released"
    )


def reopen(context: ActionContext) -> None:
    targets = [task for task in context.nav.targets if task.status != "in_progress"]
    change_these(context, targets, tasks.reopen, "Reopened")


def prioritise(context: ActionContext, priority: int) -> None:
    edit = partial(tasks.update, fields={"priority": priority})
    change_these(context, context.nav.targets, edit, f"P{priority}")


def init(context: ActionContext) -> None:
    store = context.store
    context.background(
        lambda: project.init(store.project, store.actor),
        lambda _: context.say("Created .openagents/"),
    )


def shift(context: ActionContext, by: int) -> None:
    """Moves the task past the one that is shown next to it, whatever the filter hides between."""
    nav = context.nav
    if (task := nav.task) is None:
        return
    if nav.page.view.name == "list" and nav.preferences.sort != "priority":
        context.say("Sort the list by priority first.", "muted")
        return
    other = _neighbour(nav, task, by)
    if other is None or other.closed or other.priority != task.priority:
        context.say(f"Already {'first' if by < 0 else 'last'} of P{task.priority} here.", "muted")
        return
    edit = partial(ranking.put_next_to, other_id=other.id, above=by < 0)
    change_these(context, [task], edit, "Moved up" if by < 0 else "Moved down")


def _neighbour(nav: Navigator, task: Task, by: int) -> Task | None:
    """Returns the next task in the same group. In the tree, that is the next with its parent."""
    board, viewport = nav.scene.board, nav.page.viewport
    keys, in_tree = viewport.lane.keys, nav.page.view.name == "tree"
    parent = hierarchy.shown_under(board, task)
    for index in range(viewport.cursor + by, len(keys) if by > 0 else -1, by):
        other = board.tasks.get(task_id(keys[index]) or "")
        if other is None or not in_tree:
            return other
        if parent is None and not hierarchy.shown_below(board, task.id):
            # Tasks on their own are listed column by column.
            return other if ready.column(board, other) == ready.column(board, task) else None
        if hierarchy.shown_under(board, other) == parent:
            return other
    return None
