"""Asks for a reason or a time, and sets tasks aside."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.base import clock
from oa_tui.core.base.text import count, shorten
from oa_tui.core.store.commands import shelving
from oa_tui.core.tasks.task import Task
from oa_tui.ui.actions.tasks import change_these
from oa_tui.ui.context import ActionContext
from oa_tui.ui.dialogs.form import Field, Form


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
