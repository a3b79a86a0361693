"""Arranging the list, and saved filters."""

from functools import partial

from oa_tui.ui.context import ActionContext
from oa_tui.ui.dialogs.picker import Choice, Picker, matching
from oa_tui.ui.views.listing import GROUPS, SORTS


def _arrange(context: ActionContext, name: str, value: str) -> None:
    setattr(context.nav.preferences, name, value)
    context.nav.show("list")
    context.display.rebuild()
    context.nav.main.home()
    context.moved()


def _choose(context: ActionContext, title: str, name: str, options: list[str]) -> None:
    current = getattr(context.nav.preferences, name)
    choices = [
        Choice(
            option,
            partial(_arrange, context, name, option),
            lead=(("✓ " if option == current else "  ", "good"),),
        )
        for option in options
    ]
    context.show(Picker(title, partial(matching, choices)))


def sort(context: ActionContext) -> None:
    _choose(context, "Sort the list by", "sort", list(SORTS))


def group(context: ActionContext) -> None:
    _choose(context, "Group the list by", "group", list(GROUPS))
