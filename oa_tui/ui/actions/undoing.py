"""Undo and redo."""

from functools import partial

from oa_tui.core.commands import undo
from oa_tui.core.errors import OaError
from oa_tui.ui.context import Desk


def _step(desk: Desk, *, back: bool, skip: bool = False) -> None:
    word = "undo" if back else "redo"

    def done(step: undo.Step | None) -> None:
        if step is None:
            return desk.say(f"Nothing to {word}.", "muted")
        if step.task and step.task in desk.nav.scene.board.tasks and desk.nav.on_top:
            desk.select(step.task)
        return desk.say(f"{'Skipped' if skip else 'Undid' if back else 'Redid'}: {step.what}")

    def failed(error: OaError) -> None:
        desk.refuse(error, ("s", f"skip this {word}", partial(_step, desk, back=back, skip=True)))

    desk.write(partial(undo.undo if back else undo.redo, skip=skip), done, failed)


def take_back(desk: Desk) -> None:
    _step(desk, back=True)


def do_again(desk: Desk) -> None:
    _step(desk, back=False)
