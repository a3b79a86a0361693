"""Adds a subtask to the selected task."""

from functools import partial

from oa_tui.core.base.text import shorten
from oa_tui.core.store.commands import quickentry
from oa_tui.core.tasks import quick
from oa_tui.core.tasks.task import Task
from oa_tui.ui.actions.completion import marker_completer
from oa_tui.ui.context import ActionContext
from oa_tui.ui.dialogs.form import Field, Form


def new(context: ActionContext) -> None:
    """Opens the form. The selection stays on the parent, so that the next subtask is a sibling."""
    if (parent := context.nav.task) is None:
        return
    priority = min(max(parent.priority, 0), 4)  # Another tool may have written any number.

    def save(form: Form, edited: dict[str, str]) -> None:
        def done(task: Task) -> None:
            form.close()
            context.select_neighbour()
            context.say(f"Created {task.id}: {task.title}")

        fields = {"priority": priority} | edited | quick.parse(edited.get("title", ""))
        create = partial(quickentry.create, fields=fields | {"parentId": parent.id})
        context.write(create, done, form.fail)

    hint = "may end in p1 #tag @who bug"
    fields = [
        Field("title", "Title", placeholder=hint, complete=marker_completer(context)),
        Field("priority", "Priority", str(priority), placeholder="0 to 4"),
        Field("description", "Description", lines=8),
    ]
    context.show(Form(f"New subtask of {shorten(parent.title)}", fields, save))
