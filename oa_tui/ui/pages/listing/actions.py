"""Chooses how the list view is sorted and grouped."""

from collections.abc import Callable, Iterable
from functools import partial

from oa_tui.ui.kit.dialogs.picker import Choice, Picker
from oa_tui.ui.pages.listing.view import GROUPS, SORTS
from oa_tui.ui.shell.context import ActionContext


def _choose(
    context: ActionContext,
    title: str,
    options: Iterable[str],
    current: str,
    store: Callable[[str], None],
) -> None:
    """Offers the options in a picker. Choosing one stores it and shows the list from its top."""

    def choose(option: str) -> None:
        store(option)
        context.nav.show("list")
        context.display.rebuild()
        context.nav.main.home()
        context.moved()

    choices = []
    for option in options:
        tick = "✓ " if option == current else "  "
        choices.append(Choice(option, partial(choose, option), lead=((tick, "good"),)))
    context.show(Picker(title, choices))


def sort(context: ActionContext) -> None:
    preferences = context.nav.preferences

    def store(option: str) -> None:
        preferences.sort = option

    _choose(context, "Sort the list by", SORTS, preferences.sort, store)


def group(context: ActionContext) -> None:
    preferences = context.nav.preferences

    def store(option: str) -> None:
        preferences.group = option

    _choose(context, "Group the list by", GROUPS, preferences.group, store)
