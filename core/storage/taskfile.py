"""Parses tasks.jsonl tolerantly, reusing the lines that it has seen, and edits single lines."""

import gc
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from oa_tui.core import clock
from oa_tui.core.errors import OaError
from oa_tui.core.files import bytelines, disk, jsontext
from oa_tui.core.files.disk import Problem
from oa_tui.core.models.task import Task
from oa_tui.core.storage.taskline import CONFLICT, ParsedLine, parse_line, parse_lines

MAX_LINES = 2_000_000
_CHUNK = 1 << 20
_ID = re.compile(rb'"id"\s*:\s*"([^"]*)"')
_serials = itertools.count()

Report = Callable[[float], None]


class Delta(NamedTuple):
    """Says how a version of the file differs from the one that it was parsed from."""

    base: int
    """That version's serial number."""
    ids: set[str]


def precedence(task: Task) -> tuple[float, bool]:
    """Ranks the lines that share an id: the greater wins, and on a tie the later."""
    return clock.seconds(task.updated_at), task.closed


class TaskFile:
    """Holds one version of the file."""

    def __init__(
        self,
        name: str,
        data: bytes | None,
        entries: list[ParsedLine],
        failure: OaError | None = None,
        patched: tuple[dict[str, Task], Delta] | None = None,
    ) -> None:
        self.name = name
        self.data = data
        self.entries = entries
        self.failure = failure
        """Why the file as a whole cannot be read."""
        self.serial = next(_serials)
        self.tasks = patched[0] if patched else {e.id: e for e in entries if type(e) is Task}
        self.delta = patched[1] if patched else None
        self._clean = len(self.tasks) + 1 >= len(entries) and entries[-1:] in ([], [None])
        """Every line is a task of its own."""
        self.duplicates = {} if self._clean else self._settle_duplicates()
        """For each id that is on several lines, their indexes, the winner's last."""

    def _settle_duplicates(self) -> dict[str, list[int]]:
        copies: dict[str, list[tuple[tuple[float, bool], int]]] = defaultdict(list)
        repeated: set[str] = set()
        seen: set[str] = set()
        for entry in self.entries:
            if type(entry) is Task:
                if entry.id in seen:
                    repeated.add(entry.id)
                seen.add(entry.id)
        for index, entry in enumerate(self.entries):
            if type(entry) is Task and entry.id in repeated:
                copies[entry.id].append((precedence(entry), index))
        duplicates = {key: [index for _, index in sorted(ranks)] for key, ranks in copies.items()}
        self.tasks.update({key: self.task_at(lines[-1]) for key, lines in duplicates.items()})
        return duplicates

    def task_at(self, index: int) -> Task:
        task = self.entries[index]
        assert isinstance(task, Task)
        return task

    def collided(self, task_id: str) -> bool:
        """Tells whether this id names two different tasks, not two versions of one."""
        return len({self.task_at(i).created_at for i in self.duplicates.get(task_id, ())}) > 1

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        if self.failure:
            return (Problem("unreadable_file", self.name, self.failure.reason),)
        if self._clean:
            return ()
        problems = []
        bad = [(n, entry) for n, entry in enumerate(self.entries, 1) if type(entry) is str]
        if markers := [number for number, cause in bad if cause == CONFLICT]:
            message = "git conflict markers; both sides are shown, and edits are refused"
            problems.append(Problem("conflict_markers", self.name, message, markers[0]))
        problems += [Problem("unreadable_line", self.name, c, n) for n, c in bad if c != CONFLICT]
        for task_id, indexes in self.duplicates.items():
            also = ", ".join(str(index + 1) for index in sorted(indexes[:-1])[:5])
            if self.collided(task_id):
                kind, message = "id_collision", f"{task_id} also names another task, on line {also}"
            else:
                kind, message = "duplicate_id", f"{task_id} is repeated; this wins over line {also}"
            problems.append(Problem(kind, self.name, message, indexes[-1] + 1, task_id))
        return tuple(problems)

    @property
    def conflicted(self) -> bool:
        return bool(self.problems) and self.problems[0].kind == "conflict_markers"

    @property
    def looks_cut_short(self) -> bool:
        """Tells whether the file is empty or ends mid-line, as while it is saved in place."""
        return not self.failure and (not self.data or type(self.entries[-1]) is str)

    def has_unreadable(self, task_id: str) -> bool:
        """Tells whether a line that cannot be read seems to be this task's."""
        return task_id in self._unreadable_ids

    @cached_property
    def _unreadable_ids(self) -> set[str]:
        if self._clean:
            return set()
        lines = zip(self.entries, self.each_line(), strict=False)
        matches = (_ID.search(line) for entry, line in lines if type(entry) is str)
        return {match[1].decode(errors="replace") for match in matches if match}

    @property
    def line_ending(self) -> bytes:
        data = self.data or b""
        return b"\r\n" if data.endswith(b"\r", 0, max(0, data.find(b"\n"))) else b"\n"

    def each_line(self) -> Iterator[bytes]:
        return bytelines.lines(self.data or b"")

    def lines(self) -> list[bytes]:
        return (self.data or b"").split(b"\n")

    @cached_property
    def _index(self) -> dict[str, int]:
        index = {e.id: number for number, e in enumerate(self.entries) if type(e) is Task}
        return index | {key: lines[-1] for key, lines in self.duplicates.items()}

    def index_of(self, task_id: str) -> int:
        return self._index[task_id]

    def edited(
        self, lines: Callable[[], list[bytes]], changes: Mapping[str, bytes | None]
    ) -> bytes:
        """Returns the file's bytes with each task's line replaced, removed or appended."""
        data = self.data or b""
        ending = self.line_ending
        if existing := [task_id for task_id in changes if task_id in self.tasks]:
            kept: list[bytes | None] = list(lines())
            for task_id in existing:
                if (line := changes[task_id]) is None:
                    for index in self.duplicates.get(task_id) or [self.index_of(task_id)]:
                        kept[index] = None
                else:
                    index = self.index_of(task_id)
                    old = lines()[index]
                    start = jsontext.BOM if old.startswith(jsontext.BOM) else b""
                    kept[index] = start + line + (b"\r" if old.endswith(b"\r") else b"")
            data = b"\n".join([line for line in kept if line is not None])
        added = [line + ending for key, line in changes.items() if line and key not in self.tasks]
        return bytelines.appended(data, b"".join(added)) if added else data


