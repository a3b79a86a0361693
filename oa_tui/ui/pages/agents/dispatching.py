"""Gives tasks to agents: new ones, idle ones or a dead one resumed. Also keeps several busy."""

import threading
from collections.abc import Sequence
from functools import partial
from itertools import islice

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.text import count, split_list
from oa_tui.core.dispatch import handout, launchers, prepare, start
from oa_tui.core.dispatch.keeper import Keeper
from oa_tui.core.dispatch.launchers import Launcher
from oa_tui.core.dispatch.ticket import Ticket
from oa_tui.core.git.repo import Repo
from oa_tui.core.hosts.current import HOST
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import target
from oa_tui.ui.kit.dialogs.form import Field, Form
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.kit.dialogs.picker import Choice, Picker
from oa_tui.ui.kit.dialogs.question import QuestionDialog
from oa_tui.ui.kit.draw import cards, doing
from oa_tui.ui.live import background
from oa_tui.ui.shell import consent
from oa_tui.ui.shell.context import ActionContext
from oa_tui.ui.shell.navigator import Keeping

_NOT_IN_THE_DEMO = "The demo starts no real agent."
_MOST_OFFERED = 300
_USUAL_SIZE = "3"


def dispatch(context: ActionContext) -> None:
    """Asks which agent gets the marked or selected tasks. With none, asks for a task first."""
    nav, snapshot = context.nav, context.nav.scene.snapshot
    behind = nav.task_in_view
    if context.feed.is_demo:
        context.say(_NOT_IN_THE_DEMO, "warn")
    elif nav.targets:
        _choose_agent(context, nav.targets)
    elif behind and (behind.status == "open" or prepare.has_no_agent(snapshot, behind)):
        _choose_agent(context, [behind])
    else:
        free = nav.session if nav.session and handout.is_free(snapshot, nav.session) else None
        _choose_task(context, free)


def _choose_task(context: ActionContext, session: LiveSession | None) -> None:
    board, choices = context.nav.scene.board, []
    startable = (task for task in board.unfinished if ready.can_start(board, task))
    for task in islice(startable, _MOST_OFFERED):
        choose = partial(_choose_agent, context, [task])
        if session:
            choose = partial(_give, context, task, session)
        choices.append(Choice(task.title, choose, task.id, (cards.priority(task),)))
    if choices:
        title = f"Give {session.name} which task?" if session else "Give out which task?"
        context.show(Picker(title, choices))
    else:
        context.say("No task is ready.", "muted")


def _choose_agent(context: ActionContext, targets: Sequence[Task], base: str | None = None) -> None:
    snapshot = context.nav.scene.snapshot

    def look() -> tuple[list[Launcher], str]:
        for task in targets:
            check = partial(prepare.check, context.store, snapshot, task.id)
            context.store.retrying_after_sync(check)
        usual = target.of_task(snapshot.project, targets[0].id, snapshot.config.default_branch)
        return launchers.installed(), base or usual

    def offer(found: tuple[list[Launcher], str]) -> None:
        installed, branch = found
        gone = snapshot.session_of(targets[0]) if targets[0].status == "in_progress" else None
        where = "in its worktree" if gone else "new agent"
        choices: list[Choice] = []
        for each in installed:
            launch = partial(_launch_all, context, targets, each, base)
            if gone and each.name == targets[0].assignee:
                choices.insert(0, Choice(each.name, launch, "had it; starts again"))
            else:
                choices.append(Choice(each.name, launch, where))
        if len(targets) == 1 and gone and prepare.can_resume(gone):
            resume = partial(_launch, context, targets[0], None)
            choices.insert(0, Choice(f"Resume {gone.name}", resume, "its own session"))
        elif len(targets) == 1 and not gone and base is None:
            for session in snapshot.sessions.values():
                if handout.is_free(snapshot, session):
                    label = f"{session.name} · {doing.name(context.nav.scene, session)}"
                    give = partial(_give, context, targets[0], session)
                    choices.append(Choice(label, give, "idle; switches its checkout"))
        if not choices:
            context.refuse(launchers.none_installed())
            return
        if not gone:
            other = partial(_choose_base, context, targets)
            choices.append(Choice(f"Base: {branch}", other, "change it"))
        what = count(len(targets), "task") if len(targets) > 1 else targets[0].title
        context.show(Picker(f"Who gets {what}?", choices))

    context.background(look, offer)


