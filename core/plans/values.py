"""Reads other tools' statuses, priorities, types, times and texts as ours.

A value of the wrong kind raises ValueError, with the name of its field.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable
from contextlib import suppress
from typing import Any
from unicodedata import normalize

from oa_tui.core.base import clock
from oa_tui.core.base.model import Json, read_time
from oa_tui.core.base.text import count, shorten, slug, split_list
from oa_tui.core.tasks.task import DEFER_UNTIL, MAX_TITLE, TYPES

DONE: Json = {"status": "closed"}
WONT_DO: Json = {"status": "closed", "resolution": "wont_do"}
STARTED: Json = {"status": "in_progress"}
OPEN: Json = {"status": "open"}


def held(reason: str) -> Json:
    return {"status": "blocked", "blockedReason": reason}


_WAITING_TO_START = (
    "open opened reopened todo to_do pending new ready backlog not_started planned unstarted "
    "ready_for_dev selected_for_development drafted"
)
_SPELLINGS: list[tuple[Json, str]] = [
    (OPEN, _WAITING_TO_START),
    (STARTED, "in_progress inprogress doing started active wip hooked ongoing"),
    (DONE, "closed done completed complete finished resolved fixed merged shipped"),
    (WONT_DO, "cancelled canceled wont_do wontdo wont_fix wontfix not_planned dropped duplicate"),
    ({"status": "blocked"}, "blocked"),
    (held("Deferred"), "deferred on_hold postponed paused"),
    (held("In review where it came from"), "review in_review"),
]
_STATUSES = {word: fields for fields, words in _SPELLINGS for word in words.split()}
_PRIORITIES = {"critical": 0, "urgent": 0, "highest": 0, "high": 1, "medium": 2, "normal": 2}
_PRIORITIES |= {"low": 3, "lowest": 4, "blocker": 0, "major": 2, "minor": 3, "trivial": 4}
_TYPES = {kind: kind for kind in TYPES} | {"enhancement": "feature", "story": "feature"}


def known_status(word: str) -> Json | None:
    """Returns the fields that a status stands for. Marks such as an emoji are ignored."""
    return _STATUSES.get(slug(re.sub(r"[^\w\s-]", "", normalize("NFKC", word))))


def status(value: Any, place: str, notes: list[str]) -> Json:
    """Returns the fields for a status. One that we do not know is held, so it is never ready."""
    if not (word := text(value, "status").strip()):
        return OPEN
    if fields := known_status(word):
        return fields
    notes.append(f"{place}: status {shorten(word)} became blocked")
    return held(f"Its status was {shorten(word)}")


def known_priority(word: str) -> int | None:
    word = normalize("NFKC", word).strip().lower()
    if number := re.fullmatch(r"p? ?([0-9]{1,9})(?:\.0+)?", word):
        return min(int(number[1]), 4)
    return _PRIORITIES.get(word)


def priority(value: Any, place: str, notes: list[str]) -> Json:
    if not (word := text(value, "priority").strip()):
        return {}
    if (number := known_priority(word)) is None:
        notes.append(f"{place}: priority {shorten(word)} is not known")
        return {}
    return {"priority": number}


def task_type(words: Iterable[str]) -> Json:
    """Returns the type that the first of some words names, if any does."""
    kind = next((_TYPES[w] for word in words if (w := word.strip().lower()) in _TYPES), None)
    return {"type": kind} if kind else {}


def text(value: Any, name: str) -> str:
    """Returns text, or a number as text. Null is empty."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError(f"{name} should be text, not {shorten(repr(value), 40)}")
    return str(value)


def flag(value: Any, name: str) -> bool:
    word = str(value).strip().lower()
    if word not in ("none", "", "false", "no", "n", "0", "true", "yes", "y", "1", "x", "✓", "✔"):
        raise ValueError(f"{name} should be true or false, not {word[:40]}")
    return word in ("true", "yes", "y", "1", "x", "✓", "✔")


def prose(value: Any, name: str) -> str:
    """Returns a longer text, which may be given as a list of points."""
    if isinstance(value, list):
        return "\n".join(f"- {text(point, name)}" for point in value)
    return text(value, name).replace("\r\n", "\n").strip()


def names(value: Any, name: str, member: str = "name") -> list[str]:
    """Returns the distinct names in a list or a comma-separated text. Objects give a `member`."""
    if isinstance(value, str):
        return split_list(value)
    entries = value if isinstance(value, list) else [value]
    found = (text(e.get(member, e) if isinstance(e, dict) else e, name).strip() for e in entries)
    return list(dict.fromkeys(filter(None, found)))


def objects(value: Any, name: str) -> list[Json]:
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
        raise ValueError(f"{name} is not a list of objects")
    return value


def time(value: Any, name: str) -> str | None:
    try:
        moment: Any = read_time(value)
        return None if moment is None else clock.iso(moment)
    except (ValueError, AttributeError):
        raise ValueError(f"{name}: {shorten(repr(value))} is not an ISO 8601 time") from None


def put_off(value: Any, name: str) -> Json:
    """Returns the field that puts a task off until a time, if one is given."""
    if isinstance(value, str) and re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", value.strip()):
        with suppress(ValueError):
            return {DEFER_UNTIL: clock.iso(clock.until(value, clock.now()))}
    return {DEFER_UNTIL: until} if value and (until := time(value, name)) else {}


def title(value: Any) -> str:
    if not (line := " ".join(text(value, "title").split())):
        raise ValueError("title is missing")
    return line


def fit_title(fields: Json) -> bool:
    """Cuts a title to the limit, and keeps all of it in the description. Tells whether it did."""
    units = fields["title"].encode("utf-16-le", "surrogatepass")
    if len(units) <= MAX_TITLE * 2:
        return False
    fields["description"] = paragraphs(fields["title"], fields.get("description", ""))
    fields["title"] = units[: MAX_TITLE * 2 - 2].decode("utf-16-le", "ignore") + "…"
    return True


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def given(fields: Json) -> Json:
    """Returns the fields that have a value."""
    return {key: value for key, value in fields.items() if value or value == 0}


def left_out(rows: Iterable[Json], known: Container[str], noun: str = "task") -> list[str]:
    """Returns a note on each field that holds something for which a task has no place."""
    unknown = Counter(k for row in rows for k, value in row.items() if value and k not in known)
    return [
        f"the field {key} has no place here ({count(number, noun)})"
        for key, number in sorted(unknown.items())
    ]
