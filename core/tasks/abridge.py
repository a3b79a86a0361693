"""Shortens the record of a change to a long list or text, so that it is the size of the change."""

from typing import Any, NamedTuple

from oa_tui.core.base.files.jsontext import compact

Json = dict[str, Any]

_SHORT = 1000
"""A value of up to this many characters of JSON is recorded whole, which is easier to read."""


class Abridged(NamedTuple):
    """The fields before and after a change, with each long value cut down to what differs."""

    before: Json
    after: Json
    parts: Json
    """For each field that holds only the part that changed: `at`, which is where that part starts
    or the index of each of its items, and `crc`, a checksum of the whole new value."""


def abridge(before: Json, after: Json) -> Abridged:
    """Cuts each long list or text that is on both sides down to the part that differs."""
    result = Abridged(dict(before), dict(after), {})
    for key in before.keys() & after.keys():
        old, new = before[key], after[key]
        if isinstance(old, list | str) and type(old) is type(new) and len(compact(old)) > _SHORT:
            result.before[key], result.after[key], at = _differing_part(old, new)
            result.parts[key] = {"at": at, "crc": _checksum(new)}
    return result


def sides(before: Json | None, after: Json | None) -> Json:
    """Returns a ledger entry's `before` and `after`, and `parts` if either is cut down."""
    if before is None or after is None:
        return {"before": before, "after": after}
    short = abridge(before, after)
    members = {"before": short.before, "after": short.after}
    if short.parts:
        members["parts"] = short.parts
    return members


def earlier_value(change: Abridged, key: str, value: Any) -> Any:
    """Returns the whole old value of an abridged field, given the whole new one.

    Raises ValueError if `value` is not what the change left.
    """
    part = change.parts[key]
    if not isinstance(part, dict) or part.get("crc") != _checksum(value):
        raise ValueError(f"{key} has changed since")
    old, new, at = change.before[key], change.after[key], part["at"]
    if isinstance(at, int):
        return value[:at] + old + value[at + len(new) :]
    items = list(value)
    for index, item in zip(at, old, strict=True):
        items[index] = item
    return items


def _differing_part(old: Any, new: Any) -> tuple[Any, Any, int | list[int]]:
    if isinstance(old, list) and len(old) == len(new):
        indexes = [index for index, item in enumerate(old) if item != new[index]]
        return [old[index] for index in indexes], [new[index] for index in indexes], indexes
    start = _shared_length(old, new)
    end = _shared_length(old[start:][::-1], new[start:][::-1])
    return old[start : len(old) - end], new[start : len(new) - end], start


def _shared_length(one: Any, other: Any) -> int:
    """Returns how many items two sequences have in common at their start."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        if one[low:middle] == other[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def _checksum(value: Any) -> int:
    import zlib  # Imported late, as hooks seldom call this function.

    return zlib.crc32(compact(value).encode())
