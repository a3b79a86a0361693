"""Keeps a worker's failures in its session's file, each until its task is tried again."""

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import shorten
from oa_tui.core.sessions.failures import KEY, Failure, of
from oa_tui.core.store.draft import Draft

_KEPT_WHOLE = 10
_MAX_TEXT = 4000


def with_one(draft: Draft, session_id: str, error: OaError) -> Json:
    """Returns the session's fields with this failure in place of its task's last."""
    given = error.to_json() | {"at": clock.iso(draft.now)}
    record = {key: shorten(str(given.get(key) or ""), _MAX_TEXT) for key in Failure._fields}
    record["output"] = str(given.get("output") or given.get("error_message") or "")[-_MAX_TEXT:]
    records = [*(without(draft, session_id, error.task_id)[KEY] or ()), record]
    # None is dropped, as a run takes that for a request to try again. The ledger has the rest.
    for old in records[:-_KEPT_WHOLE]:
        old |= {"reason": shorten(old["reason"], 200), "output": ""}
    return {KEY: records}


def without(draft: Draft, session_id: str, task_id: str | None) -> Json:
    """Returns the session's fields with no failure of this task, or of one that is finished."""
    kept = [each for each in of(draft.session(session_id)) if each.task_id != task_id]
    if kept:
        unfinished = set(draft.board.unfinished.ids)
        kept = [each for each in kept if each.task_id in unfinished]
    return {KEY: [each._asdict() for each in kept] or None}
