"""Declares `oa dispatch` and `oa stop`."""

import gc
import os
import signal
import threading

import click

from oa_tui.cli import output
from oa_tui.cli.arguments import task_ids
from oa_tui.cli.call import Call
from oa_tui.cli.commands.sending import whole_session_id
from oa_tui.cli.consent import with_consent, yes_option
from oa_tui.cli.declare import command
from oa_tui.core.answering import waking
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import count, shorten, split_list
from oa_tui.core.dispatch import handout, launchers, origins, prepare, restarting, start, stopping
from oa_tui.core.dispatch.bounds import Bounds, read_amount
from oa_tui.core.dispatch.keeper import MOST_AGENTS, Keeper
from oa_tui.core.dispatch.launchers import Launcher
from oa_tui.core.dispatch.ticket import Ticket
from oa_tui.core.hosts.current import HOST
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task


@command(
    "dispatch",
    "oa dispatch 91f147 --agent codex",
    "oa dispatch --resume --all",
    "oa dispatch --keep 3 --agent codex,opencode --max-tasks 9",
)
@task_ids(required=False)
@click.option("--agent", metavar="NAME", help="By default its assignee, or the one used last.")
@click.option("--model", metavar="NAME", help="By default, the agent's own choice.")
@click.option("--here", is_flag=True, help="Use this checkout instead of a new worktree.")
@click.option("--base", metavar="BRANCH", help="The branch to start from and land on.")
@click.option("--to", "idle", metavar="SESSION", help="Give it to an idle agent.")
@click.option("--resume", is_flag=True, help="Restart its agent, with the same conversation.")
@click.option("--all", "every", is_flag=True, help="With --resume: every agent that has died.")
@click.option("--background", is_flag=True, help="Run it on oa's own tmux server.")
@click.option("--print", "by_hand", is_flag=True, help="Print the command instead of running it.")
@click.option(
    "--keep",
    type=click.IntRange(1, MOST_AGENTS),
    metavar="N",
    help="Keep N agents busy from the ready list, until Ctrl+C.",
)
@click.option("--max-tasks", metavar="N", help="With --keep: end after this many tasks.")
@click.option("--max-tokens", metavar="N", help="With --keep: end at this many, such as 20M.")
@yes_option
def dispatch(
    call: Call,
    task_id: str | None,
    agent: str | None,
    model: str | None,
    here: bool,
    base: str | None,
    idle: str | None,
    resume: bool,
    every: bool,
    background: bool,
    by_hand: bool,
    keep: int | None,
    max_tasks: str | None,
    max_tokens: str | None,
    yes: bool,
) -> None:
    """Give a task to an agent, in a worktree and a tmux window of its own."""
    is_for_one = task_id or here or base or idle or by_hand
    if keep:
        if is_for_one or resume or every:
            raise click.UsageError("--keep chooses the tasks itself, and gives each a worktree.")
        bounds = Bounds(
            None if max_tasks is None else read_amount(max_tasks, "tasks"),
            None if max_tokens is None else read_amount(max_tokens, "tokens"),
        )
        _keep(call, keep, _agents_to_keep(agent, model), bounds, background, yes)
        return
    if max_tasks is not None or max_tokens is not None:
        raise click.UsageError("--max-tasks and --max-tokens go with --keep.")
    if every:
        if is_for_one or agent or model or not resume:
            raise click.UsageError("--all goes with --resume, and names no task, agent or model.")
        _resume_all(call, background)
        return
    if task_id is None:
        raise click.UsageError("Name a task, or give --keep.")
    is_started = resume or by_hand or background or model
    if (idle and is_started) or ((idle or resume) and (agent or here or base)):
        raise click.UsageError("--to and --resume each name the agent and its folder already.")
    if background and by_hand:
        raise click.UsageError("--print starts nothing, so it takes no --background.")
    store, folder = call.store, call.start if here else None
    task = store.board().task(store.resolve(task_id, to_change=True))
    has_window = background or (HOST.is_available() and not by_hand)
    if has_window:
        HOST.require()
    if idle:
        with_consent(call, yes, lambda: _give(call, task.id, idle))
        return
    if resume or (model and task.status == "in_progress" and not (agent or here or base)):
        if has_window:
            _started(call, *restarting.resume(store, task.id, model, background=background))
            return
        ticket = restarting.ticket_to_resume(store, task.id, model)
    else:
        launcher = launchers.for_task(task, agent)._replace(model=model)

        def prepared() -> Ticket:
            if task.status == "open" or (agent and _is_a_change(call, task, launcher)):
                restarting.make_way_for(store, task, launcher)
            return prepare.for_agent(store, task.id, launcher, folder, base)

        ticket = with_consent(call, yes, prepared)
    if has_window:
        _started(call, ticket, start.in_window(store, ticket, background=background))
    else:
        _start_without_window(call, ticket, by_hand)


