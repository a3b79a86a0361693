"""Joins two copies of one task: of each thing on it, the latest change wins.

The merge driver, sync, the safe copy and the repair of conflicts all come here. `join` gives the
same task in any order and any number of times. It takes no base, so it sees a change that went
back to an earlier value like any other.
"""

import hashlib
from collections.abc import Iterator, Set
from datetime import datetime
from functools import reduce
from typing import Any, NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.files.jsontext import ABSENT, compact
from oa_tui.core.base.model import Json
from oa_tui.core.storage import tombstones
from oa_tui.core.storage.taskline import Version
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.fieldtimes import FIXED, LISTS, LOGS, OVERRULED, STATE, Times


class _Copy(NamedTuple):
    version: Version
    values: Json
    """Each field as it is understood, however the line spells it."""
    times: Times

    @classmethod
    def of(cls, version: Version) -> "_Copy":
        return cls(version, version.task.to_json(), fieldtimes.of_task(version.task))

    def time(self, name: str) -> float:
        return clock.seconds(self.times.get(name))

    def stored_members(self, key: str) -> dict[str, Any]:
        parsed, stored = self.values.get(key) or [], self.version.record.get(key)
        items = stored if isinstance(stored, list) and len(stored) == len(parsed) else parsed
        names = (fieldtimes.member_name(key, item) for item in parsed)
        return dict(zip(names, items, strict=True))


def join(one: Version, other: Version) -> Version:
    """Joins two copies, of which either may be a tombstone. A task goes unless it changed later.

    A tombstone keeps what it wins over, as a still later edit would bring that back.
    """
    stones = [each for each in (one, other) if tombstones.is_one(each)]
    contents = [each for each in (one, other) if each not in stones]
    contents += filter(None, map(tombstones.unseen, stones))
    content = reduce(_join_tasks, contents) if contents else None
    if content and all(changed_at(content) > changed_at(stone) for stone in stones):
        return content
    bare = (tombstones.with_unseen(stone, None) for stone in stones)
    return tombstones.with_unseen(max(bare, key=_age), content)


def changed_at(version: Version) -> float:
    """Returns when a task last changed in any way, or was deleted."""
    return clock.seconds(fieldtimes.latest(version.task))


def can_precede(start: Version, *copies: Version) -> bool:
    """Tells whether a version of a task is old enough for these copies to have come from it."""
    return all(changed_at(start) <= changed_at(copy) for copy in copies)


def _age(version: Version) -> tuple[float, bytes]:
    return changed_at(version), version.line


def _join_tasks(one: Version, other: Version) -> Version:
    """Writes what the older copy wins into the newer one's line."""
    older, newer = map(_Copy.of, sorted((one, other), key=_age))
    times = {name: _later(older, newer, name) for name in older.times | newer.times}
    fields: Json = {}
    for keys, winner, _ in _contests(older, newer):
        if winner is older:
            taken = (key for key in keys if older.values.get(key) != newer.values.get(key))
            fields |= {key: older.version.record.get(key, ABSENT) for key in taken}
        times = {name: moment for name, moment in times.items() if name not in keys}
        times |= {key: winner.times[key] for key in keys if key in winner.times}
    for key in LISTS:
        if older.values.get(key) != newer.values.get(key):
            fields |= _joined_list(key, older, newer)
    if clock.seconds(older.version.task.updated_at) > clock.seconds(newer.version.task.updated_at):
        fields["updatedAt"] = older.version.record["updatedAt"]
    earlier = fieldtimes.history(one.task) | fieldtimes.history(other.task)
    stored = fieldtimes.stored_form(times, earlier)
    if stored != fieldtimes.stored_form(newer.times, fieldtimes.history(newer.version.task)):
        fields[fieldtimes.KEY] = stored
    return newer.version.with_fields(fields)


def _later(one: _Copy, other: _Copy, name: str) -> datetime:
    return max(copy.times[name] for copy in (one, other) if name in copy.times)


