"""Asks for a reason, and marks tasks blocked or closes them as not to be done."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.commands import shelving
from oa_tui.core.models.task import Task
from oa_tui.core.text import count, shorten
from oa_tui.ui.actions.tasks import change_these
from oa_tui.ui.context import ActionContext
from oa_tui.ui.dialogs.form import Field, Form


def block(context: ActionContext) -> None:
    targets = _unfinished(context)
    reason = (targets[0].blocked_reason or "") if len(targets) == 1 else ""
    field = Field("reason", value=reason, placeholder="What does it wait for? (optional)")
    _ask(context, targets, shelving.block, field, "Blocked")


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

    what = count(len(targets), "task") if len(targets) > 1 else shorten(targets[0].title)
    context.show(Form(f"{message}: {what}", [field], save))
