"""Arranging the list, and saved filters."""

from functools import partial

from oa_tui.ui.context import Desk
from oa_tui.ui.dialogs.form import Field, Form
from oa_tui.ui.dialogs.picker import Choice, Picker, matching
from oa_tui.ui.views.listing import GROUPS, SORTS


def _arrange(desk: Desk, name: str, value: str) -> None:
    setattr(desk.nav.memory, name, value)
    desk.nav.show("list")
    desk.display.rebuild()
    desk.nav.main.home()
    desk.moved()


def _choose(desk: Desk, title: str, name: str, options: list[str]) -> None:
    current = getattr(desk.nav.memory, name)
    choices = [
        Choice(
            option,
            partial(_arrange, desk, name, option),
            lead=(("✓ " if option == current else "  ", "good"),),
        )
        for option in options
    ]
    desk.show(Picker(title, partial(matching, choices)))


def sort(desk: Desk) -> None:
    _choose(desk, "Sort the list by", "sort", list(SORTS))


def group(desk: Desk) -> None:
    _choose(desk, "Group the list by", "group", list(GROUPS))


def saved_filters(desk: Desk) -> None:
    memory = desk.nav.memory

    def use(text: str) -> None:
        del desk.nav.pages[1:]
        desk.nav.in_sidebar = False
        desk.filtering.set(text)

    def forget(name: str) -> None:
        del memory.saved_filters[name]
        desk.say(f"Forgot {name}")

    def save(form: Form, edited: dict[str, str]) -> None:
        memory.saved_filters[name := edited.get("name", "").strip() or memory.filter] = (
            memory.filter
        )
        form.close()
        desk.say(f"Saved as {name}")

    saved = memory.saved_filters.items()
    choices = [Choice(name, partial(use, text), text) for name, text in saved]
    if memory.filter.strip() and memory.filter not in memory.saved_filters.values():
        ask = partial(
            desk.show, Form("Name this filter", [Field("name", placeholder=memory.filter)], save)
        )
        choices.insert(0, Choice("Save the current filter", ask, memory.filter))
    choices += [Choice(f"Forget {name}", partial(forget, name)) for name, _ in saved]
    if choices:
        desk.show(Picker("Saved filters", partial(matching, choices)))
    else:
        desk.say("Type a filter first, to save it.", "muted")
