"""Tells the values that an older copy of the board merely still has from those that it edited.

An edit by hand has no time, so the copy would seem to have undone it on purpose.
"""

from collections import defaultdict
from functools import partial

from oa_tui.core.base import clock
from oa_tui.core.base.files.jsontext import ABSENT
from oa_tui.core.storage.exchange import dating, join, renumber
from oa_tui.core.storage.exchange.merge import Side
from oa_tui.core.storage.exchange.renumber import Identity
from oa_tui.core.storage.taskline import Version
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.fieldtimes import FIXED, LISTS


def starting_points(past: list[Version], theirs: Side, base: Side) -> Side:
    """Returns bases that have the copy's value for each field in which that is a past one."""
    by_task: dict[Identity, list[Version]] = defaultdict(list)
    for version in past:
        by_task[renumber.identity(version.task)].append(version)
    known = (key for key in base if key in by_task)
    return {key: _starting_point(by_task[key], theirs[key], base[key]) for key in known}


def _starting_point(past: list[Version], own: Version, base: Version) -> Version:
    """Takes each field from the version in which it is most like the copy's."""
    versions = [base, *_not_outdated(past, own)]
    origins = [version for version in versions if _can_have_led_to(version, own)]
    start = min(origins, key=lambda origin: len(_differing(own, origin)), default=base)
    # In a tie the copy's value wins, unless the base's came with a later `updatedAt`.
    if dating.is_anothers_edit(base.task) and not join.can_precede(base, own):
        versions.insert(0, start)
    values = {}
    for field in sorted(_untimed_edits(own, start) | _untimed_edits(own, base)):
        # A field that has a later time has been set again, even if to the same value.
        same_time = [version for version in versions if _has_one_time(field, own, version)]
        nearest = min(same_time, key=partial(_distance, field, own))
        values[field] = nearest.record.get(field, ABSENT)
    return start.with_fields(values)


def _not_outdated(past: list[Version], own: Version) -> list[Version]:
    """Drops the versions before the one to which the copy's latest timed change was made."""
    earlier = [version for version in past if _last_timed(version) < _last_timed(own)]
    later = [version for version in past if _last_timed(version) >= _last_timed(own)]
    return [*later, max(earlier, key=_last_timed)] if earlier else later


def _last_timed(version: Version) -> float:
    times = fieldtimes.of_task(version.task).values()
    return max(map(clock.seconds, times), default=clock.seconds(None))


def _can_have_led_to(version: Version, own: Version) -> bool:
    """Whether edits with no time can have led to the copy. A tool may have dropped its times."""
    times = fieldtimes.of_task(own.task)
    has_its_times = not times or times == fieldtimes.of_task(version.task)
    return has_its_times and join.can_precede(version, own)


def _differing(one: Version, other: Version) -> set[str]:
    values, others = one.task.to_json(), other.task.to_json()
    return {key for key in (values | others).keys() - FIXED if values.get(key) != others.get(key)}


def _distance(field: str, one: Version, other: Version) -> int:
    """Counts the members of a list that only one version has. Another field differs or does not."""
    values, others = one.task.to_json(), other.task.to_json()
    if field in LISTS:
        here, there = (fieldtimes.members(each, field).keys() for each in (values, others))
        return len(here ^ there)
    return int(values.get(field) != others.get(field))


def _untimed_edits(one: Version, other: Version) -> set[str]:
    """Names the fields in which two versions of a task have different values, but one time."""
    return {key for key in _differing(one, other) if _has_one_time(key, one, other)}


def _has_one_time(field: str, one: Version, other: Version) -> bool:
    return fieldtimes.of_task(one.task).get(field) == fieldtimes.of_task(other.task).get(field)