def _is_a_change(call: Call, task: Task, launcher: Launcher) -> bool:
    """Whether another agent or model is asked for. The same command twice stops nothing."""
    model = origins.model_of(call.store.project, task, task.assignee)
    is_other = launcher.name != task.assignee or launcher.model not in (None, model)
    return task.is_dispatched and is_other


def _started(call: Call, ticket: Ticket, place: str | None) -> None:
    label, pane = call.store.board().task(ticket.task_id).label, HOST.pane_at(place)
    said = f"Gave {label} to {ticket.agent}"
    if ticket.is_resumed:
        said = f"Resumed {ticket.agent} on {label}"
    where: Json = {"worktree": ticket.folder, "pane": pane.id if pane else None, "command": None}
    _reply(call, ticket.task_id, ticket.agent, where, f"{said}, in {ticket.folder}")


def _start_without_window(call: Call, ticket: Ticket, by_hand: bool) -> None:
    label = call.store.board().task(ticket.task_id).label
    if not by_hand and os.isatty(0) and os.isatty(1) and not call.json:
        start.in_this_terminal(ticket)
        said, to_run = f"{ticket.agent} has ended. Its work is in {ticket.folder}", None
    else:
        output.tell(f"{label} is claimed for {ticket.agent}. Start it with:")
        said, to_run = start.by_hand(call.store, ticket), ticket.words
    where: Json = {"worktree": ticket.folder, "pane": None, "command": to_run}
    _reply(call, ticket.task_id, ticket.agent, where, said)


def _give(call: Call, task_id: str, given: str) -> None:
    store = call.store
    session_id = whole_session_id(list(take_snapshot(store.reader).sessions), given)
    task = handout.give(store, task_id, session_id)
    session = take_snapshot(store.reader).sessions[session_id]
    try:
        waking.wake(store, session)
    except OaError as error:
        store.warn(f"{error.reason} It is told of the task at its next prompt.")
    pane = HOST.pane_at(session.pane)
    where: Json = {"worktree": session.worktree, "pane": pane.id if pane else None, "command": None}
    _reply(call, task_id, session.name, where, f"Gave {task.label} to {session.name}")


def _reply(call: Call, task_id: str, agent: str, where: Json, said: str) -> None:
    call.reply({"task": call.store.board().task(task_id).to_json(), "agent": agent, **where}, said)


def _resume_all(call: Call, background: bool) -> None:
    HOST.require()
    outcomes = restarting.resume_all(
        call.store, lambda outcome: output.tell(outcome.words), background=background
    )
    listed = [
        {"id": each.task.id, "resumed": each.is_resumed, "error": each.error and each.error.reason}
        for each in outcomes
    ]
    if failed := [each for each in outcomes if each.error]:
        reason = f"{len(failed)} of {count(len(outcomes), 'agent')} could not be brought back."
        remedy = "`oa dispatch ID --agent NAME` gives a task's worktree and steps to a new agent."
        raise OaError("io_error", reason, remedy, check="resume", tasks=listed)
    said = f"Brought back {count(len(outcomes), 'agent')}." if outcomes else "No agent has died."
    call.reply({"tasks": listed}, said)


