"""Asks before a key runs a repository's commands."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.confinement import trust
from oa_tui.core.dispatch import scripts
from oa_tui.core.errors import OaError
from oa_tui.core.proposals import landing
from oa_tui.core.proposals.model import Proposal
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


def to_test_a_workers(context: ActionContext, work: Proposal, go_on: Callable[[], object]) -> None:
    """Like `then`, for the tests that run in a worker's sandbox before its work is merged."""
    store = context.store

    def ask_if_need_be(wanted: tuple[str, str] | None) -> None:
        if wanted is None:
            go_on()
        else:
            grant = partial(trust.grant, store.project, *wanted)
            ask(context, wanted[1], "to test the merge", grant, go_on)

    context.background(partial(landing.consent_wanted, store, work), ask_if_need_be)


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
