"""Opens views. Each view's module is imported when it is first shown."""

from itertools import islice

from oa_tui.core.storage import ledger
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.ui.context import ActionContext
from oa_tui.ui.state.page import MAIN_VIEWS, MainViewName, Page, View
from oa_tui.ui.state.rows import task_id

_HISTORY = 100


def toggle(context: ActionContext, view: View) -> None:
    """Opens a view, or closes it if it is already showing."""
    if context.nav.main.view.name == view.name and not context.nav.in_sidebar:
        context.nav.back()
        context.display.rebuild()
    else:
        context.open(view)


def details(context: ActionContext, target: str, *, in_place: bool = False) -> None:
    """Opens a task's details, and reads its history in the background.

    With `in_place`, they replace the page that is open.
    """
    from oa_tui.ui.views.details import details

    def done(entries: list[LedgerEntry]) -> None:
        open_tasks = {task_id(page.view.subject) for page in context.nav.pages}
        known = context.nav.histories | {target: entries}
        context.nav.histories = {key: known[key] for key in known if key in open_tasks}
        context.display.rebuild()

    if in_place:
        context.nav.back()
    context.open(details(target, _position(context.nav.page, target)))
    context.fetch(
        lambda: list(islice(ledger.of_task(context.store.project.ledger, target), _HISTORY)), done
    )


def _position(page: Page, target: str) -> str:
    """Returns where the selected task is among those of its lane, such as `3 of 12`."""
    if task_id(page.current) != target:
        return ""
    are_tasks = [task_id(key) is not None for key in page.viewport.lane.keys]
    return f"{sum(are_tasks[: page.viewport.cursor + 1]):,} of {sum(are_tasks):,}"


def turn(context: ActionContext, by: int) -> None:
    """Shows the details of the next or previous task in the list that they were opened from."""
    nav = context.nav
    # That page keeps the rows that it had, so a task that is closed here keeps its neighbours.
    below = nav.pages[-2]
    keys = below.viewport.lane.keys
    for index in range(below.viewport.cursor + by, len(keys) if by > 0 else -1, by):
        target = task_id(keys[index]) if index < len(keys) else None
        if target and target in nav.scene.board.tasks and target != nav.subject:
            below.pick(below.active, index)
            below.reveal()
            details(context, target, in_place=True)
            return
    context.say(f"This is the {'last' if by > 0 else 'first'} task of the list.", "muted")


def toggle_preview(context: ActionContext) -> None:
    nav, width = context.nav, context.app.size.width
    nav.preferences.toggle_preview(width)
    context.display.rebuild()
    context.moved()
    if nav.preferences.previews_at(width) and nav.preview is None:
        context.say("There is no room for the preview.", "muted")


def show(context: ActionContext, name: MainViewName) -> None:
    """Changes the main view, and keeps the same task selected."""
    task = context.nav.task
    context.nav.show(name)
    if task:
        context.select(task.id)
    else:
        context.display.rebuild()
    context.say(f"{name.title()} view", "muted")


def next_view(context: ActionContext) -> None:
    index = MAIN_VIEWS.index(context.nav.preferences.view)
    show(context, MAIN_VIEWS[(index + 1) % len(MAIN_VIEWS)])


def why(context: ActionContext) -> None:
    from oa_tui.ui.views.graph import graph_view

    if task := context.nav.task:
        context.open(graph_view(task.id))


def needs(context: ActionContext) -> None:
    from oa_tui.ui.views.needs import Keys, needs_view

    actions = context.keymap.actions
    offered = ("need.remedy", "need.dismiss", "accept_file", "answer", "dispatch")
    keys = Keys(*(actions[name].key for name in offered))
    toggle(context, needs_view(Keys() if context.keymap.read_only else keys))


def activity(context: ActionContext) -> None:
    from oa_tui.ui.views.activity import ACTIVITY

    toggle(context, ACTIVITY)


def pulse(context: ActionContext) -> None:
    from oa_tui.ui.views.pulse import PULSE

    toggle(context, PULSE)


def show_help(context: ActionContext) -> None:
    from oa_tui.ui.actions.reference import sections
    from oa_tui.ui.views.help import help_view

    toggle(context, help_view(sections(context.keymap.offered())))


def fold_branch(context: ActionContext, fold: bool) -> None:
    """Folds or unfolds a branch of the tree. Folding what is not open selects its parent."""
    from oa_tui.ui.views import tree

    if task := context.nav.task:
        folded = tree.is_folded(context.nav.scene, task)
        if folded is not None and folded != fold:
            context.nav.folds[f"tree:{task.id}"] = fold
            context.select(task.id)
        elif fold and (parent := tree.parent_of(context.nav.scene, task.id)):
            context.select(parent)
