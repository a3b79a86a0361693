"""Reads and writes `changedAt`, which says when each thing on a task last changed.

A thing is a field, such as `title`, or one member of a list, such as `labels:api`. A member that
has a time and is not in its list was removed then. `exchange.join` goes by these times.
"""

import random
import zlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from oa_tui.core.base import clock
from oa_tui.core.base.files.jsontext import compact
from oa_tui.core.base.model import Json
from oa_tui.core.tasks.task import CHANGED_AT, CLAIM_FIELDS, Task

KEY = CHANGED_AT
EXISTENCE = "id"
"""The name under which a task records when it was put back, after a deletion or archiving."""
OVERRULED = "overruled:"
"""Starts the name of an entry that holds the time of a status which lost to a synced claim."""

STATE = (*CLAIM_FIELDS, "review", "closedAt", "closeReason", "resolution", "blockedReason")
"""The fields that a merge takes together from one copy, as a mix of two never existed."""
LISTS = ("labels", "deps", "commits", "comments", "learnings")
LOGS = ("comments", "learnings")
"""Lists whose members are all different, so that one needs no time until it is removed."""
FIXED = ("id", "createdAt", "updatedAt", "renumberedFrom", KEY)
"""The fields that never get a time of their own."""
WITH_THE_STATUS = ("startedAt", "closedAt", "heldByPerson")
"""The fields that change only as a side effect of a new status."""

_REPLACED = "_replaced"
_REPLACED_KEPT = 12
_FAR_BEHIND = timedelta(minutes=1)

Times = dict[str, datetime]


def timed(keys: Iterable[str]) -> list[str]:
    """Returns the fields, among these, that do not merely change along with another."""
    return [key for key in keys if key not in ("updatedAt", KEY, *WITH_THE_STATUS)]


def of_task(task: Task | None) -> Times:
    """Returns the times that a task records. Whatever is not a time is left out."""
    stored = task.changed_at if task else None
    if not stored:
        return {}
    return {name: moment for name, text in stored.items() if (moment := _time(text))}


def status_since(task: Task) -> float:
    """Returns when a task got its status, in seconds. Failing that, when it last changed."""
    return clock.seconds(of_task(task).get("status") or task.updated_at)


def replaced(task: Task) -> set[datetime] | None:
    """Returns the times of the latest values that later ones have replaced on this copy.

    They tell a change that a copy has seen from one that it has not. Format 2 kept none.
    """
    texts = (task.changed_at or {}).get(_REPLACED)
    return set(filter(None, map(_time, texts))) if isinstance(texts, list) else None


def _time(text: object) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if isinstance(text, str) and (moment := clock.parse(text)).year < datetime.max.year:
            return moment  # Nothing could be later than a time in the last year.
    return None


def history(task: Task) -> set[datetime]:
    """Returns the time of each change that a copy is known to have seen."""
    return {*of_task(task).values(), *(replaced(task) or ())}


def has_seen(task: Task, moments: Iterable[datetime]) -> bool:
    """Tells whether a copy has seen these changes. One older than it remembers counts as seen."""
    known, earlier = history(task), replaced(task) or set()
    horizon = min(earlier) if len(earlier) >= _REPLACED_KEPT else None
    return all(moment in known or (horizon and moment < horizon) for moment in moments)


def stored_form(times: Times, earlier: Iterable[datetime]) -> Json:
    """Returns `changedAt` for these times. It remembers the latest few of the `earlier` ones."""
    gone = sorted(set(earlier) - set(times.values()))[-_REPLACED_KEPT:]
    named = {name: clock.iso(times[name]) for name in sorted(times)}
    return named | {_REPLACED: list(map(clock.iso, gone))}


def stamped(task: Task, names: Iterable[str], moment: datetime) -> Json:
    """Returns a task's `changedAt`, once these things have changed at that moment."""
    return stored_form(of_task(task) | dict.fromkeys(names, moment), history(task))


def latest(task: Task) -> datetime | None:
    """Returns when anything on a task last changed. A time in the year 9999 is no real one."""
    moments = (task.created_at, task.updated_at, *of_task(task).values())
    return max((each for each in moments if each and each.year < datetime.max.year), default=None)


def next_time(task: Task, now: datetime) -> datetime:
    """Returns the time for a change to a task: later than all on it, whatever the clock says."""
    moment = clock.after(latest(task), now.replace(microsecond=now.microsecond // 1000 * 1000))
    if moment - now > _FAR_BEHIND:
        # Or two machines with slow clocks would give their different changes the same time.
        moment += timedelta(milliseconds=random.randrange(10_000))
    return moment


def members(values: Json, key: str) -> dict[str, Any]:
    """Returns a list's members by name, given a task's `to_json`."""
    return {member_name(key, item): item for item in values.get(key) or ()}


def member_name(key: str, item: Any) -> str:
    if key == "deps":
        return f"deps:{item['type']}:{item['id']}"
    if key in LOGS:  # Other tools number theirs, so an id alone can name two.
        content = compact(dict(sorted(item.items()))).encode()
        return f"{key}:{item.get('id') or ''}:{zlib.crc32(content):08x}"
    return f"{key}:{item}"


def differing(old: Task, new: Task, keys: Iterable[str]) -> list[str]:
    """Names the things to give a time, when these fields of a task have changed."""
    keys = [key for key in keys if key not in FIXED]
    names = timed(keys)
    if not set(names).intersection(STATE):
        names = keys
    if lists := [key for key in keys if key in LISTS]:
        before, after, times = old.to_json(), new.to_json(), of_task(old)
        for key in lists:
            was, now = members(before, key).keys(), members(after, key).keys()
            added = [name for name in now - was if key not in LOGS or name in times]
            names = [*names, *added, *(was - now)]
    return names
