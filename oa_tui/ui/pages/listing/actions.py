"""Chooses how the list view is sorted and grouped."""

from functools import partial
from typing import Literal

from oa_tui.ui.kit.dialogs.picker import Choice, Picker
from oa_tui.ui.pages.listing.view import GROUPS, SORTS
from oa_tui.ui.shell.context import ActionContext


def choose(context: ActionContext, preference: Literal["sort", "group"]) -> None:
    """Offers the sorts or the groups. Choosing one stores it and shows the list from its top."""
    preferences = context.nav.preferences

    def use(option: str) -> None:
        setattr(preferences, preference, option)
        context.nav.show("list")
        context.display.rebuild()
        context.nav.main.home()
        context.moved()

    choices = []
    for option in SORTS if preference == "sort" else GROUPS:
        tick = "✓ " if option == getattr(preferences, preference) else "  "
        choices.append(Choice(option, partial(use, option), lead=((tick, "good"),)))
    context.show(Picker(f"{preference.title()} the list by", choices))
