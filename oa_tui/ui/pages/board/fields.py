"""Sets a task's type, assignee, labels, dependencies or parent from a picker."""

from collections.abc import Callable, Iterable
from functools import partial

from oa_tui.core.store.commands import tasks
from oa_tui.core.tasks.queries import filtertext
from oa_tui.core.tasks.task import TYPES
from oa_tui.ui.kit.dialogs.picker import Choice, Picker, matching
from oa_tui.ui.kit.draw import cards
from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.pages.board.completion import known_labels, known_names
from oa_tui.ui.pages.board.tasks import change_these
from oa_tui.ui.shell.context import ActionContext


def retype(context: ActionContext) -> None:
    targets = context.nav.targets

    def to(kind: str) -> Choice:
        edit = partial(tasks.update, fields={"type": kind})
        return Choice(kind, partial(change_these, context, targets, edit, f"Type {kind}"))

    context.show(Picker("Type", [to(kind) for kind in TYPES]))


def assign(context: ActionContext) -> None:
    targets, names = context.nav.targets, known_names(context)

    def to(name: str | None, label: str = "") -> Choice:
        edit = partial(tasks.update, fields={"assignee": name})
        message = f"Assigned to {name}" if name else "Unassigned"
        return Choice(label or name or "", partial(change_these, context, targets, edit, message))

    def source(text: str) -> list[Choice]:
        found = matching([*map(to, names), to(None, "(no one)")], text)
        name = text.strip().removeprefix("@")
        if name and name not in names:
            found.append(to(name, f"{name} (new)"))
        return found

    context.show(Picker("Assign to", source, "A name"))


def label(context: ActionContext) -> None:
    targets = context.nav.targets
    shared = [x for x in targets[0].labels if all(x in task.labels for task in targets)]
    labels = list(dict.fromkeys([*shared, *known_labels(context.nav.scene)]))

    def toggle(name: str) -> Choice:
        edit = partial(tasks.relabel, add=[name], remove=[name] if name in shared else [])
        message = f"{'Removed' if name in shared else 'Added'} #{name}"
        mark = ("✓ " if name in shared else "  ", "good")
        return Choice(name, partial(change_these, context, targets, edit, message), lead=(mark,))

    def source(text: str) -> list[Choice]:
        name = text.strip().removeprefix("#")
        found = matching(map(toggle, labels), name)
        if name and name not in labels:
            found.append(toggle(name)._replace(note="new label"))
        return found

    context.show(Picker("Add or remove a label", source, "A label"))


def task_choices(
    scene: Scene, text: str, choose: Callable[[str], object], without: Iterable[str] = ()
) -> list[Choice]:
    """Returns the first tasks that match the filter text, unfinished ones before the rest."""
    board, columns, skipped = scene.board, scene.columns, set(without)
    ids = (key for key in columns.as_one_list() if key not in skipped)
    query = filtertext.parse(text, board, scene.stale, names_only=True)
    found = [board.tasks[key] for key in query.select(ids, limit=50)]
    exact = board.tasks.get(text.strip())
    if exact and exact.id not in skipped:
        found = [exact, *(task for task in found if task is not exact)]
    return [Choice(t.title, partial(choose, t.id), t.id, (cards.state(scene, t),)) for t in found]


def depend(context: ActionContext) -> None:
    targets, scene = context.nav.targets, context.nav.scene

    def choose(on: str) -> None:
        change_these(context, targets, partial(tasks.add_dependency, on=on), f"Waits on {on}")

    source = partial(task_choices, scene, choose=choose, without=[task.id for task in targets])
    context.show(Picker("Wait on which task?", source, "An id or title"))


def undepend(context: ActionContext) -> None:
    if (task := context.nav.task) is None:
        return
    known, choices = context.nav.scene.board.tasks, []
    for dep in task.deps:
        title = known[dep.id].title if dep.id in known else dep.id
        edit = partial(tasks.remove_dependency, on=dep.id)
        unlink = partial(change_these, context, [task], edit, "Unlinked")
        choices.append(Choice(title, unlink, f"{dep.type} {dep.id}"))
    context.show(Picker("Remove which dependency?", choices))


def move(context: ActionContext) -> None:
    targets, scene = context.nav.targets, context.nav.scene

    def choose(parent: str | None) -> None:
        edit = partial(tasks.update, fields={"parentId": parent})
        change_these(
            context, targets, edit, f"Moved into {parent}" if parent else "Moved to the top"
        )

    def source(text: str) -> list[Choice]:
        top = []
        if any(task.id in scene.board.containers for task in targets):
            top = matching([Choice("(no parent)", partial(choose, None))], text)
        return top + task_choices(scene, text, choose, [task.id for task in targets])

    context.show(Picker("Move under which task?", source, "An id or title"))
