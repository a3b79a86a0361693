"""Undoes and redoes changes."""

from functools import partial

from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import undo
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.shell.context import ActionContext


def _step(context: ActionContext, *, back: bool, skip: bool = False) -> None:
    word, before = "undo" if back else "redo", context.nav.scene.board.tasks

    def done(step: undo.Reversal | None) -> None:
        if step is None:
            context.say(f"Nothing to {word}.", "muted")
            return
        tasks = context.nav.scene.board.tasks
        # A task that came back matters more than those that only regained their link to it.
        subject = next((key for key in tasks if key not in before), step.task)
        if step.task and subject and subject in tasks and context.nav.on_top:
            context.select(subject)
        else:
            context.select_neighbour()
        if skip:
            context.say(f"Skipped: {step.what}")
        elif back:
            context.say(f"Undid: {step.what}")
        else:
            context.say(f"Redid: {step.what}")

    def failed(error: OaError) -> None:
        context.refuse(
            error, Offer("s", f"skip this {word}", partial(_step, context, back=back, skip=True))
        )

    context.write(partial(undo.undo if back else undo.redo, skip=skip), done, failed)


def undo_last(context: ActionContext) -> None:
    _step(context, back=True)


def redo_last(context: ActionContext) -> None:
    _step(context, back=False)
