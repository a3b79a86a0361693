"""Sets tasks aside: marks them blocked, puts them off, or closes them as not to be done."""

from collections.abc import Sequence

from oa_tui.core.base import clock
from oa_tui.core.base.errors import invalid
from oa_tui.core.base.files.jsontext import ABSENT
from oa_tui.core.store import person
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.task import DEFER_UNTIL, WONT_DO, Task


def block(draft: Draft, task_id: str, reason: str | None = None) -> Task:
    """Marks a task blocked. A reason replaces the one that it has, and an empty one removes it."""
    task = tasks.move(draft, task_id, "blocked")
    if reason is None or reason.strip() == (task.blocked_reason or ""):
        return task
    return draft.set(task_id, {"blockedReason": reason.strip() or ABSENT})


def put_off(draft: Draft, task_id: str, until: str | None) -> Task:
    """Keeps a task from being ready until a time. An empty one ends that."""
    if not (until or "").strip():
        return draft.set(task_id, {DEFER_UNTIL: ABSENT})
    try:
        moment = clock.until(until or "", draft.now)
    except ValueError as error:
        raise invalid(str(error), "Give one of those.", task_id=task_id) from None
    if moment <= draft.now:
        reason = f"{clock.local(moment)} has come already."
        raise invalid(reason, "Give a later time, or none to bring it back.", task_id=task_id)
    if (task := draft.task(task_id)).status not in ("open", "blocked"):
        reason = f"{task.label} is {task.status.replace('_', ' ')}, so it cannot be put off."
        raise invalid(reason, "Release or reopen it first.", task_id=task_id)
    tasks.move(draft, task_id, "open")
    return draft.set(task_id, {DEFER_UNTIL: clock.iso(moment)})


def wont_do(
    draft: Draft, task_id: str, reason: str | None = None, commits: Sequence[str] = ()
) -> Task:
    """Closes a task as not to be done. To every rule, and to other tools, it is simply closed.

    Only the person closes dispatched work unmerged. If an agent gives up, they review that.
    """
    task = draft.task(task_id)
    is_holder = not draft.actor.person and draft.actor.is_behind(task.assignee, task.session)
    if tasks.has_unmerged_work(draft, task) and not is_holder and draft.is_the_persons:
        draft.reviewed.add(task_id)
    task = tasks.close(draft, task_id, (reason or "").strip(), commits)
    if not task.closed:
        draft.warnings.append(
            f"{task.label} was dispatched, so it waits for a person's review instead."
        )
        return task
    _warn_of_an_open_pull_request(draft, task)
    return draft.set(task_id, {"resolution": WONT_DO})


def merged_elsewhere(
    draft: Draft, task_id: str, reason: str | None = None, commits: Sequence[str] = ()
) -> Task:
    """Closes a task whose work the person says has landed. Its worktree and branch stay."""
    person.require(draft.reader, draft.actor, "close work as merged")
    result = reason or draft.task(task_id).handed_in or None
    draft.reviewed.add(task_id)
    _warn_of_an_open_pull_request(draft, draft.task(task_id))
    return tasks.close(draft, task_id, result, commits)


def _warn_of_an_open_pull_request(draft: Draft, task: Task) -> None:
    if task.pull_request.get("state") == "open":
        where = task.pull_request_url or "its branch"
        draft.warnings.append(f"The pull request of {task.id} was last seen open: {where}")
