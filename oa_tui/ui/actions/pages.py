"""Opening the other views. Each one's module loads when it is first shown."""

from itertools import islice

from oa_tui.core.storage import ledger
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.ui.context import Desk
from oa_tui.ui.state.navigator import VIEWS
from oa_tui.ui.state.page import View
from oa_tui.ui.state.rows import task_id

_HISTORY = 100


def _toggle(desk: Desk, view: View) -> None:
    """The key that opened a page closes it too."""
    if desk.nav.main.view.name == view.name and not desk.nav.in_sidebar:
        desk.nav.back()
        desk.display.rebuild()
    else:
        desk.open(view)


def details(desk: Desk, target: str) -> None:
    from oa_tui.ui.views.details import details

    def done(entries: list[LedgerEntry]) -> None:
        open_tasks = {task_id(page.view.subject) for page in desk.nav.pages}
        known = desk.nav.histories | {target: entries}
        desk.nav.histories = {key: known[key] for key in known if key in open_tasks}
        desk.display.rebuild()

    desk.open(details(target))
    desk.fetch(
        lambda: list(islice(ledger.of_task(desk.store.project.ledger, target), _HISTORY)), done
    )


def show(desk: Desk, name: str) -> None:
    """Change the main view, staying on the same task."""
    task = desk.nav.task
    desk.nav.show(name)
    desk.select(task.id) if task else desk.display.rebuild()
    desk.say(f"{name.title()} view", "muted")


def next_view(desk: Desk) -> None:
    show(desk, VIEWS[(VIEWS.index(desk.nav.pages[0].view.name) + 1) % len(VIEWS)])


def why(desk: Desk) -> None:
    from oa_tui.ui.views.graph import graph_view

    if task := desk.nav.task:
        desk.open(graph_view(task.id))


def needs(desk: Desk) -> None:
    from oa_tui.ui.views.needs import Keys, needs_view

    actions = desk.keymap.actions
    keys = Keys(actions["need.remedy"].key, actions["accept_file"].key)
    _toggle(desk, needs_view(Keys() if desk.keymap.read_only else keys))


def activity(desk: Desk) -> None:
    from oa_tui.ui.views.activity import ACTIVITY

    _toggle(desk, ACTIVITY)


def pulse(desk: Desk) -> None:
    from oa_tui.ui.views.pulse import PULSE

    _toggle(desk, PULSE)


def show_help(desk: Desk) -> None:
    from oa_tui.ui.views.help import help_view

    _toggle(desk, help_view(desk.keymap.reference()))


def fold_branch(desk: Desk, fold: bool) -> None:
    """In the tree: fold or unfold. Folding a leaf goes up to its parent."""
    from oa_tui.ui.views import tree

    if task := desk.nav.task:
        if tree.is_folded(desk.nav.scene, task) is (not fold):
            desk.nav.folds[f"tree:{task.id}"] = fold
            desk.select(task.id)
        elif fold and (parent := tree.parent_of(desk.nav.scene, task.id)):
            desk.select(parent)
