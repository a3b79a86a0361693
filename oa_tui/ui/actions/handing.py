"""Handing things to the world outside: the clipboard, the editor, and an agent's pane."""

import shlex
from functools import partial

from oa_tui.core import tmux
from oa_tui.core.commands import tasks
from oa_tui.core.errors import OaError
from oa_tui.core.models.task import Task
from oa_tui.core.text import printable
from oa_tui.ui import terminal
from oa_tui.ui.context import Desk
from oa_tui.ui.dialogs.form import Field, Form


def _copy(desk: Desk, text: str, said: str) -> None:
    """By an escape sequence, so it reaches the person's own machine over SSH too."""
    desk.app.copy_to_clipboard(text := printable(text))
    desk.fetch(partial(terminal.copy_in_tmux, text), lambda _: None)
    desk.say(said)


def copy_id(desk: Desk) -> None:
    ids = " ".join(task.id for task in desk.nav.targets)
    _copy(desk, ids, f"Copied {ids}")


def copy_prompt(desk: Desk) -> None:
    if task := desk.nav.task:
        _copy(desk, prompt_for(task), "Copied a prompt for an agent")


def prompt_for(task: Task) -> str:
    name, criteria = shlex.quote(task.id), task.acceptance_criteria
    how = (
        f"Claim it first with `oa update {name} --status in_progress`; `oa package {name}` prints "
        f'its context. Keep a TODO list as you go, and finish with `oa close {name} --reason "…"`.'
    )
    parts = [f"Work on task {task.id}: {task.title}", task.description.strip()]
    return "\n\n".join(filter(None, [*parts, criteria and f"It is done when: {criteria}", how]))


def edit_description(desk: Desk) -> None:
    if (task := desk.nav.task) is None:
        return None
    try:
        text = terminal.edit_text(desk.app, task.description)
    except OaError as error:
        return desk.refuse(error)

    def save_anyway(form: Form, edited: dict[str, str]) -> None:
        command = partial(tasks.update, task_id=task.id, fields={"description": text} | edited)
        desk.write(command, lambda _: form.close(), form.fail)

    def failed(error: OaError) -> None:
        """What was written is kept in a form, to save again or copy from."""
        desk.show(
            Form(
                f"Edit {task.id}",
                [Field("description", "Description", text, 12)],
                save_anyway,
                error=error,
            )
        )

    said = "Nothing changed." if text == task.description else "Saved the description"
    fields = {} if text == task.description else {"description": text}
    return desk.write(
        partial(tasks.update, task_id=task.id, fields=fields, seen=task),
        lambda _: desk.say(said),
        failed,
    )


def go_to_pane(desk: Desk, session_id: str | None = None) -> None:
    session = desk.nav.scene.snapshot.sessions.get(session_id or "") or desk.nav.session
    if session and session.pane:
        desk.fetch(partial(tmux.jump, session.pane), lambda _: None)
    else:
        desk.say("No hook has reported its tmux pane.", "muted")