def _choose_base(context: ActionContext, targets: Sequence[Task]) -> None:
    def offer(branches: list[str]) -> None:
        choices = [Choice(b, partial(_choose_agent, context, targets, b)) for b in branches]
        context.show(Picker("Start from and land on?", choices))

    context.background(partial(target.choices, Repo(context.store.project.root)), offer)


def _launch_all(
    context: ActionContext, targets: Sequence[Task], launcher: Launcher, base: str | None
) -> None:
    def go_on() -> None:
        context.nav.marked = {}
        for task in targets:
            _launch(context, task, launcher, base)
        _select_next_ready(context)

    consent.then(context, "set-up", go_on)


def _select_next_ready(context: ActionContext) -> None:
    """Moves on from a ready task that is being given out, so that the same key gives the next."""
    nav = context.nav
    if nav.on_top and nav.task and nav.task.id in nav.jobs and nav.task.status == "open":
        if following := next((key for key in nav.scene.shown.ready if key not in nav.jobs), None):
            context.select(following)


def _launch(
    context: ActionContext, task: Task, launcher: Launcher | None, base: str | None = None
) -> None:
    """Starts a new agent on a task, or with no launcher resumes its dead one."""
    store = context.store

    def job() -> Ticket:
        HOST.require()
        if launcher:
            ticket = prepare.for_agent(store, task.id, launcher, base=base)
        else:
            ticket = prepare.for_resuming(store, task.id)
        start.in_window(store, ticket)
        return ticket

    def done(ticket: Ticket) -> None:
        context.say(f"Gave {ticket.agent}: {task.title}")

    def failed(error: OaError) -> None:
        if error.check != "blocker_code":
            context.refuse_later(error)
            return
        anyway = partial(_launch, context, task, launcher, error.details["target"])
        texts = [(error.reason, ""), ("Pull or merge that first.", "muted")]
        context.tell_later(
            QuestionDialog("Not launched", texts, [Offer("y", "start without it", anyway)])
        )

    context.slowly("launches", job, done, failed, about=(task.id, "launching…"))


def _give(context: ActionContext, task: Task, session: LiveSession) -> None:
    context.slowly(
        "launches",
        partial(handout.give, context.store, task.id, session.session_id),
        lambda _: context.say(f"Gave {session.name}: {task.title}"),
        about=(task.id, "launching…"),
    )
    _select_next_ready(context)


def toggle_keeping(context: ActionContext) -> None:
    """Starts or stops keeping a number of agents busy from the ready list."""
    if keeping := context.nav.keeping:
        _stop_keeping(context, keeping)
        context.say("Stopped launching. The agents carry on.")
    elif context.feed.is_demo:
        context.say(_NOT_IN_THE_DEMO, "warn")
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
            return Keeper(context.store, int(size), agents, partial(_say_from_thread, context))

        context.background(check, partial(_keep, context), form=form)

    fields = [
        Field("size", "How many", placeholder=_USUAL_SIZE),
        Field("agents", "Agents", installed[0].name),
    ]
    names = ", ".join(launcher.name for launcher in installed)
    form = Form(
        "Keep agents busy", fields, save, lambda _: f"One or more of: {names}", verb="start"
    )
    consent.then(context, "set-up", partial(context.show, form))


def _say_from_thread(context: ActionContext, text: str) -> None:
    """Shows a message from the keeper's thread in the footer."""
    context.app.call_later(context.display.rebuild)
    context.app.call_later(context.say, text, "muted")


def _keep(context: ActionContext, keeper: Keeper) -> None:
    keeping = context.nav.keeping = Keeping(keeper, threading.Event())
    context.feed.on_stop.append(keeping.stop.set)

    def run() -> None:
        try:
            keeper.run(keeping.stop, lambda: context.nav.scene.snapshot)
        except OaError as error:
            context.app.call_later(_stop_keeping, context, keeping)
            context.app.call_later(context.refuse_later, error)

    background.start("keep", run, context.feed.on_crash)
    context.display.rebuild()
    key = context.keymap.actions["keep"].key
    context.say(f"Keeping {count(keeper.size, 'agent')} busy · {key} stops")