def _agents_to_keep(names: str | None, model: str | None) -> list[Launcher]:
    agents = [launchers.find(name) for name in split_list(names or "")] or [launchers.find(None)]
    if model and len(agents) > 1:
        raise click.UsageError("--model is for one agent, as each has its own names for models.")
    return [launcher._replace(model=model) for launcher in agents]


def _keep(
    call: Call, size: int, agents: list[Launcher], bounds: Bounds, background: bool, yes: bool
) -> None:
    gc.enable()
    keeper = with_consent(
        call,
        yes,
        lambda: Keeper(call.store, size, agents, output.tell, bounds, background=background),
    )
    ending = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: ending.set())
    output.tell(f"Keeping {count(size, 'agent')} busy. Ctrl+C stops this, and leaves them running.")
    threading.Thread(target=_follow_pull_requests, args=(call, ending), daemon=True).start()
    keeper.run(ending)
    spent = bounds.spent(take_snapshot(call.store.reader))
    said = f"Launched {count(keeper.launched, 'agent')}."
    result = {"launched": keeper.launched, "tokens": spent, "bound": keeper.why_ended or None}
    call.reply(result, f"{keeper.why_ended}. {said}" if keeper.why_ended else said)


def _follow_pull_requests(call: Call, stop: threading.Event) -> None:
    """Closes the tasks whose pull requests land, so that what waits on them is launched."""
    from oa_tui.core.review import following

    follower, pause = (
        following.Follower(Store(call.store.project, call.store.actor, warn=output.tell)),
        0.0,
    )
    while not stop.wait(pause):
        try:
            closed, pause = follower.run_once()
        except OaError as error:
            output.tell(f"Could not follow the pull requests: {error.reason}")
            closed, pause = [], following.SLOWEST_WHILE_FAILING
        for each in closed:
            output.tell(" ".join(filter(None, [f"Merged {each.task.label}.", each.kept])))


@command("stop", "oa stop 91f147", "oa stop 0199a3f2 --interrupt")
@click.argument("given", metavar="SESSION")
@click.option("--interrupt", is_flag=True, help="End only its turn, and leave it at its prompt.")
def stop(call: Call, given: str, interrupt: bool) -> None:
    """End an agent, keeping its task, worktree and steps. A task's id will do."""
    store, session_id = call.session_store, _session_named(call, given)
    if interrupt:
        session = stopping.interrupt(store, session_id)
        said = f"Interrupted {session.name}. `oa send {session_id} TEXT` tells it what to do."
    else:
        session = stopping.stop(store, session_id)
        said = f"Stopped {session.name}."
        if session.task_id:
            said += f" {session.task_id} keeps its work, for `oa dispatch` to carry on with."
    call.reply({"sessionId": session_id, "taskId": session.task_id, "interrupted": interrupt}, said)


def _session_named(call: Call, given: str) -> str:
    """Returns the id of a session, given that, the start of it, or the id of its task."""
    snapshot = take_snapshot(call.session_reader)
    session_id = whole_session_id(list(snapshot.sessions), given)
    is_a_task = given in snapshot.board.tasks and given not in snapshot.sessions
    if not snapshot.exists or (session_id in snapshot.sessions and not is_a_task):
        return session_id
    try:
        task = snapshot.board.task(call.store.resolve(given, to_change=True))
    except OaError as error:
        if error.error != "not_found":
            raise
        reason = f"There is no session or task {shorten(given)!r}."
        raise OaError("not_found", reason, "See `oa sessions`.") from None
    session = snapshot.session_of(task) or stopping.former_agent(snapshot, task.id)
    if session is None:
        raise OaError("not_found", f"No agent has {task.label}.", "See `oa sessions`.")
    return session.session_id
