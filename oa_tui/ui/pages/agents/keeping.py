"""Switches on and off the keeping of a number of agents busy."""

import threading
from functools import partial

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.text import count, split_list
from oa_tui.core.dispatch import launchers
from oa_tui.core.dispatch.keeper import Keeper
from oa_tui.core.dispatch.launchers import Launcher
from oa_tui.ui.kit.dialogs.form import Field, Form
from oa_tui.ui.live import background
from oa_tui.ui.pages.agents import dispatching
from oa_tui.ui.shell import consent
from oa_tui.ui.shell.context import ActionContext
from oa_tui.ui.shell.navigator import Keeping


def toggle(context: ActionContext) -> None:
    if keeping := context.nav.keeping:
        _stop(context, keeping)
        context.say("Stopped launching. The agents carry on.")
    elif context.feed.is_demo:
        context.say(dispatching.NOT_IN_THE_DEMO, "warn")
    else:
        context.background(launchers.installed, partial(_ask, context))


def _stop(context: ActionContext, keeping: Keeping) -> None:
    keeping.stop.set()
    if context.nav.keeping is keeping:
        context.nav.keeping = None
        context.display.rebuild()


def _ask(context: ActionContext, installed: list[Launcher]) -> None:
    if not installed:
        context.refuse(launchers.none_installed())
        return

    def save(form: Form, _edited: dict[str, str]) -> None:
        values = form.values()

        def check() -> Keeper:
            if not (size := values["size"].strip()).isdecimal() or len(size) > 9:
                raise invalid(f"{size!r} is not a number of agents.", "Give a number, such as 3.")
            names = split_list(values["agents"].replace(" ", ",")) or [installed[0].name]
            agents = [launchers.find(name) for name in names]
            return Keeper(context.store, int(size), agents, partial(_say, context))

        context.background(check, partial(_run, context), form=form)

    fields = [Field("size", "How many", "3"), Field("agents", "Agents", installed[0].name)]
    names = ", ".join(launcher.name for launcher in installed)
    form = Form(
        "Keep agents busy", fields, save, lambda _: f"One or more of: {names}", verb="start"
    )
    consent.then(context, "set-up", partial(context.show, form))


def _say(context: ActionContext, text: str) -> None:
    """Shows a message from the keeper's thread in the footer."""
    context.app.call_later(context.display.rebuild)
    context.app.call_later(context.say, text, "muted")


def _run(context: ActionContext, keeper: Keeper) -> None:
    keeping = context.nav.keeping = Keeping(keeper, threading.Event())
    context.feed.on_stop.append(keeping.stop.set)

    def run() -> None:
        try:
            keeper.run(keeping.stop, lambda: context.nav.scene.snapshot)
        except OaError as error:
            context.app.call_later(_stop, context, keeping)
            context.app.call_later(context.refuse_later, error)

    background.start("keep", run, context.feed.on_crash)
    context.display.rebuild()
    key = context.keymap.actions["keep"].key
    context.say(f"Keeping {count(keeper.size, 'agent')} busy · {key} stops")