def _contests(one: _Copy, other: _Copy) -> Iterator[tuple[tuple[str, ...], _Copy, _Copy]]:
    """Yields the status with its claim, and each other field, with its winner and its loser."""
    overruled = _overruled(one, other)

    def rank(copy: _Copy, keys: tuple[str, ...]) -> tuple[object, ...]:
        stands = keys is not STATE or copy.times.get("status") not in overruled
        times = [copy.time(key) for key in keys]
        # The rest of a claim counts only where the status is one and the same. Values break a tie.
        is_closed = keys is STATE and copy.version.task.closed
        values = compact([copy.values.get(key) for key in keys])
        return stands, times[0], max(times), is_closed, values, times

    fields = (key for key in one.values | other.values if key not in (*FIXED, *STATE, *LISTS))
    for keys in (STATE, *((key,) for key in fields)):
        if rank(one, keys) > rank(other, keys):
            yield keys, one, other
        else:
            yield keys, other, one


def _overruled(one: _Copy, other: _Copy) -> set[datetime]:
    return {at for name, at in (one.times | other.times).items() if name.startswith(OVERRULED)}


def _joined_list(key: str, older: _Copy, newer: _Copy) -> Json:
    """Returns the field for a list, unless the newer copy's will do."""
    first, second = sorted((newer, older), key=lambda c: (c.time(key), compact(c.values.get(key))))
    ours, theirs = second.stored_members(key), first.stored_members(key)

    def stays(name: str) -> bool:
        return max((second.time(name), name in ours), (first.time(name), name in theirs))[1]

    kept = {name: item for name, item in (theirs | ours).items() if stays(name)}
    if kept.keys() == ours.keys():
        kept = ours
    elif kept.keys() == theirs.keys():
        kept = theirs
    elif key in LOGS:
        kept = dict(sorted(kept.items(), key=lambda pair: _written_at(pair[1])))
    else:
        kept = dict(sorted(kept.items(), key=lambda p: max(first.time(p[0]), second.time(p[0]))))
    return {} if list(kept) == list(newer.stored_members(key)) else {key: list(kept.values())}


def _written_at(item: object) -> str:
    return str(item.get("createdAt") or "") if isinstance(item, dict) else ""


def comments_on_losses(
    one: Version, other: Version, guessed: Set[datetime] = frozenset()
) -> list[Json]:
    """Returns a comment for each value that loses to a change which was made without seeing it.

    `guessed` has the times that this merge gave to edits by hand. Two sides share one by chance.
    """
    if tombstones.is_one(one) or tombstones.is_one(other):
        return []
    comments = []
    for keys, winner, loser in _contests(_Copy.of(one), _Copy.of(other)):
        moments = [loser.times[key] for key in keys if key in loser.times]
        is_a_tie = all(winner.time(key) == loser.time(key) for key in keys)
        if keys is STATE and loser.times.get("status") in _overruled(winner, loser):
            continue  # Sync has said so already.
        was_seen = guessed.isdisjoint(moments) and fieldtimes.has_seen(winner.version.task, moments)
        if is_a_tie or not was_seen:
            for key in keys:
                value = loser.values.get(key)
                is_worth_it = key in loser.times and key not in fieldtimes.WITH_THE_STATUS
                if is_worth_it and value != winner.values.get(key):
                    shown = value if isinstance(value, str) else compact(value)
                    text = f"A merge kept the newer {key}. The other side had: {shown}"
                    comments.append(comment("oa merge", text, max(moments)))
    return comments


def comment(author: str, text: str, moment: datetime) -> Json:
    """Returns a comment that is the same on every machine that comes to write it."""
    when = clock.iso(moment)
    name = hashlib.sha256(f"{when}{text}".encode(errors="replace")).hexdigest()[:8]
    return {"id": f"c-{name}", "text": text, "author": author, "createdAt": when}


def with_comments(version: Version, comments: list[Json]) -> Version:
    known = {each.id for each in version.task.comments}
    if not (new := [each for each in comments if each["id"] not in known]):
        return version
    own = _Copy.of(version).stored_members("comments").values()
    return version.with_fields({"comments": sorted([*own, *new], key=_written_at)})
