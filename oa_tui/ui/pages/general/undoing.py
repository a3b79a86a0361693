"""Undoes and redoes changes."""

from functools import partial

from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import undo
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.shell.context import ActionContext


def step(context: ActionContext, *, back: bool, skip: bool = False) -> None:
    """Undoes the latest change, or without `back` redoes one. `skip` passes over it instead."""
    word, before = "undo" if back else "redo", context.nav.scene.board.tasks

    def done(reversal: undo.Reversal | None) -> None:
        if reversal is None:
            context.say(f"Nothing to {word}.", "muted")
            return
        tasks = context.nav.scene.board.tasks
        # A task that came back matters more than those that only regained their link to it.
        subject = next((key for key in tasks if key not in before), reversal.task)
        if reversal.task and subject and subject in tasks and context.nav.on_top:
            context.select(subject)
        else:
            context.select_neighbour()
        if skip:
            context.say(f"Skipped: {reversal.what}")
        elif back:
            context.say(f"Undid: {reversal.what}")
        else:
            context.say(f"Redid: {reversal.what}")

    def failed(error: OaError) -> None:
        skip_it = partial(step, context, back=back, skip=True)
        context.refuse(error, Offer("s", f"skip this {word}", skip_it))

    context.write(partial(undo.undo if back else undo.redo, skip=skip), done, failed)
