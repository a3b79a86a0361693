"""Starting, holding and finishing a task."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from oa_tui.core.actor import Actor
from oa_tui.core.board import Board
from oa_tui.core.errors import OaError, invalid
from oa_tui.core.models.config import AgentsConfig
from oa_tui.core.models.task import Task
from oa_tui.core.rules import ready


def already_held(task: Task) -> OaError:
    return OaError(
        "conflict",
        f"{task.label} is already in progress, held by {task.held_by}.",
        "Pick another task, or release this one first.",
        task_id=task.id,
        check="already_claimed",
        holder=task.holder,
    )


def check_from_open(old: Task | None, new: Task) -> None:
    if new.status == "in_progress" and old and old.status not in ("open", "in_progress"):
        raise invalid(
            f"{new.label} is {old.status}, and only an open task can start.",
            "Reopen it first.",
            task_id=new.id,
            check="start_from_open",
        )


def check_start(board: Board, old: Task | None, new: Task) -> None:
    """Only a ready, open task can become in progress."""
    check_from_open(old, new)
    starting = new.status == "in_progress" and not (old and old.status == "in_progress")
    if starting and (wait := ready.held_back(board, new)):
        raise not_ready(board, new, wait)


def not_ready(board: Board, task: Task, wait: ready.Wait) -> OaError:
    in_the_way = list(wait.blockers) or [wait.source.id]
    return OaError(
        "dependency_unmet",
        f"{task.label} is not ready: {ready.describe(board, task, wait, titles=True)}.",
        f"Finish {in_the_way[0]} first, or remove the dependency."
        if wait.blockers
        else f"Reopen {wait.source.id} first.",
        task_id=task.id,
        check="dependencies_ready",
        blocked_by=in_the_way,
    )


def check_others_claim(
    old: Task | None, new: Task | None, actor: Actor, held_before: Callable[[str], bool]
) -> None:
    """An agent cannot take over another's claim, and a former holder cannot end or delete it."""
    if not old or old.status != "in_progress" or not old.holder or not actor.holder:
        return
    if actor.is_behind(old.assignee, old.session):
        return
    if new and new.status == "in_progress":
        if new.holder != old.holder and not actor.person:
            raise already_held(old)
    elif (new is None or new.closed or not actor.person) and held_before(old.id):
        raise OaError(
            "conflict",
            f"Your claim on {old.label} was released, and {old.held_by} holds it now.",
            "Leave a comment with what you did, and take another task.",
            task_id=old.id,
            check="claim_lost",
            holder=old.holder,
        )


def check_reopening(old: Task | None, new: Task, actor: Actor) -> None:
    """Only its holder, a person, or a deliberate release makes a claimed task open again."""
    if old and old.status == "in_progress" and old.holder and new.status == "open":
        if not actor.person and not actor.is_behind(old.assignee, old.session):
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
    """No holder ends up over the limit with more than they had."""
    claimed = [task for task in changed if task.status == "in_progress" and task.holder]
    if not claimed:
        return
    had, has = by_holder(before), by_holder(after)
    for task in claimed:
        holder, limit = task.holder or "", config.limit(task.assignee)
        earlier = {held.id for held in had[holder]}
        if task.id not in earlier and len(has[holder]) > max(limit, len(earlier)):
            others = [held.id for held in has[holder] if held.id != task.id]
            raise OaError(
                "conflict",
                f"{task.held_by} already has {after.names(others)} in progress, "
                f"and the limit is {limit} at a time.",
                f"Close or release {others[0]} first.",
                task_id=task.id,
                check="single_in_progress",
                in_progress=others,
            )


def over_limit(board: Board, config: AgentsConfig) -> dict[str, list[Task]]:
    """Holders whom the file gives more tasks than they may have."""
    held = by_holder(board)
    return {name: ts for name, ts in held.items() if len(ts) > config.limit(ts[0].assignee)}
