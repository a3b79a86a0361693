"""Changes the selected session's TODO list."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.base.errors import OaError
from oa_tui.core.sessions.model import Session
from oa_tui.core.store.commands import sessions, todos
from oa_tui.core.store.draft import Draft
from oa_tui.ui.kit.dialogs.form import Field, Form
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.kit.dialogs.question import QuestionDialog
from oa_tui.ui.kit.state.rows import Ref
from oa_tui.ui.shell.context import ActionContext

Edit = Callable[[Draft, str, str], Session]

_NEXT_PRIORITY = {"medium": "high", "high": "low"}


def change(context: ActionContext, edit: Edit, message: str) -> None:
    if ref := context.nav.ref("todo"):
        _change(context, ref, edit, message)


def _change(context: ActionContext, ref: Ref, edit: Edit, message: str) -> None:
    def done(session: Session) -> None:
        context.moved()
        todo = session.todo(ref.item)
        context.say(f"{message}: {todo.content}" if todo else message)

    def failed(error: OaError) -> None:
        offers: list[Offer] = []
        if running := error.details.get("in_progress"):
            switch = partial(_change, context, ref, todos.switch, "Switched to")
            go = partial(context.go_to, Ref("todo", ref.id, running[0]))
            offers = [
                Offer("s", "switch to this one", switch),
                Offer("g", "go to the one in progress", go),
            ]
        elif error.check == "todo_transition":
            put_back = partial(_change, context, ref, _moving("pending"), "Put back")
            offers = [Offer("-", "put it back", put_back)]
        context.refuse(error, *offers)

    context.write(lambda draft: edit(draft, ref.id, ref.item), done, failed)


def _moving(status: str) -> Edit:
    return partial(todos.move, status=status)


def move(context: ActionContext, status: str, message: str) -> None:
    change(context, _moving(status), message)


def complete(context: ActionContext) -> None:
    change(context, todos.start_and_complete, "Completed")


def shift(context: ActionContext, by: int) -> None:
    change(context, partial(todos.shift, by=by), "Moved")


def cycle_priority(context: ActionContext) -> None:
    if todo := context.nav.todo:
        priority = _NEXT_PRIORITY.get(todo.priority, "medium")
        change(context, partial(todos.edit, fields={"priority": priority}), f"Priority {priority}")


def new(context: ActionContext) -> None:
    if (session := context.nav.agent) is None:
        return

    def done(saved: Session) -> None:
        context.go_to(Ref("todo", saved.session_id, saved.todos[-1].id))

    def save(form: Form, edited: dict[str, str]) -> None:
        text = edited.get("content", "")
        context.write(lambda draft: todos.add(draft, session.session_id, text), done, form=form)

    context.show(Form(f"New TODO for {session.name}", [Field("content")], save))


def edit(context: ActionContext) -> None:
    session, todo = context.nav.session, context.nav.todo
    if session is None or todo is None:
        return

    def save(form: Form, edited: dict[str, str]) -> None:
        seen = None if form.may_overwrite else todo
        context.write(
            lambda draft: todos.edit(draft, session.session_id, todo.id, edited, seen), form=form
        )

    context.show(Form("Edit TODO", [Field("content", value=todo.content)], save))


def toggle_guard(context: ActionContext) -> None:
    if session := context.nav.agent:
        paused = not (session.guard and session.guard.paused)
        command = partial(sessions.pause_guard, session_id=session.session_id, paused=paused)
        context.write(
            command, lambda _: context.say(f"Stop guard {'paused' if paused else 'resumed'}")
        )


def remove_session(context: ActionContext) -> None:
    """Removes the selected session. It asks first, as undo cannot bring a session back."""
    if (session := context.nav.session) is None:
        return

    def remove() -> None:
        job = partial(sessions.remove, context.store, session.session_id)
        context.background(job, lambda _: context.say("Removed the session"))

    name = context.nav.scene.snapshot.name_of(session) or session.name
    texts = [
        (name, "strong"),
        ("Its list and all that was seen of it go. A task keeps its steps.", ""),
    ]
    context.show(QuestionDialog("Remove this session?", texts, [Offer("X", "remove it", remove)]))
