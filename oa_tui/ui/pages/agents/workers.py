"""Starts and stops workers, and has one try a failed task again."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.work.manifests.model import runner_session
from oa_tui.core.workers import control
from oa_tui.ui.kit.dialogs.picker import Choice, Picker
from oa_tui.ui.shell import consent
from oa_tui.ui.shell.context import ActionContext

_NONE = "No worker can run here. `oa workers add` registers one."


def choose(context: ActionContext) -> None:
    project = context.store.project

    def look() -> tuple[list[str], list[str]]:
        return control.startable(project), list(control.running(project))

    def offer(found: tuple[list[str], list[str]]) -> None:
        startable, running = found
        choices = [Choice(f"Stop {name}", partial(_stop, context, name)) for name in running]
        for name in startable:
            if name not in running:
                start = partial(control.start, context.store, name)
                choices.append(
                    Choice(f"Start {name}", partial(_run, context, name, start, "Started"))
                )
        if choices:
            context.show(Picker("Workers", choices))
        else:
            context.say(_NONE, "muted")

    context.background(look, offer)


def retry(context: ActionContext, session_id: str, task_id: str) -> None:
    name = session_id.removeprefix(runner_session(""))
    _run(context, name, partial(control.retry, context.store, name, task_id), "Retrying with")


def _run(context: ActionContext, name: str, job: Callable[[], object], verb: str) -> None:
    """Runs a job that starts a worker, once the user has agreed to its commands."""
    store = context.store

    def go_on() -> None:
        about = runner_session(name), "starting…"
        context.slowly("launches", job, lambda _: context.say(f"{verb} {name}"), about=about)

    consent.after(context, partial(control.require_consent, store, name), go_on)


def _stop(context: ActionContext, name: str) -> None:
    context.slowly(
        "launches",
        partial(control.stop, context.store.project, name),
        lambda _: context.say(f"Stopped {name}. Its next run carries on."),
        about=(runner_session(name), "stopping…"),
    )


def retry_selected(context: ActionContext) -> None:
    session = context.nav.session
    need = context.nav.scene.session_needs.get(session.session_id) if session else None
    if need and need.session and need.task:
        retry(context, need.session, need.task)
