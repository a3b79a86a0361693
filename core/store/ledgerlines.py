"""Writes the ledger's lines for a draft: one for each task, TODO list and note in it."""

from oa_tui.core.base import clock
from oa_tui.core.base.files.jsontext import compact
from oa_tui.core.base.model import Json
from oa_tui.core.sessions import todofile
from oa_tui.core.store.draft import Draft, SessionEdit
from oa_tui.core.tasks import abridge, fieldtimes, history


def ledger_lines(draft: Draft) -> str:
    actor = draft.actor
    who: Json = {"ts": clock.iso(draft.now), "user": actor.name}
    more = {"session": actor.session, "person": actor.person, "change": draft.change_id}
    more = {key: value for key, value in more.items() if value} | draft.tags
    entries = [_task_entry(draft, task_id) for task_id in draft.task_lines]
    entries += [*map(_todo_entry, draft.sessions.values()), *draft.notes]
    return "".join(compact(who | entry | more) + "\n" for entry in entries if entry)


def _task_entry(draft: Draft, task_id: str) -> Json | None:
    before = draft.original(task_id)
    after = draft.record(task_id) if draft.task_lines[task_id] else None
    if before == after:
        return None
    versions = (draft.task(task_id) if after else None, draft.file.tasks.get(task_id))
    event = "task.created" if before is None else "task.deleted"
    if before and after:
        event, (before, after) = "task.updated", history.difference(before, after)
        before.pop(fieldtimes.KEY, None)
        after.pop(fieldtimes.KEY, None)
    desc = history.describe_task(before, after)
    entry = {"event": event, "desc": desc, "task": task_id, **abridge.sides(before, after)}
    # The difference need not name the holder, and a late close is judged by who held the task.
    if claim := next((t for t in versions if t and t.status == "in_progress" and t.holder), None):
        entry["claim"] = {"assignee": claim.assignee, "session": claim.session}
    return entry


def _todo_entry(edit: SessionEdit) -> Json | None:
    return edit.record and todofile.ledger_entry(edit.original, edit.record)
