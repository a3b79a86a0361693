"""Asks before a key runs a project's commands, or lets its settings grant anything."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.base.errors import OaError
from oa_tui.core.project.agreements import Proposed
from oa_tui.core.work import powers, trust
from oa_tui.ui.kit.dialogs.request import Reply, RequestDialog, Shown
from oa_tui.ui.shell.context import ActionContext

_PAUSE = 0.25


def then(context: ActionContext, purpose: trust.Purpose, go_on: Callable[[], object]) -> None:
    """Gets the person's consent to what a purpose needs, unless it is settled, then goes on."""
    after(context, partial(trust.require, context.store, purpose), go_on)


def after(context: ActionContext, check: Callable[[], object], go_on: Callable[[], object]) -> None:
    """Calls `go_on` once `check` passes. If that needs consent, asks for it first."""

    def refused(error: OaError) -> None:
        if changes := trust.asked_in(error):
            _ask(context, changes, partial(after, context, check, go_on))
        else:
            context.refuse(error)

    context.background(check, lambda _: go_on(), refused)


def show_all(context: ActionContext) -> None:
    """Asks about every change that waits, else about those refused, else shows what is agreed."""
    store = context.store

    def look() -> tuple[list[Proposed], str]:
        changes = trust.waiting(store) or trust.refused(store)
        return changes, powers.describe_agreed(trust.agreed(store.project))

    def show(found: tuple[list[Proposed], str]) -> None:
        changes, agreed = found
        if changes:
            _ask(context, changes, partial(context.say, "Noted, for this clone"))
        elif agreed:
            shown = Shown("Trust", "Nothing waits. You have agreed to:", agreed)
            context.show(RequestDialog(shown, [], lambda: True, _PAUSE))
        else:
            context.say("Nothing is agreed here, and nothing waits.", "muted")

    context.background(look, show)


def _ask(context: ActionContext, changes: list[Proposed], go_on: Callable[[], object]) -> None:
    """Asks whether to agree to changed settings. They show whole, and no key typed ahead counts."""

    def agree(dialog: RequestDialog) -> None:
        dialog.close()
        context.background(partial(trust.agree, context.store, changes), lambda _: go_on())

    def refuse(dialog: RequestDialog) -> None:
        """Does not go on, because the settings that then stay in force may name no tests."""
        dialog.close()
        said = partial(context.say, "Refused. What it was still counts.")
        context.background(partial(trust.refuse, context.store, changes), lambda _: said())

    replies = [Reply("y", "agree, until it changes", agree, needs_reading=True)]
    if all(map(trust.can_refuse, changes)):
        replies.append(Reply("r", "refuse, and keep what it was", refuse, needs_reading=True))
    shown = Shown("Agree?", "The project asks, in your name:", powers.describe(changes))
    context.show(RequestDialog(shown, replies, lambda: True, _PAUSE))
