"""Gives times to the edits that carry none: those of an editor, another tool, or format 2's lists.

Only this needs a merge's base. Such an edit shows as a value that differs from the base's, although
its time does not.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta

from oa_tui.core.base import clock
from oa_tui.core.base.model import Json
from oa_tui.core.storage import tombstones
from oa_tui.core.storage.exchange.join import changed_at
from oa_tui.core.storage.taskline import Version
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.fieldtimes import FIXED, LISTS, LOGS, STATE, Times
from oa_tui.core.tasks.task import Task

FirstSeen = Callable[[Version], datetime | None]
"""Says when oa first saw an edit that was made here. One from elsewhere may be of any age."""

_TICK = timedelta(milliseconds=1)
_EPOCH = datetime.fromtimestamp(0, UTC)


def dated(version: Version, base: Version, first_seen: FirstSeen | None = None) -> Version:
    """Returns a copy of a task with a time on each edit that it has made to the base."""
    if version.task == base.task or tombstones.is_one(version) or tombstones.is_one(base):
        return version
    if changed_at(version) < changed_at(base) and is_anothers_edit(base.task):
        return base  # It is an older copy, and what the base has changed since is not recorded.
    own, times = fieldtimes.of_task(version.task), fieldtimes.of_task(base.task)
    descends = _descends(version.task, base.task)
    if descends and not own:
        own = dict(times)  # Another tool has dropped the field that it does not know.
    earlier = fieldtimes.history(version.task)
    if descends:
        earlier |= fieldtimes.history(base.task)
    found: Times = {}
    for name, field in _untimed_edits(version.task, base.task, own, descends=descends):
        found[name] = _time_of(field, version, base, own, first_seen)
    stored = fieldtimes.stored_form(own | found, earlier)
    if not own | found or stored == version.task.changed_at:
        return version
    return version.with_fields({fieldtimes.KEY: stored})


def dated_without_a_base(newer: Version, older: Version) -> tuple[Version, Version]:
    """Returns two copies with times on the fields in which they differ and that have none.

    No one can tell which changed such a field, so each copy's `updatedAt` stands in.
    """
    if tombstones.is_one(newer) or tombstones.is_one(older):
        return newer, older
    values = [each.task.to_json() for each in (newer, older)]
    times = [fieldtimes.of_task(each.task) for each in (newer, older)]
    names = [
        name
        for keys in _fields_of(*values)
        if all(times[0].get(key) == times[1].get(key) for key in keys)
        for name in keys
        if values[0].get(name) != values[1].get(name)
    ]

    def stamped(version: Version) -> Version:
        stored = fieldtimes.stamped(version.task, names, just_after(version))
        return version.with_fields({fieldtimes.KEY: stored} if names else {})

    return stamped(newer), stamped(older)


def put_back(
    version: Version,
    removed: Version,
) -> Version:
    """Returns a task that outlives its tombstone, or its copy in the archive."""
    if changed_at(version) > changed_at(removed):
        return version
    stored = fieldtimes.stamped(version.task, [fieldtimes.EXISTENCE], just_after(removed))
    return version.with_fields({fieldtimes.KEY: stored})


def just_after(version: Version) -> datetime:
    return (fieldtimes.latest(version.task) or _EPOCH) + _TICK


def is_anothers_edit(task: Task) -> bool:
    """Tells whether a tool has moved `updatedAt` on without recording what it changed."""
    recorded = map(clock.seconds, fieldtimes.of_task(task).values())
    return all(clock.seconds(task.updated_at) > moment for moment in recorded)


def _descends(task: Task, base: Task) -> bool:
    """Tells whether a copy was made from the base, and is not an older one or a rival."""
    own = fieldtimes.of_task(task)
    if fieldtimes.replaced(task) is not None:
        return fieldtimes.has_seen(task, fieldtimes.history(base))
    if not own:
        return not base.is_newer_than(task)
    return all(name in own and own[name] >= at for name, at in fieldtimes.of_task(base).items())


def _fields_of(one: Json, other: Json) -> list[tuple[str, ...]]:
    return [STATE, *((key,) for key in one | other if key not in (*FIXED, *STATE, *LISTS))]


def _untimed_edits(
    task: Task, base: Task, own: Times, *, descends: bool
) -> Iterator[tuple[str, str]]:
    """Yields the name of each thing that was edited without a new time, and its field."""
    now, was, times = task.to_json(), base.to_json(), fieldtimes.of_task(base)
    for keys in _fields_of(now, was):
        # Where a status has a new time, what went with it changed then.
        if own.get(keys[0]) == times.get(keys[0]):
            same_time = (key for key in keys if own.get(key) == times.get(key))
            is_rival = (
                keys is STATE and not descends and any(own.get(k) != times.get(k) for k in keys)
            )
            if not is_rival:
                yield from ((key, key) for key in same_time if now.get(key) != was.get(key))
    for key in LISTS:
        is_behind = clock.seconds(own.get(key)) < clock.seconds(times.get(key))
        # Format 2 gave a list one time, so there a member that differs says nothing.
        if now.get(key) != was.get(key) and not is_behind:
            here, there = (fieldtimes.members(each, key).keys() for each in (now, was))
            names = here ^ there
            if key in LOGS:  # A copy that is no descendant may never have had the member.
                names = {n for n in names if n in own or (n in there and descends)}
            yield from ((name, key) for name in names if own.get(name) == times.get(name))


def _time_of(
    field: str, version: Version, base: Version, own: Times, first_seen: FirstSeen | None
) -> datetime:
    """Returns when an edit counts from: later than its base, and no later than is known."""
    task, earliest = version.task, just_after(base)
    hints = []
    if field in LISTS and fieldtimes.replaced(task) is None:
        hints.append(own.get(field))
    if is_anothers_edit(task):
        if field in STATE:
            hints.append(task.closed_at if task.closed else task.started_at)
        hints.append(task.updated_at)
    for moment in hints:
        if moment and moment >= earliest:
            return moment
    return max(earliest, (first_seen and first_seen(version)) or earliest)
