"""Gives tasks to agents: new ones, idle ones or their own resumed, in place of any that runs."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import count
from oa_tui.core.dispatch import (
    handout,
    launchers,
    models,
    origins,
    prepare,
    restarting,
    resuming,
    start,
)
from oa_tui.core.dispatch.launchers import Launcher
from oa_tui.core.dispatch.ticket import Ticket
from oa_tui.core.git.repo import Repo
from oa_tui.core.hosts.current import HOST
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import target
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.kit.dialogs.picker import Choice, Picker, matching
from oa_tui.ui.kit.dialogs.question import QuestionDialog
from oa_tui.ui.kit.draw import cards, doing
from oa_tui.ui.shell import consent
from oa_tui.ui.shell.context import ActionContext

NOT_IN_THE_DEMO = "The demo starts no real agent."
_MOST_OFFERED = 300


def dispatch(context: ActionContext) -> None:
    """Asks which agent gets the marked or selected tasks. With none, asks for a task first."""
    nav, snapshot = context.nav, context.nav.scene.snapshot
    behind = nav.task_in_view
    if context.feed.is_demo:
        context.say(NOT_IN_THE_DEMO, "warn")
    elif nav.targets:
        _choose_agent(context, nav.targets)
    elif behind and (behind.status == "open" or _has_or_had_an_agent(snapshot, behind)):
        _choose_agent(context, [behind])
    else:
        free = nav.session if nav.session and handout.is_free(snapshot, nav.session) else None
        _choose_task(context, free)


def _has_or_had_an_agent(snapshot: Snapshot, task: Task) -> bool:
    return prepare.has_no_agent(snapshot, task) or bool(restarting.live_holder(snapshot, task))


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
    snapshot, first = context.nav.scene.snapshot, targets[0]
    is_restart = len(targets) == 1 and restarting.live_holder(snapshot, first) is not None

    def look() -> tuple[list[Launcher], str]:
        for task in () if is_restart else targets:
            check = partial(prepare.check, context.store, snapshot, task.id)
            context.store.retrying_after_sync(check)
        usual = target.of_task(snapshot.project, first.id, snapshot.config.default_branch)
        return launchers.installed(), base or usual

    def offer(found: tuple[list[Launcher], str]) -> None:
        installed, branch = found
        holder = snapshot.session_of(first) if first.status == "in_progress" else None
        choices = _new_agents(context, targets, installed, base, holder)
        if len(targets) == 1 and holder and resuming.can_resume(holder):
            label = f"{'Restart' if is_restart else 'Resume'} {holder.name}"
            choices.insert(0, Choice(label, partial(_resume, context, first), "its own session"))
        elif len(targets) == 1 and not holder and base is None:
            choices += _idle_agents(context, first)
        if not choices:
            context.refuse(launchers.none_installed())
            return
        if takers := [each for each in installed if each.agent]:
            choose = partial(_choose_agent_for_model, context, targets, takers, base)
            model = origins.model_of(context.store.project, first, first.assignee)
            choices.append(Choice(f"Model: {model or 'its usual'}", choose, "change it"))
        if not holder:
            other = partial(_choose_base, context, targets)
            choices.append(Choice(f"Base: {branch}", other, "change it"))
        what = count(len(targets), "task") if len(targets) > 1 else first.title
        title = f"Stop {first.assignee}, then?" if is_restart else f"Who gets {what}?"
        context.show(Picker(title, choices))

    context.background(look, offer)


def _new_agents(
    context: ActionContext,
    targets: Sequence[Task],
    installed: list[Launcher],
    base: str | None,
    holder: LiveSession | None,
) -> list[Choice]:
    """Offers each installed agent. Whoever the tasks are assigned to comes first."""
    assignees = {task.assignee for task in targets}
    choices: list[Choice] = []
    for each in installed:
        if assignees == {each.name}:
            same = each._replace(
                model=origins.model_of(context.store.project, targets[0], each.name)
            )
            launch = partial(_launch_all, context, [(task, same) for task in targets], base)
            note = "had it; starts again" if holder else "its assignee"
            choices.insert(0, Choice(each.name, launch, note))
        else:
            launch = partial(_launch_all, context, [(task, each) for task in targets], base)
            choices.append(Choice(each.name, launch, "in its worktree" if holder else "new agent"))
    by_name = {each.name: each for each in installed}
    if len(assignees) > 1 and assignees & by_name.keys():
        pairs = [(task, by_name.get(task.assignee or "", installed[0])) for task in targets]
        note = "" if assignees <= by_name.keys() else f"else {installed[0].name}"
        choices.insert(
            0, Choice("Their assignees", partial(_launch_all, context, pairs, base), note)
        )
    return choices


def _idle_agents(context: ActionContext, task: Task) -> list[Choice]:
    scene = context.nav.scene
    return [
        Choice(
            f"{session.name} · {doing.name(scene, session)}",
            partial(_give, context, task, session),
            "idle; switches its checkout",
        )
        for session in scene.snapshot.sessions.values()
        if handout.is_free(scene.snapshot, session)
    ]


def _choose_base(context: ActionContext, targets: Sequence[Task]) -> None:
    def offer(branches: list[str]) -> None:
        choices = [Choice(b, partial(_choose_agent, context, targets, b)) for b in branches]
        context.show(Picker("Start from and land on?", choices))

    context.background(partial(target.choices, Repo(context.store.project.root)), offer)


def _choose_agent_for_model(
    context: ActionContext, targets: Sequence[Task], takers: list[Launcher], base: str | None
) -> None:
    takers = sorted(takers, key=lambda each: each.name != targets[0].assignee)
    choices = [Choice(e.name, partial(_choose_model, context, targets, e, base)) for e in takers]
    if len(choices) == 1:
        choices[0].choose()
    else:
        context.show(Picker("A model of which agent?", choices))


def _choose_model(
    context: ActionContext, targets: Sequence[Task], launcher: Launcher, base: str | None
) -> None:
    """Offers the models used lately, those that the agent lists, and whatever is typed."""
    first = targets[0]
    holder = context.nav.scene.snapshot.session_of(first) if first.status == "in_progress" else None
    carries_on = holder and holder.source == launcher.name and resuming.can_resume(holder)

    def choice(model: str, note: str) -> Choice:
        if carries_on and len(targets) == 1:
            return Choice(model, partial(_resume, context, first, model), note)
        pairs = [(task, launcher._replace(model=model)) for task in targets]
        return Choice(model, partial(_launch_all, context, pairs, base), note)

    def look() -> dict[str, str]:
        notes = dict.fromkeys(models.used_with(launcher), "used lately")
        with suppress(OaError):  # A name can still be typed.
            listed = models.listed(launcher, context.store.project.root)
            notes |= {name: "" for name in listed if name not in notes}
        return notes

    def offer(notes: dict[str, str]) -> None:
        known = [choice(name, note) for name, note in notes.items()]

        def fitting(text: str) -> list[Choice]:
            typed = text.strip()
            own = [choice(typed, "as typed")] if typed and typed not in notes else []
            return [*matching(known, text), *own]

        context.say("")
        context.show(Picker(f"Which model for {launcher.name}?", fitting, "Type its name"))

    context.say(f"Asking {launcher.name} for its models…", "muted")
    context.fetch(look, offer, holding_keys=True)


def _launch_all(
    context: ActionContext, pairs: Sequence[tuple[Task, Launcher]], base: str | None
) -> None:
    def go_on() -> None:
        context.nav.marked = {}
        for task, launcher in pairs:
            _launch(context, task, launcher, base)
        _select_next_ready(context)

    consent.then(context, "set-up", go_on)


def _select_next_ready(context: ActionContext) -> None:
    """Moves on from a ready task that is being given out, so that the same key gives the next."""
    nav = context.nav
    if nav.on_top and nav.task and nav.task.id in nav.jobs and nav.task.status == "open":
        if following := next((key for key in nav.scene.shown.ready if key not in nav.jobs), None):
            context.select(following)


def _launch(context: ActionContext, task: Task, launcher: Launcher, base: str | None) -> None:
    """Starts a new agent on a task, in place of any that it has."""
    store = context.store

    def job() -> tuple[Ticket, start.Opened]:
        HOST.require()
        restarting.make_way_for(store, task, launcher)
        ticket = prepare.for_agent(store, task.id, launcher, base=base)
        return ticket, start.open_window(store, ticket)

    def done(launch: tuple[Ticket, start.Opened]) -> None:
        context.say(f"Gave {launcher.name}: {task.title}")
        context.fetch(partial(start.watch, store, *launch), failed=context.refuse_later)

    def failed(error: OaError) -> None:
        if error.check != "blocker_code":
            context.refuse_later(error)
            return
        anyway = partial(_launch, context, task, launcher, error.details["target"])
        texts = [(error.reason, ""), (error.details["advice"], "muted")]
        context.tell_later(
            QuestionDialog("Not launched", texts, [Offer("y", "start without it", anyway)])
        )

    context.slowly("launches", job, done, failed, about=(task.id, "launching…"))


def _resume(context: ActionContext, task: Task, model: str | None = None) -> None:
    def job() -> None:
        HOST.require()
        restarting.resume(context.store, task.id, model)

    said = restarting.Outcome(task, is_resumed=True).words
    context.slowly("launches", job, lambda _: context.say(said), about=(task.id, "resuming…"))


def _give(context: ActionContext, task: Task, session: LiveSession) -> None:
    context.slowly(
        "launches",
        partial(handout.give, context.store, task.id, session.session_id),
        lambda _: context.say(f"Gave {session.name}: {task.title}"),
        about=(task.id, "launching…"),
    )
    _select_next_ready(context)
