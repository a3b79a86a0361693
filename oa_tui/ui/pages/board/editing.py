"""Creates, edits and comments on tasks, in forms or in the user's editor."""

from functools import partial

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import shorten, split_list
from oa_tui.core.store.commands import tasks
from oa_tui.core.tasks import quick
from oa_tui.core.tasks.queries.resolve import resolve
from oa_tui.core.tasks.task import TYPES, Task
from oa_tui.ui.kit import editor
from oa_tui.ui.kit.dialogs.form import Field, Form
from oa_tui.ui.pages.board.completion import completer, known_labels, known_names, marker_completer
from oa_tui.ui.shell.context import ActionContext


def _fields(context: ActionContext, task: Task | None) -> list[Field]:
    labels, names = completer(known_labels(context.nav.scene)), completer(known_names(context))
    task = task or Task.model_construct(id="", title="")
    return [
        Field("title", "Title", task.title),
        Field("priority", "Priority", str(task.priority), placeholder="0 to 4"),
        Field("type", "Type", task.type, placeholder=" ".join(TYPES), complete=completer(TYPES)),
        Field("assignee", "Assignee", task.assignee or "", complete=names),
        Field("labels", "Labels", ", ".join(task.labels), placeholder="a, b", complete=labels),
        Field("description", "Description", task.description, lines=8),
        Field("notes", "Notes", task.notes or "", lines=3),
    ]


def _describe_markers(context: ActionContext, values: dict[str, str]) -> str:
    """Returns a line that says which fields the markers in the title will set."""
    fields = quick.parse(values["title"])
    markers = []
    if "priority" in fields:
        markers.append(f"P{fields['priority']}")
    if "type" in fields:
        markers.append(fields["type"])
    markers += [f"#{label}" for label in fields.get("labels", ())]
    if "assignee" in fields:
        markers.append(f"@{fields['assignee']}")
    markers += [f"after {_title_of(context, name)}" for name in fields.get("after", ())]
    message = " ".join(markers)
    return f"→ {message}" if message else "may end in p1 #tag @who bug"


def _title_of(context: ActionContext, name: str) -> str:
    """Returns the title of the task that part of an id names, or else that part with a `?`."""
    board = context.nav.scene.board
    try:
        task = board.task(resolve(board, name, lambda _: False, to_change=True))
    except OaError:
        return f"{name}?"
    return f'"{shorten(task.title, 30)}"'


def new(context: ActionContext) -> None:
    def done(task: Task) -> None:
        context.go_to(task.id)
        context.say(f"Created {task.id}")

    def save(form: Form, edited: dict[str, str]) -> None:
        fields = edited | quick.parse(edited.get("title", ""))
        if isinstance(fields.get("labels"), list):
            fields["labels"] = [*fields["labels"], *split_list(edited.get("labels", ""))]
        context.write(partial(tasks.create_from_quick_entry, fields=fields), done, form=form)

    def take_a_list(text: str) -> bool:
        """Makes a task of each line that is pasted into a blank form."""
        from oa_tui.ui.pages.board import importing

        form = context.app.screen  # Textual never frees a form that its own field refers to.
        if not isinstance(form, Form) or form.edited() or len(text.strip().splitlines()) < 2:
            return False
        form.close()
        importing.paste(context, text)
        return True

    title, *rest = _fields(context, None)
    fields = [title._replace(complete=marker_completer(context), take_paste=take_a_list), *rest]
    context.show(Form("New task", fields, save, partial(_describe_markers, context)))


def edit(context: ActionContext) -> None:
    if (task := context.nav.task) is None:
        return

    def save(form: Form, edited: dict[str, str]) -> None:
        def done(_: Task) -> None:
            context.moved()
            context.say(f"Saved {', '.join(edited)}" if edited else "Nothing changed.")

        seen = None if form.may_overwrite else task
        context.write(lambda draft: tasks.update(draft, task.id, edited, seen), done, form=form)

    context.show(Form(f"Edit {task.id}", _fields(context, task), save))


def comment(context: ActionContext) -> None:
    if (task := context.nav.task) is None:
        return

    def save(form: Form, edited: dict[str, str]) -> None:
        command = partial(tasks.comment, task_id=task.id, text=edited.get("text", ""))
        context.write(command, lambda _: context.say("Comment added"), form=form)

    context.show(Form(f"Comment on {task.id}", [Field("text", placeholder="Your comment")], save))


def new_subtask(context: ActionContext) -> None:
    """Opens a form for a subtask. The parent stays selected, so the next one is a sibling."""
    if (parent := context.nav.task) is None:
        return
    priority = min(max(parent.priority, 0), 4)  # Another tool may have written any number.

    def done(task: Task) -> None:
        context.select_neighbour()
        context.say(f"Created {task.id}: {task.title}")

    def save(form: Form, edited: dict[str, str]) -> None:
        fields = {"priority": priority} | edited | quick.parse(edited.get("title", ""))
        create = partial(tasks.create_from_quick_entry, fields=fields | {"parentId": parent.id})
        context.write(create, done, form=form)

    hint = "may end in p1 #tag @who bug"
    fields = [
        Field("title", "Title", placeholder=hint, complete=marker_completer(context)),
        Field("priority", "Priority", str(priority), placeholder="0 to 4"),
        Field("description", "Description", lines=8),
    ]
    context.show(Form(f"New subtask of {shorten(parent.title)}", fields, save))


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
        context.write(command, form=form)

    def failed(error: OaError) -> None:
        """Opens the text in a form, so that it can be saved again or copied."""
        field = Field("description", "Description", text, 12)
        context.show(Form(f"Edit {task.id}", [field], save_anyway, error=error))

    message = "Nothing changed." if text == task.description else "Saved the description"
    fields = {} if text == task.description else {"description": text}
    command = partial(tasks.update, task_id=task.id, fields=fields, seen=task)
    context.write(command, lambda _: context.say(message), failed)
