"""Checks the task fields that a caller may set. A misspelt one is an error."""

from collections.abc import Callable, Mapping
from typing import Any, TypedDict

from oa_tui.core import clock
from oa_tui.core.errors import invalid
from oa_tui.core.files.limits import check_object_count
from oa_tui.core.models.base import Json, without_blanks
from oa_tui.core.models.task import read_priority
from oa_tui.core.text import shorten, slug, split_list


class Link(TypedDict):
    id: str
    type: str


def _expect(value: Any, kind: Any, what: str) -> Any:
    if not isinstance(value, kind) or isinstance(value, bool):
        raise ValueError(f"expected {what}, not {shorten(repr(value), 40)}")
    return value


def _text(value: Any) -> str:
    return str(_expect(value, str, "text"))


def _name(value: Any) -> str | None:
    return _text(value).strip() or None


def _word(value: Any) -> str:
    if not (word := slug(_text(value))):
        raise ValueError("it cannot be empty")
    return word


def _priority(value: Any) -> Any:
    return _expect(read_priority(value), int, "a number from 0 to 4")


def _names(value: Any) -> list[str]:
    items = split_list(value) if isinstance(value, str) else _expect(value, list | tuple, "a list")
    return list(dict.fromkeys(filter(None, map(_name, items))))


def _links(value: Any) -> list[Link]:
    links: dict[tuple[str, str], None] = {}
    check_object_count(len(_expect(value, list | tuple, "a list")))
    for item in value:
        link = {"id": item} if isinstance(item, str) else _expect(item, dict, "{id, type}")
        if unknown := link.keys() - {"id", "type"}:
            raise ValueError(f"{min(unknown)!r} is not a field of a dependency")
        target = _text(link.get("id"))
        kind = _word(link.get("type", "blocks")).replace("_", "-")
        links[target, kind] = None
    return [{"id": target, "type": kind} for target, kind in links]


def _time(value: Any) -> str:
    return clock.iso(clock.parse(_text(value)))


def _minutes(value: Any) -> Any:
    if not 0 <= _expect(value, int | float, "a number") < 1e9:
        raise ValueError(f"{value} is not a number of minutes")
    return value


def _source(value: Any) -> Json:
    return {key: _text(v) for key, v in without_blanks(_expect(value, dict, "an object")).items()}


FIELDS: dict[str, Callable[[Any], Any]] = {
    "title": lambda value: _text(value).strip(),
    "description": _text,
    "status": _word,
    "priority": _priority,
    "type": _word,
    "assignee": _name,
    "labels": _names,
    "deps": _links,
    "commits": _names,
    "closedAt": _time,
    "closeReason": lambda value: _text(value) or None,
    "notes": lambda value: _text(value) or None,
    "design": _text,
    "acceptanceCriteria": _text,
    "estimatedMinutes": _minutes,
    "source": _source,
    "parentId": _name,
}
_REQUIRED = ("title", "status", "priority", "type")


def check_fields(fields: Mapping[str, Any]) -> Json:
    """Returns the fields in the form that we store. None clears an optional one."""
    check_keys(fields, list(FIELDS))
    checked: Json = {}
    for key, value in fields.items():
        if value is None and key not in _REQUIRED:
            checked[key] = None
            continue
        try:
            checked[key] = FIELDS[key](value)
        except ValueError as error:
            reason = f"{key}: {str(error).removeprefix(f'{key}: ')}."
            raise invalid(reason, "Correct it and try again.", check="schema", field=key) from None
    return checked


def check_keys(given: Mapping[str, Any], known: list[str]) -> None:
    """Refuses a key that is not known, and suggests the nearest that is."""
    for key in given:
        if key not in known:
            import difflib

            near = difflib.get_close_matches(shorten(str(key)), known, 1)
            raise invalid(
                f"{shorten(repr(key))} is not a field that can be set.",
                f"Did you mean {near[0]!r}?" if near else f"The fields are: {', '.join(known)}.",
                check="schema",
                field=key,
            )
