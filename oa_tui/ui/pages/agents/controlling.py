"""Interrupts or stops the selected agent, and brings back all that have died."""

from functools import partial

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import count
from oa_tui.core.dispatch import restarting, stopping
from oa_tui.core.dispatch.restarting import Outcome
from oa_tui.core.hosts.current import HOST
from oa_tui.core.sessions.model import LiveSession
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.kit.dialogs.question import QuestionDialog, refusal
from oa_tui.ui.pages.agents import answering
from oa_tui.ui.pages.agents.dispatching import NOT_IN_THE_DEMO
from oa_tui.ui.shell.context import ActionContext


def interrupt(context: ActionContext) -> None:
    """Ends the agent's turn at once, while the person writes what it should do instead."""
    if (session := context.nav.agent) is None:
        return

    def done(_: LiveSession) -> None:
        context.say(f"Interrupted {session.name}")

    def failed(error: OaError) -> None:
        context.say(error.reason, "warn")
        if error.check == "process_shared":  # Then it cannot be stopped either.
            context.tell_later(refusal(error, []))
        elif error.check != "no_turn":
            key = next(iter(context.keymap.actions["stop"].keys), "y")
            offer = Offer(key, "stop it instead", partial(_ask_to_stop, context, session))
            context.tell_later(refusal(error, [offer]))

    if context.feed.is_demo:
        context.say(NOT_IN_THE_DEMO, "warn")
        return
    context.fetch(partial(stopping.interrupt, context.store, session.session_id), done, failed)
    answering.write_message(context)


def stop(context: ActionContext) -> None:
    if session := context.nav.agent:
        _ask_to_stop(context, session)


def _ask_to_stop(context: ActionContext, session: LiveSession) -> None:
    snapshot = context.nav.scene.snapshot

    def go_on() -> None:
        context.say(f"Stopping {session.name}…", "muted")
        job = partial(stopping.stop, context.store, session.session_id)
        context.fetch(job, lambda _: context.say(f"Stopped {session.name}"), context.refuse_later)

    texts = [(snapshot.name_of(session) or session.session_id, "")]
    if snapshot.task_of(session):
        key = context.keymap.actions["dispatch"].key
        texts.append((f"Its task, files and steps stay, and {key} carries on.", "muted"))
    context.show(QuestionDialog(f"Stop {session.name}?", texts, [Offer("y", "stop it", go_on)]))


def resume_all(context: ActionContext) -> None:
    if context.feed.is_demo:
        context.say(NOT_IN_THE_DEMO, "warn")
        return
    outcomes: list[Outcome] = []
    orphans = [
        task for task in context.nav.scene.snapshot.orphans if task.id not in context.nav.jobs
    ]

    def job(task_id: str) -> Outcome | None:
        HOST.require()
        return restarting.bring_back(context.store, task_id)

    def done(outcome: Outcome | None) -> None:
        outcomes.extend(filter(None, [outcome]))
        if not any(task.id in context.nav.jobs for task in orphans):
            _tell(context, outcomes)

    for task in orphans:
        context.slowly("launches", partial(job, task.id), done, about=(task.id, "resuming…"))


def _tell(context: ActionContext, outcomes: list[Outcome]) -> None:
    if texts := [(each.words, "") for each in outcomes if not each.is_resumed]:
        context.tell_later(QuestionDialog("Not all were resumed", texts, (), leave="ok"))
    else:
        context.say(f"Resumed {count(len(outcomes), 'agent')}")
