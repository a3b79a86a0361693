"""Checks the rules for starting, holding and finishing a task."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError, conflict, invalid
from oa_tui.core.project.config import AgentsConfig
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task


def already_held(task: Task, machine: str | None = None) -> OaError:
    """Returns the refusal for a task that is taken. `machine` names another clone that has it."""
    where = f" on {machine}" if machine else ""
    return conflict(
        f"{task.label} is already in progress{where}, held by {task.held_by}.",
        "Pick another task, or release this one first.",
        task_id=task.id,
        check="already_claimed",
        holder=task.holder,
        machine=machine,
    )


def check_from_open(old: Task | None, new: Task) -> None:
    if new.status == "in_progress" and old and old.in_review:
        if new.holder == old.holder:  # It goes back to its holder.
            return
        raise invalid(
            f"{new.label} waits for review, so it cannot start.",
            "Review it, and accept it or send it back.",
            task_id=new.id,
            check="in_review",
        )
    if new.status == "in_progress" and old and old.status not in ("open", "in_progress"):
        raise invalid(
            f"{new.label} is {old.status}, and only an open task can start.",
            "Reopen it first.",
            task_id=new.id,
            check="start_from_open",
        )


def check_start(board: Board, old: Task | None, new: Task) -> None:
    """Refuses to start a task that is not both open and ready."""
    check_from_open(old, new)
    starting = new.status == "in_progress" and not (old and old.status == "in_progress")
    if starting and (wait := ready.held_back(board, new)):
        raise not_ready(board, new, wait)


def not_ready(board: Board, task: Task, wait: ready.Wait) -> OaError:
    in_the_way = list(wait.blockers) or [wait.source.id]
    if wait.blockers:
        remedy = f"Finish {in_the_way[0]} first, or remove the dependency."
    else:
        remedy = f"Reopen {wait.source.id} first."
    return OaError(
        "dependency_unmet",
        f"{task.label} is not ready: {ready.describe(board, task, wait, titles=True)}.",
        remedy,
        task_id=task.id,
        check="dependencies_ready",
        blocked_by=in_the_way,
    )


def _is_anothers(task: Task, actor: Actor) -> bool:
    """Tells whether a task is in progress, and held by someone other than the actor."""
    held = task.status == "in_progress" and task.holder is not None
    return held and not actor.is_behind(task.assignee, task.session)


def check_takeover(old: Task, new: Task, actor: Actor) -> None:
    """Refuses an agent that gives another's claim to someone else."""
    if actor.holder and not actor.person and _is_anothers(old, actor):
        if new.status == "in_progress" and new.holder != old.holder:
            raise already_held(old)


def check_lost_claim(
    old: Task, new: Task | None, actor: Actor, held_before: Callable[[str], bool]
) -> None:
    """Refuses a former holder who ends the present holder's claim. A person may release it."""
    if not actor.holder or not _is_anothers(old, actor) or (new and new.status == "in_progress"):
        return
    if (new is None or new.closed or not actor.person) and held_before(old.id):
        raise conflict(
            f"Your claim on {old.label} was released, and {old.held_by} holds it now.",
            "Leave a comment with what you did, and take another task.",
            task_id=old.id,
            check="claim_lost",
            holder=old.holder,
        )


def check_reopening(old: Task, new: Task, actor: Actor) -> None:
    """Refuses to make a claimed task open again, unless its holder or a person does it."""
    if new.status == "open" and not actor.person and _is_anothers(old, actor):
        raise already_held(old)


def by_holder(board: Board) -> dict[str, list[Task]]:
    held = defaultdict(list)
    for task in board.in_progress:
        if task.holder:
            held[task.holder].append(task)
    return held


def check_limits(
    before: Board, after: Board, changed: Iterable[Task], config: AgentsConfig
) -> None:
    """Refuses a change that leaves a holder over the limit, and with more tasks than before."""
    claimed = [task for task in changed if task.status == "in_progress" and task.holder]
    if not claimed:
        return
    had, has = by_holder(before), by_holder(after)
    for task in claimed:
        holder, limit = task.holder or "", config.limit(task.assignee)
        earlier = {held.id for held in had[holder]}
        if task.id not in earlier and len(has[holder]) > max(limit, len(earlier)):
            others = [held.id for held in has[holder] if held.id != task.id]
            raise conflict(
                f"{task.held_by} already has {after.names(others)} in progress, "
                f"and the limit is {limit} at a time.",
                f"Close or release {others[0]} first.",
                task_id=task.id,
                check="single_in_progress",
                in_progress=others,
            )


def over_limit(board: Board, config: AgentsConfig) -> dict[str, list[Task]]:
    """Returns the holders to whom the file gives more tasks than they may have."""
    held = by_holder(board)
    return {name: ts for name, ts in held.items() if len(ts) > config.limit(ts[0].assignee)}
