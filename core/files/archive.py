"""tasks-archive.jsonl, of which the rules need only the ids."""

import re
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.files import bytelines, disk
from oa_tui.core.files.disk import Problem
from oa_tui.core.files.taskfile import whole_file_fault
from oa_tui.core.files.taskline import parse_line
from oa_tui.core.models.task import Task

_LEADING_ID = re.compile(rb'\{"id":"([^"\\]+)"')


class Ids(NamedTuple):
    ids: frozenset[str]
    problems: tuple[Problem, ...]


def load_ids(path: Path, _previous: Ids | None = None) -> Ids:
    data = disk.read(path) or b""
    if failure := whole_file_fault(path.name, data):
        raise failure
    found, problems = set(), []
    for number, line in enumerate(bytelines.lines(data), 1):
        if line.endswith(b"}") and (match := _LEADING_ID.match(line)):
            found.add(match[1].decode(errors="replace"))
        elif isinstance(entry := parse_line(line), Task):
            found.add(entry.id)
        elif entry:
            problems.append(Problem("unreadable_line", path.name, entry, number))
    return Ids(frozenset(found), tuple(problems))
