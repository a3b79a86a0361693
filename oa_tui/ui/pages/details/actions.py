"""Opens a task's details, and turns to the next or previous task."""

from itertools import islice

from oa_tui.core.storage import ledger
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.ui.kit.state.page import Page
from oa_tui.ui.kit.state.rows import task_id
from oa_tui.ui.pages.details.view import details
from oa_tui.ui.shell.context import ActionContext

_HISTORY = 100


def show(context: ActionContext, target: str, *, in_place: bool = False) -> None:
    """Opens a task's details, and reads its history in the background.

    With `in_place`, they replace the page that is open.
    """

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
            show(context, target, in_place=True)
            return
    context.say(f"This is the {'last' if by > 0 else 'first'} task of the list.", "muted")
