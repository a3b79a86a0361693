"""Checks the task fields that a caller may set. A misspelt one is an error."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypedDict

from oa_tui.core.base import clock
from oa_tui.core.base.errors import conflict, invalid
from oa_tui.core.base.files.jsontext import check_object_count
from oa_tui.core.base.model import Json, without_blanks
from oa_tui.core.base.text import shorten, slug, split_list
from oa_tui.core.tasks.task import Task, read_priority


class DepFields(TypedDict):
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


def _links(value: Any) -> list[DepFields]:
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
_SET_WITH_STATUS = ("status", "assignee", "closedAt", "closeReason")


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


def task_edits(task: Task, given: Mapping[str, Any]) -> Json:
    """Returns what a caller asks to change. It may send the whole task as we print it, edited."""
    shown = task.to_json()
    edited = edited_fields(shown, given, FIELDS)
    if "status" in given and not _is_copy(task, shown, given):
        # A status that is asked for counts even if the task has it: it may be another's claim.
        edited |= {key: given[key] for key in _SET_WITH_STATUS if key in given}
    if isinstance(edited.get("deps"), list):
        # Other tools add fields of their own to a link, and those stay in the file.
        edited["deps"] = [
            {"id": link["id"], "type": link["type"]} if link in shown["deps"] else link
            for link in edited["deps"]
        ]
    return edited


def _is_copy(task: Task, shown: Json, given: Mapping[str, Any]) -> bool:
    """Tells whether the given fields are a copy of the task, read since its present claim began."""
    read_only = given.keys() & (shown.keys() - FIELDS.keys())
    if task.status != "in_progress" or "updatedAt" in read_only:
        return bool(read_only)
    holder = given.get("assignee"), given.get("session")
    return bool(read_only) and holder == (task.assignee, task.session)


def edited_fields(shown: Json, given: Mapping[str, Any], settable: Collection[str]) -> Json:
    """Returns the fields that differ from the task as it is shown, and refuses a read-only one."""
    edited = {key: value for key, value in given.items() if not _has(shown, key, value)}
    if "updatedAt" in edited and len(edited) < len(given):
        # The other fields of an old copy would undo what was written since.
        raise conflict(
            f"{shown['id']} has changed since this copy of it was read: its updatedAt differs.",
            "Read it again, or send only the fields to change.",
            task_id=shown["id"],
            check="edited_meanwhile",
        )
    for key in edited:
        if key in shown and key not in settable:
            raise invalid(
                f"{shorten(repr(key))} is not a field that can be set, "
                f"and {shown['id']} has another value there.",
                f"Leave it out, or as it is. The fields are: {', '.join(settable)}.",
                check="schema",
                field=key,
            )
    return edited


def _has(shown: Json, key: str, value: Any) -> bool:
    if key not in shown or shown[key] != value:
        return False
    return isinstance(value, bool) == isinstance(shown[key], bool)  # To Python, True is 1.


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
