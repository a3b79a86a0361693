"""Takes tasks off the board, by deleting or archiving them. Undo brings them back."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import count
from oa_tui.core.store.commands import removal
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.task import Task
from oa_tui.ui.context import ActionContext
from oa_tui.ui.dialogs.offer import Offer
from oa_tui.ui.dialogs.question import Question

_OLD_DAYS = 30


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
    context.show(Question("Delete?", texts, [offer], "refusal"))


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
