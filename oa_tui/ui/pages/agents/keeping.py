"""Starts and stops keeping a number of agents busy."""

import threading
from functools import partial

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.text import count, split_list
from oa_tui.core.dispatch import launchers
from oa_tui.core.dispatch.bounds import Bounds, read_amount
from oa_tui.core.dispatch.keeper import Keeper
from oa_tui.core.dispatch.launchers import Launcher
from oa_tui.ui.kit.dialogs.form import Field, Form
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.kit.dialogs.question import QuestionDialog
from oa_tui.ui.live import background
from oa_tui.ui.pages.agents.dispatching import NOT_IN_THE_DEMO
from oa_tui.ui.shell import consent
from oa_tui.ui.shell.context import ActionContext
from oa_tui.ui.shell.navigator import Keeping

_USUAL_SIZE = "3"


def toggle_keeping(context: ActionContext) -> None:
    """Starts or stops keeping a number of agents busy from the ready list."""
    if keeping := context.nav.keeping:
        _stop_keeping(context, keeping)
        context.say("Stopped launching. The agents carry on.")
    elif context.feed.is_demo:
        context.say(NOT_IN_THE_DEMO, "warn")
    else:
        context.background(launchers.installed, partial(_ask_how_many, context))


def _stop_keeping(context: ActionContext, keeping: Keeping) -> None:
    keeping.stop.set()
    if context.nav.keeping is keeping:
        context.nav.keeping = None
        context.display.rebuild()


def _ask_how_many(context: ActionContext, installed: list[Launcher]) -> None:
    if not installed:
        context.refuse(launchers.none_installed())
        return

    def save(form: Form, _edited: dict[str, str]) -> None:
        values = form.values()

        def check() -> Keeper:
            if not (size := values["size"].strip() or _USUAL_SIZE).isdecimal() or len(size) > 9:
                raise invalid(f"{size!r} is not a number of agents.", "Give a number, such as 3.")
            names = split_list(values["agents"].replace(" ", ",")) or [installed[0].name]
            agents = [launchers.find(name) for name in names]
            tasks, tokens = (
                read_amount(values[what], what) if values[what].strip() else None
                for what in ("tasks", "tokens")
            )
            say = partial(_say_from_thread, context)
            return Keeper(context.store, int(size), agents, say, Bounds(tasks, tokens))

        context.background(check, partial(_keep, context), form=form)

    fields = [
        Field("size", "How many", placeholder=_USUAL_SIZE),
        Field("agents", "Agents", installed[0].name),
        Field("tasks", "Tasks", placeholder="at most, such as 9"),
        Field("tokens", "Tokens", placeholder="at most, such as 20M"),
    ]
    names = ", ".join(launcher.name for launcher in installed)

    def note(values: dict[str, str]) -> str:
        if values["tasks"].strip() or values["tokens"].strip():
            return "With a bound, it goes on while reviews wait"
        return f"One or more of: {names}"

    form = Form("Keep agents busy", fields, save, note, verb="start")
    consent.then(context, "set-up", partial(context.show, form))


def _say_from_thread(context: ActionContext, text: str) -> None:
    """Shows the keeper's news in the footer. Why it is idle has a line of its own."""
    context.app.call_later(context.display.rebuild)
    if (keeping := context.nav.keeping) and keeping.keeper.why_idle != text:
        context.app.call_later(context.say, text, "muted")


def _tell_of_its_end(context: ActionContext, keeper: Keeper) -> None:
    texts = [(f"{keeper.why_ended}.", ""), (f"It launched {count(keeper.launched, 'agent')}.", "")]
    key = next(iter(context.keymap.actions["report"].keys), "y")
    offer = Offer(key, "what happened, and its tokens", partial(context.run, "report"))
    context.tell_later(QuestionDialog("The run has ended", texts, [offer], leave="ok"))


def _keep(context: ActionContext, keeper: Keeper) -> None:
    keeping = context.nav.keeping = Keeping(keeper, threading.Event())
    context.feed.on_stop.append(keeping.stop.set)

    def run() -> None:
        try:
            keeper.run(keeping.stop, lambda: context.nav.scene.snapshot)
        except OaError as error:
            context.app.call_later(_stop_keeping, context, keeping)
            context.app.call_later(context.refuse_later, error)
        if keeper.why_ended:
            context.app.call_later(_stop_keeping, context, keeping)
            context.app.call_later(_tell_of_its_end, context, keeper)

    background.start("keep", run, context.feed.on_crash)
    context.display.rebuild()
    key = context.keymap.actions["keep"].key
    context.say(f"Keeping {count(keeper.size, 'agent')} busy · {key} stops")
