"""Merges the versions of one task. Each field is judged by when that field changed."""

import hashlib
import math
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from oa_tui.core import clock
from oa_tui.core.files import jsontext
from oa_tui.core.files.jsontext import ABSENT, compact
from oa_tui.core.models import fieldtimes
from oa_tui.core.models.base import Json
from oa_tui.core.models.task import Task
from oa_tui.core.storage import taskfile, taskline

LISTS = ("labels", "deps", "commits", "comments", "learnings")
"""These take both sides' additions and removals."""
_CLAIM = ("assignee", "session", "startedAt", "heldByPerson", "dispatch", "machine")
_CLOSING = ("closedAt", "closeReason", "resolution", "blockedReason")
_BOOKKEEPING = ("id", "createdAt", "updatedAt", "closedAt", "startedAt", "heldByPerson")
"""A value that loses in one of these is not worth a comment."""


class Version(NamedTuple):
    """Holds one side's copy of a task."""

    task: Task
    line: bytes

    @property
    def record(self) -> Json:
        record: Json = jsontext.loads(self.line.strip())
        return record

    def with_fields(self, fields: Json) -> "Version":
        if not fields:
            return self
        line = jsontext.splice(self.line.strip(), fields)
        task = taskline.parse_line(line)
        return Version(task if isinstance(task, Task) else self.task, line)


def merge(base: Version | None, ours: Version, theirs: Version) -> tuple[bytes, bool]:
    """Returns the merged line, and whether a value lost. A comment keeps each value that did."""
    if ours.task == theirs.task or (base and theirs.task == base.task):
        return ours.line, False
    if base and ours.task == base.task:
        return theirs.line, False
    if base:
        ours, theirs = _without_going_back(ours, base), _without_going_back(theirs, base)
    older, newer = sorted((ours, theirs), key=lambda v: (taskfile.precedence(v.task), v.line))
    fields, lost = _merge_values(base.task if base else None, older, newer)
    for key in LISTS:
        united = _unite(key, *(_members(version, key) for version in (base, newer, older)))
        if united != list(_members(newer, key).values()):
            fields[key] = united
    if lost:
        comments = fields.get("comments", list(_members(newer, "comments").values()))
        notes = [note for note in _notes(lost, newer.task) if note not in comments]
        fields["comments"] = [*comments, *notes]
    times = fieldtimes.of_task(newer.task)
    for key, moment in fieldtimes.of_task(older.task).items():
        times[key] = max(moment, times.get(key, moment))
    if times != fieldtimes.of_task(newer.task):
        fields[fieldtimes.KEY] = fieldtimes.stored_form(times)
    return newer.with_fields(fields).line, bool(lost)


def with_edits_of(newer: Version, older: Version) -> Version:
    """Returns the newer copy with what the older one changed later, where no base is known.

    Only the times by field tell what that is. A comment keeps a value that may have lost.
    """
    new_times, old_times = fieldtimes.of_task(newer.task), fieldtimes.of_task(older.task)
    shared = (moment for key, moment in old_times.items() if new_times.get(key) == moment)
    parted = max(map(clock.seconds, shared), default=-math.inf)
    new, old = newer.record, older.record
    taken: Json = {}
    lost: Json = {}
    # Half of each side's status and claim would describe a state that never existed.
    state = ("status", *_CLAIM, *_CLOSING)
    for keys in [state, *((key,) for key in old_times if key not in (*state, "comments"))]:
        new_at, old_at = (
            max(clock.seconds(t.get(k)) for k in keys) for t in (new_times, old_times)
        )
        differing = [key for key in keys if old.get(key) != new.get(key)]
        if old_at > new_at:
            taken |= {key: old.get(key, ABSENT) for key in differing}
        if min(old_at, new_at) > parted:
            losing = new if old_at > new_at else old
            lost |= {k: losing[k] for k in differing if k in losing and k not in _BOOKKEEPING}
    if lost:
        taken["comments"] = [*_members(newer, "comments").values(), *_notes(lost, newer.task)]
    if later := {k: at for k, at in old_times.items() if k not in new_times or at > new_times[k]}:
        taken[fieldtimes.KEY] = fieldtimes.stored_form(new_times | later)
    return newer.with_fields(taken)


