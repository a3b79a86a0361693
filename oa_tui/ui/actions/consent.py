"""Asks before a key runs a repository's commands."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.dispatch import scripts
from oa_tui.core.errors import OaError
from oa_tui.ui.context import ActionContext
from oa_tui.ui.dialogs.request import Reply, RequestDialog, Shown

_PAUSE = 0.25


def then(context: ActionContext, purpose: scripts.Purpose, go_on: Callable[[], object]) -> None:
    """Calls `go_on` once the user has agreed, now or earlier, to the commands for this purpose."""
    store = context.store

    def refused(error: OaError) -> None:
        if error.check == "consent":
            grant = partial(scripts.consent, store.project, error)
            ask(context, error.details["commands"], "with no sandbox", grant, go_on)
        else:
            context.refuse(error)

    def check() -> None:
        scripts.require_consent(store.project, store.reader.config(), purpose)

    context.background(check, lambda _: go_on(), refused)


def ask(
    context: ActionContext,
    commands: str,
    how: str,
    grant: Callable[[], object],
    go_on: Callable[[], object],
) -> None:
    """Shows commands as an agent's request is shown: whole, and safe from a key typed ahead."""

    def agree(dialog: RequestDialog) -> None:
        dialog.close()
        context.background(grant, lambda _: go_on())

    lead = f"The repository wants to run, {how}:"
    shown = Shown("Run these commands?", lead, commands, is_command=True)
    reply = Reply("y", "run them, now and until they change", agree, needs_reading=True)
    context.show(RequestDialog(shown, [reply], lambda: True, _PAUSE))