def parse(
    name: str, data: bytes | None, previous: TaskFile | None = None, report: Report | None = None
) -> TaskFile:
    """Parses a file's bytes. Lines that `previous` holds are not parsed again."""
    if previous and not previous.failure and previous.data == data:
        return previous
    if not data:
        return TaskFile(name, data, [None])
    with _collector_paused():
        if previous and previous.data and not previous.failure:
            if file := _reparse(previous, data):
                return file
        if failure := whole_file_fault(name, data):
            return TaskFile(name, data, [], failure)
        entries: list[ParsedLine] = []
        start = 0
        while start <= len(data):
            end = data.find(b"\n", start + _CHUNK)
            if end < 0:
                end = len(data)
            entries += parse_lines(data[start:end])
            start = end + 1
            if report:
                report(end / len(data))
        return TaskFile(name, data, entries)


def differing_ids(one: TaskFile, other: TaskFile) -> set[str]:
    """Returns the ids of the tasks that are not the same in two versions of the file."""
    ids = one.tasks.keys() ^ other.tasks.keys()
    for task_id, task in one.tasks.items():
        # A line that was not parsed again has the same object, which is far quicker to compare.
        counterpart = other.tasks.get(task_id, task)
        if counterpart is not task and counterpart != task:
            ids.add(task_id)
    return ids


def whole_file_fault(name: str, data: bytes) -> OaError | None:
    if jsontext.wide_encoding(data):
        return OaError("io_error", f"{name} is saved as UTF-16.", "Save it as UTF-8.")
    if len(data) > MAX_LINES and data.count(b"\n") > MAX_LINES:
        reason = f"{name} is over the limit of {MAX_LINES:,} lines."
        return OaError("resource_limit_exceeded", reason, "Check that it is a task file.")
    return None


def load(path: Path, previous: TaskFile | None = None, report: Report | None = None) -> TaskFile:
    try:
        if previous and previous.data and disk.holds(path, previous.data):
            return previous
        return parse(path.name, disk.read(path), previous, report)
    except OaError as failure:
        if previous and previous.failure and previous.failure.reason == failure.reason:
            return previous
        return TaskFile(path.name, None, [], failure)


def _reparse(previous: TaskFile, data: bytes) -> TaskFile | None:
    """Keeps the entries of the lines that both versions begin and end with, and parses the rest."""
    old, entries = previous.data or b"", previous.entries
    start, old_end, end = bytelines.difference(old, data)
    if jsontext.wide_encoding(data) or len(entries) + data.count(b"\n", start, end) > MAX_LINES:
        return None
    old_lines = list(bytelines.lines(old, start, old_end))
    if start < len(old) - old_end:  # Count lines from whichever end is nearer.
        first = old.count(b"\n", 0, start)
    else:
        first = len(entries) - old.count(b"\n", old_end) - len(old_lines)
    replaced = entries[first : first + len(old_lines)]
    known = dict(zip(old_lines, replaced, strict=True))
    middle = [known.get(line) or parse_line(line) for line in bytelines.lines(data, start, end)]
    entries = entries.copy()
    entries[first : first + len(old_lines)] = middle
    return TaskFile(previous.name, data, entries, patched=_patched(previous, replaced, middle))


def _patched(
    previous: TaskFile, gone: list[ParsedLine], come: list[ParsedLine]
) -> tuple[dict[str, Task], Delta] | None:
    """Updates the last version's tasks by id. Returns None if an id is repeated."""
    old = {task.id: task for task in gone if type(task) is Task}
    new = [task for task in come if type(task) is Task]
    added = {task.id for task in new}
    if (
        previous.duplicates
        or len(added) < len(new)
        or any(key in previous.tasks for key in added - old.keys())
    ):
        return None
    changed = {task.id: task for task in new if old.get(task.id) is not task}
    tasks = previous.tasks | changed
    removed = old.keys() - added
    for key in removed:
        del tasks[key]
    return tasks, Delta(previous.serial, removed | changed.keys())


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pauses garbage collection, which would stall every thread. Parsing makes no cycles."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
