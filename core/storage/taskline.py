"""Parses one line of tasks.jsonl into a task, or the reason that it is not one."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from oa_tui.core.base.files import jsontext
from oa_tui.core.base.files.jsontext import MAX_OBJECTS
from oa_tui.core.base.model import Json, explain
from oa_tui.core.tasks.task import Task, tidy

MAX_LINE = 8 * 1024 * 1024
CONFLICT = "git conflict marker"
_MARKER = re.compile(rb"(<{7}|={7}|>{7}|\|{7})(\s|$)")
# pydantic would take a date such as 20250304 for a count of seconds.
_BARE_DATE = re.compile(rb'At"\s*+:\s*+"[\d.+-]++"')
_DOUBTFUL = frozenset({dict, list, float})
_FIELD_SETS: dict[int, set[str]] = {}

DELETED = "deleted:"
"""Starts the id of a tombstone, and is followed by the id of the task that was deleted."""

ParsedLine = Task | str | None
"""What one line holds: a task, the reason that it cannot be read, or nothing."""


class Version(NamedTuple):
    """One copy of a task, or its tombstone, with the line that holds it."""

    task: Task
    line: bytes

    @classmethod
    def of(cls, line: bytes) -> "Version":
        """Parses a line that is known to be sound."""
        task = parse_any(line)
        assert isinstance(task, Task), task
        return cls(task, line)

    @property
    def record(self) -> Json:
        record: Json = jsontext.loads(self.line.strip())
        return record

    def with_fields(self, fields: Json) -> "Version":
        if not fields:
            return self
        line = jsontext.splice(self.line.strip(), fields)
        task = parse_any(line)
        return Version(task if isinstance(task, Task) else self.task, line)


def is_tombstone(task: Task) -> bool:
    return task.id.startswith(DELETED) and task.closed


def parse_any(line: bytes) -> ParsedLine:
    """Parses a line, and returns a tombstone as the task that other tools take it for."""
    return _parse_untidy(line) if _BARE_DATE.search(line) else _parse(line)


def parse_line(line: bytes) -> ParsedLine:
    """Parses a line. A tombstone holds nothing, like a blank line."""
    entry = parse_any(line)
    return None if isinstance(entry, Task) and is_tombstone(entry) else entry


def tasks_in(lines: Iterable[bytes]) -> Iterator[Task]:
    """Yields the tasks on some lines, and passes over each line that holds none."""
    return (entry for entry in map(parse_line, lines) if isinstance(entry, Task))


def _parse(line: bytes) -> ParsedLine:
    """Parses a clean line wholly inside pydantic-core, several times faster than an untidy one."""
    if not line or len(line) > MAX_LINE:
        return _parse_untidy(line)
    try:
        if len(line) > MAX_OBJECTS:
            jsontext.check_size(line)
        task = Task.model_validate_json(line, strict=True)
    except ValueError:
        return _parse_untidy(line)
    for part in (task, *task.deps, *task.comments, *(task.learnings or ())):
        if (unknown := part.model_extra) and not _is_plain(unknown):
            return _parse_untidy(line)
    _share_field_names(task)
    return task


def _share_field_names(task: Task) -> None:
    """Has tasks with the same fields share one set of their names, which is a quarter of a task.

    pydantic has no public way to replace that set, or to do without it.
    """
    given = task.model_fields_set
    usual = _FIELD_SETS.setdefault(len(given), given)
    if usual == given:
        object.__setattr__(task, "__pydantic_fields_set__", usual)


def _is_plain(value: Any, depth: int = 0) -> bool:
    """Tells whether an unknown field can be written back. pydantic allows NaN and great depth."""
    if type(value) is float:
        return math.isfinite(value)
    items = value.values() if isinstance(value, dict) else value
    doubtful = (item for item in items if type(item) in _DOUBTFUL)
    return depth < 20 and all(_is_plain(item, depth + 1) for item in doubtful)


def _parse_untidy(line: bytes) -> ParsedLine:
    if len(line) > MAX_LINE:
        return "over the limit of 8 MB a line"
    line = line.removeprefix(jsontext.BOM).strip()
    if not line:
        return None
    if _MARKER.match(line):
        return CONFLICT
    if b"}\r{" in line:
        return "lines end in a bare CR, but they must end in LF"
    try:
        record = jsontext.loads_readable(line)
        if not isinstance(record, dict):
            return "not a JSON object"
        return Task.model_validate(tidy(record))
    except ValueError as error:
        return explain(error)
