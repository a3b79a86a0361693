"""Sets a task's type, assignee or labels from a picker."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.store.commands import tasks
from oa_tui.core.tasks.task import TYPES
from oa_tui.ui.kit.dialogs.picker import Choice, Picker, matching
from oa_tui.ui.pages.board.completion import known_labels, known_names
from oa_tui.ui.pages.board.tasks import change_these
from oa_tui.ui.shell.context import ActionContext


def _setting(
    context: ActionContext, field: str, value: str | None, message: str
) -> Callable[[], None]:
    """Returns a function that sets a field on the tasks that are selected now, not later."""
    return partial(
        change_these,
        context,
        context.nav.targets,
        partial(tasks.update, fields={field: value}),
        message,
    )


def retype(context: ActionContext) -> None:
    choices = [Choice(kind, _setting(context, "type", kind, f"Type {kind}")) for kind in TYPES]
    context.show(Picker("Type", partial(matching, choices)))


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