def _without_going_back(side: Version, base: Version) -> Version:
    """Returns a side without the values that it has only because an older copy was committed."""
    if not base.task.is_newer_than(side.task):
        return side
    since, stored = clock.seconds(side.task.updated_at), base.record
    keys = [k for k, moment in fieldtimes.of_task(base.task).items() if moment.timestamp() > since]
    if "status" in keys:
        keys += [*_CLAIM, *_CLOSING]
    return side.with_fields({key: stored.get(key, ABSENT) for key in keys})


def _merge_values(base: Task | None, older: Version, newer: Version) -> tuple[Json, Json]:
    """Returns the fields that the newer version takes from the older, and the values that lost."""
    was = base.to_json() if base else {}
    old, new = older.task.to_json(), newer.task.to_json()

    def both_changed(*keys: str) -> bool:
        base_values, old_values, new_values = ([r.get(k) for k in keys] for r in (was, old, new))
        return old_values != new_values and base_values not in (old_values, new_values)

    def last_change(task: Task, record: Json, keys: Iterable[str]) -> float:
        changed = [key for key in keys if record.get(key) != was.get(key)]
        return max(fieldtimes.when_changed(task, base, key) for key in changed)

    def older_changed_last(*keys: str) -> bool:
        return last_change(older.task, old, keys) > last_change(newer.task, new, keys)

    older_wins: dict[str, bool] = {}
    for key in old | new:
        if both_changed(key):
            older_wins[key] = older_changed_last(key)
        else:
            older_wins[key] = new.get(key) == was.get(key)
    older_wins["updatedAt"] = False
    if both_changed("assignee", "session"):
        # Half of each side's claim would name a holder that never existed.
        older_wins |= dict.fromkeys(_CLAIM, older_changed_last("status", "assignee", "session"))
    if both_changed("status"):
        # What came with the losing status goes with it.
        older_wins |= dict.fromkeys(_CLOSING, older_wins["status"])

    stored, taken, lost = older.record, {}, {}
    for key, from_older in older_wins.items():
        if key in LISTS or old.get(key) == new.get(key):
            continue
        if from_older:
            taken[key] = stored.get(key, ABSENT)
        losing = new.get(key) if from_older else old.get(key)
        if losing != was.get(key) and key not in _BOOKKEEPING:
            lost[key] = losing
    return taken, lost


def _members(version: Version | None, key: str) -> dict[str, Any]:
    """Returns a list's stored items, each under what it means however it is spelt."""
    if version is None or not getattr(version.task, key):
        return {}
    parsed = version.task.to_json()[key]
    stored = version.record.get(key)
    stored = stored if isinstance(stored, list) else parsed
    names = (compact([item["id"], item["type"]] if key == "deps" else item) for item in parsed)
    return dict(zip(names, stored, strict=True))


def _unite(key: str, old: dict[str, Any], one: dict[str, Any], other: dict[str, Any]) -> list[Any]:
    """Returns whatever either side added, without whatever either side removed."""
    both = one | other | one  # In the order of `one`, and with its spelling.
    items = [v for k, v in both.items() if k not in old or (k in one and k in other)]
    if key == "comments" and all(isinstance(item, dict) for item in items):
        items.sort(key=lambda comment: str(comment.get("createdAt")))
    return items


def _notes(lost: Json, task: Task) -> Iterable[Json]:
    when = clock.iso(task.updated_at or task.created_at or datetime.fromtimestamp(0, UTC))
    for key, value in lost.items():
        shown = value if isinstance(value, str) else compact(value)
        text = f"A merge kept the newer {key}. The other side had: {shown}"
        name = hashlib.sha256(f"{when}{text}".encode(errors="replace")).hexdigest()[:8]
        yield {"id": f"c-{name}", "text": text, "author": "oa merge", "createdAt": when}
