"""Sets tasks aside: blocks them, puts them off, closes them undone, archives or deletes them."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import count, shorten
from oa_tui.core.store.commands import removal, shelving
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit.dialogs.form import Field, Form
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.kit.dialogs.question import QuestionDialog
from oa_tui.ui.pages.board.tasks import change_these
from oa_tui.ui.shell.context import ActionContext

_OLD_DAYS = 30


def block(context: ActionContext) -> None:
    targets = _unfinished(context)
    reason = (targets[0].blocked_reason or "") if len(targets) == 1 else ""
    field = Field("reason", value=reason, placeholder="What does it wait for? (optional)")
    _ask(context, targets, shelving.block, field, "Blocked")


def put_off(context: ActionContext) -> None:
    targets = _unfinished(context)
    until = targets[0].put_off_until if len(targets) == 1 else None
    shown = clock.local(until) if until else ""

    def save(form: Form, edited: dict[str, str]) -> None:
        when = edited.get("until", shown)
        edit = partial(shelving.put_off, until=when)
        change_these(context, targets, edit, "Put off" if when else "Back", stay=True, form=form)

    field = Field("until", value=shown, placeholder="tomorrow, mon, 2w, 2027-03-01")
    context.show(Form(f"Put off until: {_name(targets)}", [field], save))


def _name(targets: list[Task]) -> str:
    return count(len(targets), "task") if len(targets) > 1 else shorten(targets[0].title)


def wont_do(context: ActionContext) -> None:
    field = Field("reason", placeholder="Why not? (optional)")
    _ask(context, _unfinished(context), shelving.wont_do, field, "Won't do")


def merged(context: ActionContext) -> None:
    field = Field("reason", placeholder="What was done? (optional)")
    _ask(context, _unfinished(context), shelving.merged_elsewhere, field, "Merged elsewhere")


def _unfinished(context: ActionContext) -> list[Task]:
    return [task for task in context.nav.targets if not task.closed]


def _ask(
    context: ActionContext,
    targets: list[Task],
    command: Callable[..., Task],
    field: Field,
    message: str,
) -> None:
    def save(form: Form, edited: dict[str, str]) -> None:
        edit = partial(command, reason=edited.get("reason"))
        change_these(context, targets, edit, message, stay=True, form=form)

    context.show(Form(f"{message}: {_name(targets)}", [field], save))


def delete(context: ActionContext) -> None:
    """Deletes at once, unless that would take other tasks too or stop someone's work."""
    board, ids = context.nav.scene.board, [task.id for task in context.nav.targets]
    doomed = list(board.subtree(*ids))
    named, actor = set(ids), context.store.actor
    inside = [task.id for task in doomed if task.id not in named]
    held = [t for t in doomed if t.status == "in_progress" and t.holder not in (None, actor.holder)]

    def command(draft: Draft) -> list[Task]:
        # Without `cascade`, so that a child that was added meanwhile does not go unseen.
        return removal.delete(draft, *(task.id for task in doomed))

    run = partial(_remove, context, command, "Deleted")
    if not inside and not held:
        run()
        return
    texts = [(f"{task.held_by} is working on {task.label}.", "") for task in held[:3]]
    if inside:
        texts.append(
            (f"{count(len(inside), 'task')} inside would go too: {board.names(inside)}.", "")
        )
    offer = Offer("d", f"delete {count(len(doomed), 'task')}", run)
    context.show(QuestionDialog("Delete?", texts, [offer], "refusal"))


def archive(context: ActionContext) -> None:
    ids = [task.id for task in context.nav.targets]
    _remove(context, partial(removal.archive_these, task_ids=ids), "Archived")


def archive_old(context: ActionContext) -> None:
    _remove(context, partial(removal.archive, days=_OLD_DAYS), "Archived")


def _remove(context: ActionContext, command: Callable[[Draft], list[Task]], verb: str) -> None:
    def done(gone: list[Task]) -> None:
        if not gone:
            context.say(f"Nothing was closed over {_OLD_DAYS} days ago.", "muted")
            return
        context.select_neighbour()
        what = count(len(gone), "task") if len(gone) > 1 else gone[0].title
        key = context.keymap.actions["undo"].key
        # The way back comes first, as a narrow footer cuts the title.
        context.say(f"{verb} ({key} undoes): {what}" if key else f"{verb}: {what}")

    def failed(error: OaError) -> None:
        if error.check == "has_children":
            error = OaError(error.error, error.reason, "That is new. Look, and delete it again.")
        context.refuse(error)

    context.write(command, done, failed)
