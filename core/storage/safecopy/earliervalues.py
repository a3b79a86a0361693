"""Tells the values that an older copy of the board merely still has from those that it edited.

An edit by hand has no time, so the copy would seem to have undone it on purpose.
"""

from collections import defaultdict

from oa_tui.core.base.files.jsontext import ABSENT
from oa_tui.core.storage.exchange import renumber
from oa_tui.core.storage.exchange.join import changed_at
from oa_tui.core.storage.exchange.merge import Side
from oa_tui.core.storage.exchange.renumber import Identity
from oa_tui.core.storage.taskline import Version
from oa_tui.core.tasks import fieldtimes


def starting_points(past: list[Version], theirs: Side, base: Side) -> Side:
    """Returns bases that have the copy's value for each field in which that is a past one."""
    by_task: dict[Identity, list[Version]] = defaultdict(list)
    for version in past:
        by_task[renumber.identity(version.task)].append(version)
    known = (key for key in base if key in by_task)
    return {key: _starting_point(by_task[key], theirs[key], base[key]) for key in known}


def _starting_point(past: list[Version], own: Version, base: Version) -> Version:
    # A base that is newer than the copy could hide the copy's own edits.
    as_old = (each for each in past if changed_at(each) == changed_at(own) < changed_at(base))
    start, as_they_were = next(as_old, base), set[str]()
    for version in past:
        # A field that has a later time has been set again, even if to the same value.
        as_they_were |= _same_time(own, version) - untimed_edits(own, version)
    start = _with_values_of(own, untimed_edits(own, start) & as_they_were, start)
    return _with_values_of(base, untimed_edits(own, base) - as_they_were, start)


def _with_values_of(source: Version, fields: set[str], version: Version) -> Version:
    return version.with_fields({key: source.record.get(key, ABSENT) for key in sorted(fields)})


def untimed_edits(one: Version, other: Version) -> set[str]:
    """Names the fields in which two versions of a task have different values, but one time."""
    values, others = one.task.to_json(), other.task.to_json()
    return {key for key in _same_time(one, other) if values.get(key) != others.get(key)}


def _same_time(one: Version, other: Version) -> set[str]:
    times, others = fieldtimes.of_task(one.task), fieldtimes.of_task(other.task)
    fields = (one.record | other.record).keys() - fieldtimes.FIXED
    return {key for key in fields if times.get(key) == others.get(key)}
