"""Declares `oa dispatch`."""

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
from oa_tui.core.base.text import count, split_list
from oa_tui.core.dispatch import handout, launchers, prepare, start
from oa_tui.core.dispatch.keeper import MOST_AGENTS, Keeper
from oa_tui.core.dispatch.ticket import Ticket
from oa_tui.core.hosts.current import HOST
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.store import Store


@command(
    "dispatch",
    "oa dispatch 91f147 --agent codex",
    "oa dispatch 91f147 --resume",
    "oa dispatch --keep 3 --agent codex,opencode",
)
@task_ids(required=False)
@click.option("--agent", metavar="NAME", help="By default, the one used last.")
@click.option("--here", is_flag=True, help="Use this checkout instead of a new worktree.")
@click.option("--base", metavar="BRANCH", help="The branch to start from and land on.")
@click.option("--to", "idle", metavar="SESSION", help="Give it to an idle agent.")
@click.option("--resume", is_flag=True, help="Open its dead agent's session again.")
@click.option("--print", "by_hand", is_flag=True, help="Print the command instead of running it.")
@click.option(
    "--keep",
    type=click.IntRange(1, MOST_AGENTS),
    metavar="N",
    help="Keep N agents busy from the ready list, until Ctrl+C.",
)
@yes_option
def dispatch(
    call: Call,
    task_id: str | None,
    agent: str | None,
    here: bool,
    base: str | None,
    idle: str | None,
    resume: bool,
    by_hand: bool,
    keep: int | None,
    yes: bool,
) -> None:
    """Give a task to an agent, in a worktree and a tmux window of its own."""
    if keep:
        if task_id or here or base or idle or resume or by_hand:
            raise click.UsageError("--keep takes only --agent and --yes.")
        _keep(call, keep, agent, yes)
        return
    if task_id is None:
        raise click.UsageError("Name a task, or give --keep.")
    if (idle and (resume or by_hand)) or ((idle or resume) and (agent or here or base)):
        raise click.UsageError("--to and --resume each name the agent and its folder already.")
    store, folder = call.store, call.start if here else None
    whole = store.resolve(task_id, to_change=True)
    if idle:
        with_consent(call, yes, lambda: _give(call, whole, idle))
    elif resume:
        _start(call, prepare.for_resuming(store, whole), by_hand)
    else:
        launcher = launchers.find(agent)
        ticket = with_consent(
            call, yes, lambda: prepare.for_agent(store, whole, launcher, folder, base)
        )
        _start(call, ticket, by_hand)


def _start(call: Call, ticket: Ticket, by_hand: bool) -> None:
    store, pane = call.store, None
    label = store.board().task(ticket.task_id).label
    is_at_a_terminal = os.isatty(0) and os.isatty(1) and not call.json
    if not by_hand and HOST.is_available():
        pane = HOST.pane_at(start.in_window(store, ticket))
        said, to_run = f"Gave {label} to {ticket.agent}, in {ticket.folder}", None
    elif not by_hand and is_at_a_terminal:
        start.in_this_terminal(ticket)
        said, to_run = f"{ticket.agent} has ended. Its work is in {ticket.folder}", None
    else:
        output.tell(f"{label} is claimed for {ticket.agent}. Start it with:")
        said, to_run = start.by_hand(store, ticket), ticket.words
    where: Json = {"worktree": ticket.folder, "pane": pane.id if pane else None, "command": to_run}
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


def _keep(call: Call, size: int, names: str | None, yes: bool) -> None:
    gc.enable()
    agents = [launchers.find(name) for name in split_list(names or "")] or [launchers.find(None)]
    keeper = with_consent(call, yes, lambda: Keeper(call.store, size, agents, output.tell))
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    output.tell(f"Keeping {count(size, 'agent')} busy. Ctrl+C stops this, and leaves them running.")
    threading.Thread(target=_follow_pull_requests, args=(call, stop), daemon=True).start()
    keeper.run(stop)
    call.reply({"launched": keeper.launched}, f"Launched {count(keeper.launched, 'agent')}.")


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
