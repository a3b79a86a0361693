"""Merges a task here with the file's version of it, by what each was at the last import."""

import zlib
from collections.abc import Container
from dataclasses import dataclass, field

from oa_tui.core.base.files.jsontext import ABSENT, compact
from oa_tui.core.base.model import Json
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.task import DEFER_UNTIL, Task

_TEXTS = ("title", "description", "acceptanceCriteria", "design", "notes")
_VALUES = (*_TEXTS, "priority", "type", "assignee", "steps", DEFER_UNTIL, "status")
_WITH_THE_STATUS = ("status", "resolution", "blockedReason")
_LISTS = ("labels", "deps")
_USUAL = {"priority": 2, "type": "task", "status": "open"}
"""These are left out of a base, to keep it short."""


@dataclass
class Merged:
    base: Json
    """What to remember for the next import."""
    changes: Json = field(default_factory=dict)
    clashes: list[str] = field(default_factory=list)
    """The fields that both sides have changed. They stay as they are here."""


def base_of(record: Json) -> Json:
    """Returns enough of a task to tell later which fields have changed."""
    base: Json = {name: mark for name in _VALUES if (mark := _mark(record, name))}
    return base | {name: members for name in _LISTS if (members := list(_members(record, name)))}


def _mark(record: Json, name: str) -> str:
    value = record.get(name)
    if value in (None, "", [], _USUAL.get(name)):
        return ""
    if name == "status":
        return str(record.get("resolution") or value)
    text = value if isinstance(value, str) else compact(value)
    return f"{zlib.crc32(text.encode(errors='replace')):x}"


def _members(record: Json, name: str) -> Json:
    if name == "labels":
        return {label: label for label in record.get(name, ())}
    return {f"{d['id']}:{d['type']}".removesuffix(":blocks"): d for d in record.get(name, ())}


def merge(task: Task, theirs: Json, base: Json | None, forced: Container[str] = ()) -> Merged:
    """Returns what arrives from the file. In the `forced` fields, the file's side always wins.

    A status is never forced unless the file has changed it, so finished work is not reopened.
    """
    ours, merged = task.to_json(), Merged(base_of(theirs))
    is_guessed = base is None
    if base is None:
        base = _likely_base(task, theirs)
    for name in _VALUES:
        here, there, was = _mark(ours, name), merged.base.get(name, ""), base.get(name, "")
        is_forced = name in forced and (name != "status" or there != was)
        if here == there or (there == was and not is_forced):
            continue
        if name in ("assignee", "steps") and (task.session or here != was) and not is_forced:
            continue  # These follow the work that is done here.
        if _may_change(task, name, theirs) and (here == was or is_forced):
            names = _WITH_THE_STATUS if name == "status" else (name,)
            merged.changes |= {each: _value(theirs, each) for each in names}
        elif name != "status" or theirs["status"] == "closed" or here in ("", "blocked"):
            merged.clashes.append(name)
            if not is_guessed:  # So it is named until it is settled.
                merged.base[name] = was
    for name in _LISTS:
        merged.changes |= _merged_list(ours, theirs, name, base.get(name), name in forced)
    return merged


def _value(record: Json, name: str) -> object:
    return record.get(name, "" if name == "description" else ABSENT)


def _may_change(task: Task, name: str, theirs: Json) -> bool:
    """Tells whether the file may change a field. It ends no dispatch, and a claim only if done."""
    if name != "status":
        return True
    is_claimed = task.status in ("in_progress", "commit_pending") and bool(task.started_at)
    return not task.is_dispatched and (theirs["status"] == "closed" or not is_claimed)


def _merged_list(ours: Json, theirs: Json, name: str, base: object, is_forced: bool) -> Json:
    here, there = _members(ours, name), _members(theirs, name)
    was = set(map(str, base)) if isinstance(base, list) else set()
    kept = {key: member for key, member in here.items() if key in there or key not in was}
    kept |= {key: member for key, member in there.items() if is_forced or key not in was}
    return {} if kept.keys() == here.keys() else {name: list(kept.values())}


def _likely_base(task: Task, theirs: Json) -> Json:
    """Stands in where format 2 kept no base. A field with a time was changed here, by oa."""
    ours, times, there = task.to_json(), fieldtimes.of_task(task), base_of(theirs)
    base: Json = {}
    for name in _VALUES:
        if name in times and name != "status":
            base[name] = there.get(name, "")
        elif name == "status" and name in times:
            base[name] = "" if task.status != "open" else "unknown"
        elif _mark(ours, name):  # It may have been edited by hand.
            base[name] = "unknown"
    for name in _LISTS:
        if any(key.startswith(name) for key in times):
            base[name] = there.get(name, [])
    return base
