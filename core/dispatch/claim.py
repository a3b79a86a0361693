"""Claims a task for an agent that is about to start, and takes that back if it never does."""

from oa_tui.core.base import clock, processes
from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.files.jsontext import ABSENT
from oa_tui.core.base.model import Json
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.rules import claims
from oa_tui.core.tasks.task import BRANCH_FIELDS, CLAIM_FIELDS, Task

FAILED, DISMISSED = "dispatch.failed", "dispatch.dismissed"
_FIELDS = (*CLAIM_FIELDS, *BRANCH_FIELDS, "handedBack")


def for_new_agent(
    draft: Draft,
    seen: Task,
    agent: str,
    stand_in: str,
    branch: tuple[str, str] | None,
    model: str | None = None,
) -> Json:
    """Has a stand-in session hold a task. Returns the fields as they were, for `take_back`.

    `seen` is the task as the caller judged it. `branch` is the task's branch and where it began;
    without one, the work is not reviewed.
    """
    record = draft.record(seen.id)
    before = {key: record[key] for key in _FIELDS if key in record}
    stand_in_fields = {"agent": agent, "state": "working", "launchedAt": clock.iso(draft.now)}
    stand_in_fields |= {"launchedFor": seen.id, "launchedAs": agent}
    draft.note_new_session(stand_in)
    draft.set_session(stand_in, stand_in_fields | {"process": processes.own_token()}, "mirror")
    for_session(draft, seen, agent, stand_in, branch)
    set_model(draft, seen.id, model)
    return before


def set_model(draft: Draft, task_id: str, model: str | None) -> None:
    """Records the chosen model for those who read the board. A resume goes by `origins`."""
    if model and draft.task(task_id).is_dispatched:
        draft.set(task_id, {"dispatch": draft.record(task_id)["dispatch"] | {"model": model}})


def for_session(
    draft: Draft, seen: Task, agent: str, session: str, branch: tuple[str, str] | None
) -> Task:
    """Gives a session a ready task, or one whose holder the caller has seen to be gone."""
    task = draft.task(seen.id)
    if task.status == "in_progress":
        if seen.status != "in_progress" or task.holder != seen.holder:
            raise claims.already_held(task)
        holder = {"assignee": agent, "session": session, "heldByPerson": ABSENT}
        draft.set(task.id, holder | {"startedAt": clock.iso(draft.now)})
    else:
        _check_is_one_piece(draft, task)
        tasks.move(draft, task.id, "in_progress", {"assignee": agent, "session": session})
        draft.set(task.id, {"heldByPerson": ABSENT, "handedBack": ABSENT})
    if branch is None:
        return draft.task(task.id)
    name, start = branch
    dispatch: Json = {"agent": agent}
    if task.assignee == agent and (task.status == "open" or task.went_to_its_assignee):
        dispatch["assigned"] = True
    return draft.set(task.id, {"dispatch": dispatch, "bookmark": name, "startCommit": start})


def _check_is_one_piece(draft: Draft, task: Task) -> None:
    if children := [child.id for child in draft.board.unfinished_children(task.id)]:
        raise invalid(
            f"{task.label} is done through its subtasks: {draft.board.names(children)}.",
            "Dispatch those instead.",
            task_id=task.id,
            check="pending_children",
            blocked_by=children,
        )


def take_back(draft: Draft, task_id: str, stand_in: str, before: Json) -> bool:
    """Puts a task back as it was, if the stand-in still holds it. Returns whether it did."""
    task = draft.board.tasks.get(task_id)
    if task is None or task.status != "in_progress" or task.session != stand_in:
        return False
    draft.origin, draft.needs_sending = "undo", True
    draft.set(task_id, {key: before.get(key, ABSENT) for key in _FIELDS})
    return True


def note_failure(draft: Draft, task_id: str, launch: str, error: OaError) -> None:
    """Records a launch that failed after it began, where Needs you finds it."""
    draft.note(FAILED, error.reason, task_id, error=error.to_json() | {"launch": launch})


def allow_another_launch(draft: Draft, task_id: str) -> None:
    """Lets a task that was handed back be launched like any other."""
    if draft.task(task_id).handed_back_by:
        draft.set(task_id, {"handedBack": ABSENT, "dispatch": ABSENT})


def dismiss_failure(draft: Draft, task_id: str) -> None:
    draft.note(DISMISSED, "dismissed a failed launch", task_id)
