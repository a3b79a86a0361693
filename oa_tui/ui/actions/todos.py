"""Changes to the selected session's TODO list."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.commands import sessions, todos
from oa_tui.core.draft import Draft
from oa_tui.core.errors import OaError
from oa_tui.core.sessions.model import Session, Todo
from oa_tui.ui.context import Desk, Offer
from oa_tui.ui.dialogs.form import Field, Form
from oa_tui.ui.state.rows import Ref

Edit = Callable[[Draft, str, str], Session]

_NEXT_PRIORITY = {"medium": "high", "high": "low"}


def change(desk: Desk, edit: Edit, said: str) -> None:
    if ref := desk.nav.ref("todo"):
        _change(desk, ref, edit, said)


def _change(desk: Desk, ref: Ref, edit: Edit, said: str) -> None:
    def done(session: Session) -> None:
        desk.moved()
        todo = session.todo(ref.item)
        desk.say(f"{said}: {todo.content}" if todo else said)

    def failed(error: OaError) -> None:
        offers: list[Offer] = []
        if running := error.details.get("in_progress"):
            switch = partial(_change, desk, ref, todos.switch, "Switched to")
            go = partial(desk.go_to, Ref("todo", ref.id, running[0]))
            offers = [("s", "switch to this one", switch), ("g", "go to the one in progress", go)]
        elif error.check == "todo_transition":
            offers = [
                ("r", "put it back", partial(_change, desk, ref, _moving("pending"), "Put back"))
            ]
        desk.refuse(error, *offers)

    desk.write(lambda draft: edit(draft, ref.id, ref.item), done, failed)


def _moving(status: str) -> Edit:
    return partial(todos.move, status=status)


def move(desk: Desk, status: str, said: str) -> None:
    change(desk, _moving(status), said)


def complete(desk: Desk) -> None:
    change(desk, todos.start_and_complete, "Completed")


def shift(desk: Desk, by: int) -> None:
    change(desk, partial(todos.shift, by=by), "Moved")


def cycle_priority(desk: Desk) -> None:
    if todo := desk.nav.todo:
        priority = _NEXT_PRIORITY.get(todo.priority, "medium")
        change(desk, partial(todos.edit, fields={"priority": priority}), f"Priority {priority}")


def new(desk: Desk) -> None:
    if (session := desk.nav.session) is None:
        return

    def save(form: Form, edited: dict[str, str]) -> None:
        def done(saved: Session) -> None:
            form.close()
            desk.go_to(Ref("todo", saved.session_id, saved.todos[-1].id))

        text = edited.get("content", "")
        desk.write(partial(todos.add, session_id=session.session_id, content=text), done, form.fail)

    desk.show(Form(f"New TODO for {session.name}", [Field("content")], save))


def edit(desk: Desk) -> None:
    session, todo = desk.nav.session, desk.nav.todo
    if session is None or todo is None:
        return
    seen: Todo | None = todo

    def save(form: Form, edited: dict[str, str]) -> None:
        def failed(error: OaError) -> None:
            nonlocal seen
            if error.check == "edited_meanwhile":
                seen = None
            form.fail(error)

        desk.write(
            lambda draft: todos.edit(draft, session.session_id, todo.id, edited, seen),
            lambda _: form.close(),
            failed,
        )

    desk.show(Form("Edit TODO", [Field("content", value=todo.content)], save))


def toggle_guard(desk: Desk) -> None:
    if session := desk.nav.session:
        paused = not (session.guard and session.guard.paused)
        command = partial(sessions.pause_guard, session_id=session.session_id, paused=paused)
        desk.write(command, lambda _: desk.say(f"Stop guard {'paused' if paused else 'resumed'}"))
