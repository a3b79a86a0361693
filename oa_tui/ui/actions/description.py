"""Edits a task's description in the user's editor."""

from functools import partial

from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import tasks
from oa_tui.ui import editor
from oa_tui.ui.context import ActionContext
from oa_tui.ui.dialogs.form import Field, Form


def edit_description(context: ActionContext) -> None:
    if (task := context.nav.task) is None:
        return
    try:
        text = editor.edit_text(context.app, task.description)
    except OaError as error:
        context.refuse(error)
        return

    def save_anyway(form: Form, edited: dict[str, str]) -> None:
        command = partial(tasks.update, task_id=task.id, fields={"description": text} | edited)
        context.write(command, lambda _: form.close(), form.fail)

    def failed(error: OaError) -> None:
        """Opens the text in a form, so that it can be saved again or copied."""
        context.show(
            Form(
                f"Edit {task.id}",
                [Field("description", "Description", text, 12)],
                save_anyway,
                error=error,
            )
        )

    message = "Nothing changed." if text == task.description else "Saved the description"
    fields = {} if text == task.description else {"description": text}
    context.write(
        partial(tasks.update, task_id=task.id, fields=fields, seen=task),
        lambda _: context.say(message),
        failed,
    )
