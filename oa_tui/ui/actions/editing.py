"""Changes to tasks that need something typed or chosen."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

from oa_tui.core.commands import tasks
from oa_tui.core.errors import OaError
from oa_tui.core.models import quick
from oa_tui.core.models.task import TYPES, Task
from oa_tui.core.text import split_list
from oa_tui.ui.actions.tasks import change_these
from oa_tui.ui.context import Desk
from oa_tui.ui.dialogs.form import Field, Form
from oa_tui.ui.dialogs.picker import Choice, Picker, matching
from oa_tui.ui.state.scene import Scene


def by_use(names: Iterable[str | None]) -> list[str]:
    return [name for name, _ in Counter(names).most_common() if name]


def known_labels(scene: Scene) -> list[str]:
    return by_use(label for task in scene.board.tasks.values() for label in task.labels)


def known_names(desk: Desk) -> list[str]:
    snapshot = desk.nav.scene.snapshot
    names = by_use(task.assignee for task in snapshot.board.tasks.values())
    agents = by_use(session.agent for session in snapshot.sessions.values())
    return list(dict.fromkeys(filter(None, [desk.store.actor.name, *agents, *names])))


def _completing(words: Iterable[str]) -> Callable[[str], str | None]:
    """Completes the last of some comma-separated words."""
    options = [word for word in words if word.isprintable()]

    def complete(text: str) -> str | None:
        last = text.rpartition(",")[2].lstrip()
        if not last or last in options:
            return None
        return next((text + word[len(last) :] for word in options if word.startswith(last)), None)

    return complete


def _fields(desk: Desk, task: Task | None) -> list[Field]:
    labels, names = _completing(known_labels(desk.nav.scene)), _completing(known_names(desk))
    task = task or Task.model_construct(id="", title="")
    return [
        Field("title", "Title", task.title),
        Field("priority", "Priority", str(task.priority), placeholder="0 to 4"),
        Field("type", "Type", task.type, placeholder=" ".join(TYPES), complete=_completing(TYPES)),
        Field("assignee", "Assignee", task.assignee or "", complete=names),
        Field("labels", "Labels", ", ".join(task.labels), placeholder="a, b", complete=labels),
        Field("description", "Description", task.description, lines=8),
        Field("notes", "Notes", task.notes or "", lines=3),
    ]


def _completing_markers(desk: Desk) -> Callable[[str], str | None]:
    """Completes a `#label` or an `@name` at the end of a title."""
    known = [
        *(f"#{x}" for x in known_labels(desk.nav.scene)),
        *(f"@{x}" for x in known_names(desk)),
    ]
    complete = _completing(word for word in known if " " not in word)

    def last_word(text: str) -> str | None:
        head, gap, word = text.rpartition(" ")
        whole = complete(word) if word.startswith(("#", "@")) else None
        return whole and head + gap + whole

    return last_word


def _understood(values: dict[str, str]) -> str:
    fields = quick.parse(values["title"])
    leads = {"priority": "P", "type": "", "labels": "#", "assignee": "@"}
    given = {
        key: fields[key] if key == "labels" else [fields[key]] for key in leads if key in fields
    }
    said = " ".join(f"{leads[key]}{value}" for key, values in given.items() for value in values)
    return f"→ {said}" if said else "may end in p1 #tag @who bug"


def new(desk: Desk, parent: Task | None = None) -> None:
    def save(form: Form, edited: dict[str, str]) -> None:
        def done(task: Task) -> None:
            form.close()
            desk.go_to(task.id)
            desk.say(f"Created {task.id}")

        fields = edited | quick.parse(edited.get("title", ""))
        if isinstance(fields.get("labels"), list):
            fields["labels"] = [*fields["labels"], *split_list(edited.get("labels", ""))]
        desk.write(
            partial(tasks.create, fields=fields | {"parentId": parent and parent.id}),
            done,
            form.fail,
        )

    title, *rest = _fields(desk, None)
    fields = [title._replace(complete=_completing_markers(desk)), *rest]
    desk.show(
        Form(f"New subtask of {parent.id}" if parent else "New task", fields, save, _understood)
    )


def new_subtask(desk: Desk) -> None:
    new(desk, desk.nav.task)


def edit(desk: Desk) -> None:
    if (task := desk.nav.task) is None:
        return
    seen: Task | None = task

    def save(form: Form, edited: dict[str, str]) -> None:
        def done(_: Task) -> None:
            form.close()
            desk.moved()
            desk.say(f"Saved {', '.join(edited)}" if edited else "Nothing changed.")

        def failed(error: OaError) -> None:
            nonlocal seen
            if error.check == "edited_meanwhile":
                seen = None
            form.fail(error)

        desk.write(partial(tasks.update, task_id=task.id, fields=edited, seen=seen), done, failed)

    desk.show(Form(f"Edit {task.id}", _fields(desk, task), save))


def comment(desk: Desk) -> None:
    if (task := desk.nav.task) is None:
        return

    def save(form: Form, edited: dict[str, str]) -> None:
        def done(_: Task) -> None:
            form.close()
            desk.say("Comment added")

        command = partial(tasks.comment, task_id=task.id, text=edited.get("text", ""))
        desk.write(command, done, form.fail)

    desk.show(Form(f"Comment on {task.id}", [Field("text", placeholder="Your comment")], save))


def _setting(desk: Desk, field: str, value: str | None, said: str) -> Callable[[], None]:
    """Bound to the tasks that are selected now, whatever happens while the person chooses."""
    return partial(
        change_these, desk, desk.nav.targets, partial(tasks.update, fields={field: value}), said
    )


def retype(desk: Desk) -> None:
    choices = [Choice(kind, _setting(desk, "type", kind, f"Type {kind}")) for kind in TYPES]
    desk.show(Picker("Type", partial(matching, choices)))


def assign(desk: Desk) -> None:
    targets, names = desk.nav.targets, known_names(desk)

    def to(name: str | None, label: str = "") -> Choice:
        edit = partial(tasks.update, fields={"assignee": name})
        said = f"Assigned to {name}" if name else "Unassigned"
        return Choice(label or name or "", partial(change_these, desk, targets, edit, said))

    def source(text: str) -> list[Choice]:
        found = matching([*map(to, names), to(None, "(no one)")], text)
        name = text.strip().removeprefix("@")
        return found + [to(name, f"{name} (new)")] * bool(name and name not in names)

    desk.show(Picker("Assign to", source, "A name"))


def label(desk: Desk) -> None:
    targets = desk.nav.targets
    shared = [x for x in targets[0].labels if all(x in task.labels for task in targets)]
    labels = list(dict.fromkeys([*shared, *known_labels(desk.nav.scene)]))

    def toggle(name: str) -> Choice:
        edit = partial(tasks.relabel, add=[name], remove=[name] if name in shared else [])
        said = f"{'Removed' if name in shared else 'Added'} #{name}"
        mark = ("✓ " if name in shared else "  ", "good")
        return Choice(name, partial(change_these, desk, targets, edit, said), lead=(mark,))

    def source(text: str) -> list[Choice]:
        name = text.strip().removeprefix("#")
        fresh = toggle(name)._replace(note="new label")
        return matching(map(toggle, labels), name) + [fresh] * bool(name and name not in labels)

    desk.show(Picker("Add or remove a label", source, "A label"))
