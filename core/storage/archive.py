"""Reads tasks-archive.jsonl, of which the rules need only the ids."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from oa_tui.core.base.files import bytelines
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.storage.taskfile import whole_file_fault
from oa_tui.core.storage.taskline import parse_line, tasks_in
from oa_tui.core.tasks.task import Task

_LEADING_ID = re.compile(rb'\{"id":"(?!deleted:)([^"\\]+)"')


class ArchivedIds(NamedTuple):
    """The ids of the archive's tasks, and a problem for each line that cannot be read."""

    ids: frozenset[str]
    problems: tuple[Problem, ...]


def parse_ids(name: str, data: bytes | None) -> ArchivedIds:
    if failure := whole_file_fault(name, data or b""):
        raise failure
    found, problems = set(), []
    for number, (task_id, line) in enumerate(_lines(data or b""), 1):
        if task_id is not None:
            found.add(task_id)
        elif isinstance(cause := parse_line(line), str):
            problems.append(Problem("unreadable_line", name, cause, number))
    return ArchivedIds(frozenset(found), tuple(problems))


def find(data: bytes, ids: Set[str]) -> list[Task]:
    """Returns the archived tasks that have these ids. No other line is parsed."""
    if not ids:
        return []
    return list(tasks_in(line for task_id, line in _lines(data) if task_id in ids))


def _lines(data: bytes) -> Iterator[tuple[str | None, bytes]]:
    """Yields each line, with its task's id if it holds one."""
    for line in bytelines.lines(data):
        if line.endswith(b"}") and (match := _LEADING_ID.match(line)):
            yield match[1].decode(errors="replace"), line
        elif isinstance(entry := parse_line(line), Task):
            yield entry.id, line
        else:
            yield None, line
