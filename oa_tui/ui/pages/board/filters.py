"""Opens the filter line, and saves, applies and forgets named filters."""

from functools import partial

from oa_tui.ui.kit.dialogs.form import Field, Form
from oa_tui.ui.kit.dialogs.picker import Choice, Picker
from oa_tui.ui.shell.context import ActionContext


def saved_filters(context: ActionContext) -> None:
    preferences = context.nav.preferences

    def use(text: str) -> None:
        del context.nav.pages[1:]
        context.nav.in_sidebar = False
        context.filtering.set(text)

    def forget(name: str) -> None:
        del preferences.saved_filters[name]
        context.say(f"Forgot {name}")

    def save(form: Form, edited: dict[str, str]) -> None:
        name = edited.get("name", "").strip() or preferences.filter
        preferences.saved_filters[name] = preferences.filter
        form.close()
        context.say(f"Saved as {name}")

    saved = preferences.saved_filters.items()
    choices = [Choice(name, partial(use, text), text) for name, text in saved]
    if preferences.filter.strip() and preferences.filter not in preferences.saved_filters.values():
        form = Form("Name this filter", [Field("name", placeholder=preferences.filter)], save)
        ask = partial(context.show, form)
        choices.insert(0, Choice("Save the current filter", ask, preferences.filter))
    choices += [Choice(f"Forget {name}", partial(forget, name)) for name, _ in saved]
    if choices:
        context.show(Picker("Saved filters", choices))
    else:
        context.say("Type a filter first, to save it.", "muted")


def filter_tasks(context: ActionContext) -> None:
    del context.nav.pages[1:]
    context.nav.in_sidebar = False
    context.filtering.edit()
    # The board keeps each task's text, so that the first letter need not wait for it.
    board = context.nav.scene.board
    context.fetch(lambda: [board.text_of(key) for key in board.tasks])
