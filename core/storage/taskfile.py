"""Parses tasks.jsonl tolerantly, reusing the lines that it has seen, and edits single lines."""

import gc
import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import bytelines, disk, jsontext
from oa_tui.core.base.files.problem import Problem, as_problem
from oa_tui.core.storage.taskline import CONFLICT, ParsedLine, parse_line
from oa_tui.core.storage.tasklines import LineTable, TaskLines, TasksById
from oa_tui.core.tasks.task import Task

MAX_LINES = 2_000_000
_ID = re.compile(rb'"id"\s*:\s*"([^"]*)"')
_serials = itertools.count()

OnProgress = Callable[[float], None]
FindLineTable = Callable[[bytes], LineTable | None]
"""Returns what an earlier parse found in these very bytes, if that was kept."""


class Delta(NamedTuple):
    """Says how a version of the file differs from the one that it was parsed from."""

    base: int
    """That version's serial number."""
    ids: set[str]
    """The ids on the lines that only one of the two has."""


def precedence(task: Task) -> tuple[float, bool]:
    """Ranks the lines that share an id: the greater wins, and on a tie the later."""
    return clock.seconds(task.updated_at), task.closed


class TaskFile:
    """One version of a task file: its bytes, its tasks by id, and what is wrong with it."""

    def __init__(
        self,
        name: str,
        data: bytes | None,
        entries: TaskLines | None = None,
        failure: OaError | None = None,
        previous: "TaskFile | None" = None,
        changed: set[str] | None = None,
    ) -> None:
        self.name = name
        self.data = data
        self.entries = entries or TaskLines(b"", LineTable([""], array("I", [0])))
        self.failure = failure
        """Why the file as a whole cannot be read."""
        self.serial = next(_serials)
        self.delta = Delta(previous.serial, changed or set()) if previous else None
        self.ids = self.entries.table.ids
        """The id of each line's task, or "" for a line that holds none."""
        self._index: dict[str, int]
        self.duplicates: dict[str, list[int]] = {}
        """For each id that is on several lines, their indexes, the winner's last."""
        if previous and previous.ids is self.ids and not previous.duplicates:
            self._index = previous._index
        else:
            self._index = dict(zip(self.ids, itertools.count()))
            self._index.pop("", None)
            if len(self._index) + self.ids.count("") < len(self.ids):
                self._settle_duplicates()
        self.tasks = TasksById(self.entries, self._index)

    def _settle_duplicates(self) -> None:
        copies: dict[str, list[int]] = defaultdict(list)
        for index, task_id in enumerate(self.ids):
            copies[task_id].append(index)
        for task_id, indexes in copies.items():
            if task_id and len(indexes) > 1:
                indexes.sort(key=lambda index: precedence(self.task_at(index)))
                self.duplicates[task_id], self._index[task_id] = indexes, indexes[-1]

    def require_readable(self) -> "TaskFile":
        """Refuses a file of which no line can be read."""
        if self.failure:
            raise self.failure
        return self

    def task_at(self, index: int) -> Task:
        return self.entries.task(index)

    def with_ids(self, ids: Iterable[str]) -> Iterator[tuple[Task, bytes]]:
        """Yields each line that has one of these ids, with its task. No other line is parsed."""
        present = (task_id for task_id in ids if task_id in self._index)
        copies = (self.duplicates.get(task_id) or [self._index[task_id]] for task_id in present)
        for index in sorted(itertools.chain.from_iterable(copies)):
            yield self.task_at(index), self.entries.line(index)

    @cached_property
    def _unreadable(self) -> dict[int, str]:
        """Maps the index of each line that cannot be read to the cause."""
        if len(self._index) + 1 == len(self.ids) and not self.entries.table.lengths[-1]:
            return {}  # Every line is a task of its own.
        others = {n: self.entries[n] for n, task_id in enumerate(self.ids) if not task_id}
        return {index: cause for index, cause in others.items() if isinstance(cause, str)}

    def collided(self, task_id: str) -> bool:
        """Tells whether this id names two different tasks, not two versions of one."""
        return len({self.task_at(i).created_at for i in self.duplicates.get(task_id, ())}) > 1

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        if self.failure:
            return (as_problem(self.name, self.failure),)
        problems = []
        bad = [(index + 1, cause) for index, cause in self._unreadable.items()]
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
        matches = (_ID.search(self.entries.line(index)) for index in self._unreadable)
        return {match[1].decode(errors="replace") for match in matches if match}

    @property
    def line_ending(self) -> bytes:
        data = self.data or b""
        return b"\r\n" if data.endswith(b"\r", 0, max(0, data.find(b"\n"))) else b"\n"

    def each_line(self) -> Iterator[bytes]:
        return bytelines.lines(self.data or b"")

    def lines(self) -> list[bytes]:
        return (self.data or b"").split(b"\n")

    def index_of(self, task_id: str) -> int:
        return self._index[task_id]

    def line_of(self, task_id: str) -> bytes:
        return self.entries.line(self._index[task_id])

    def edited(self, changes: Mapping[str, bytes | None]) -> bytes:
        """Returns the file's bytes with each task's line replaced, removed or appended."""
        replaced: dict[int, bytes | None] = {}
        added = []
        for task_id, line in changes.items():
            if task_id not in self.tasks:
                added += [line, self.line_ending] if line else []
            elif line is None:
                indexes = self.duplicates.get(task_id) or [self.index_of(task_id)]
                replaced |= dict.fromkeys(indexes)
            else:
                old = self.line_of(task_id)
                start = jsontext.BOM if old.startswith(jsontext.BOM) else b""
                end = b"\r" if old.endswith(b"\r") else b""
                replaced[self.index_of(task_id)] = start + line + end
        data = self.entries.replaced(replaced) if replaced else self.entries.data
        return bytelines.appended(data, b"".join(added)) if added else data


def parse(
    name: str,
    data: bytes | None,
    previous: TaskFile | None = None,
    report: OnProgress | None = None,
    recall: FindLineTable | None = None,
) -> TaskFile:
    """Parses a file's bytes. What `previous` holds, or `recall` knows, is not parsed again."""
    if previous and not previous.failure and previous.data == data:
        return previous
    if not data:
        return TaskFile(name, data)
    with _collector_paused():
        if previous and previous.data and not previous.failure:
            if file := _reparse(previous, data):
                return file
        if recall and (table := recall(data)):
            return TaskFile(name, data, TaskLines(data, table))
        if failure := whole_file_fault(name, data):
            return TaskFile(name, data, failure=failure)
        return TaskFile(name, data, _parse_every_line(data, report))


def _parse_every_line(data: bytes, report: OnProgress | None) -> TaskLines:
    parsed: list[ParsedLine] = []
    lengths, done = array("I"), 0
    for line in bytelines.lines(data):
        parsed.append(parse_line(line))
        lengths.append(len(line))
        if report:
            report((done + len(line)) / len(data))
        done += len(line) + 1
    ids = [entry.id if type(entry) is Task else "" for entry in parsed]
    return TaskLines(data, LineTable(ids, lengths), parsed)


def touched_ids(one: TaskFile, other: TaskFile) -> set[str]:
    """Returns the ids of the tasks that may differ between two versions. It parses nothing."""
    if one is other:
        return set()
    if other.delta and other.delta.base == one.serial:
        ids = other.delta.ids
    elif one.failure or other.failure:
        return {*one.tasks, *other.tasks}
    else:
        start, one_end, other_end = bytelines.difference(one.entries.data, other.entries.data)
        was = {one.entries.line(n): one.ids[n] for n in one.entries.between(start, one_end)}
        now = {other.entries.line(n): other.ids[n] for n in other.entries.between(start, other_end)}
        ids = {task_id for _, task_id in was.items() ^ now.items()}
    # Which of an id's lines wins can depend on their order alone.
    return {*ids, *one.duplicates, *other.duplicates} - {""}


def differing_ids(one: TaskFile, other: TaskFile) -> set[str]:
    """Returns the ids of the tasks that are not the same in two versions of the file."""
    return {key for key in touched_ids(one, other) if one.tasks.get(key) != other.tasks.get(key)}


def whole_file_fault(name: str, data: bytes) -> OaError | None:
    """Returns why no line of a file can be read, if that is so."""
    if jsontext.wide_encoding(data):
        return OaError("io_error", f"{name} is saved as UTF-16.", "Save it as UTF-8.")
    if len(data) > MAX_LINES and data.count(b"\n") > MAX_LINES:
        reason = f"{name} is over the limit of {MAX_LINES:,} lines."
        return OaError("resource_limit_exceeded", reason, "Check that it is a task file.")
    return None


def load(
    path: Path,
    previous: TaskFile | None = None,
    report: OnProgress | None = None,
    recall: FindLineTable | None = None,
) -> TaskFile:
    try:
        if previous and previous.data and disk.holds(path, previous.data):
            return previous
        return parse(path.name, disk.read(path), previous, report, recall)
    except OaError as failure:
        if previous and previous.failure and previous.failure.reason == failure.reason:
            return previous
        return TaskFile(path.name, None, failure=failure)


def _reparse(previous: TaskFile, data: bytes) -> TaskFile | None:
    """Keeps what is known of the lines that both versions have, and parses the rest."""
    old = previous.entries
    start, old_end, end = bytelines.difference(old.data, data)
    if jsontext.wide_encoding(data) or len(old) + data.count(b"\n", start, end) > MAX_LINES:
        return None
    gone = old.between(start, old_end)
    known = {old.line(index): index for index in gone}
    unmatched, changed = set(gone), set()
    parsed: list[ParsedLine] = []
    middle = LineTable([], array("I"))
    for line in bytelines.lines(data, start, end):
        if (index := known.get(line)) is not None:
            unmatched.discard(index)
            entry, task_id = old.parsed[index], previous.ids[index]
        else:
            entry = parse_line(line)
            task_id = entry.id if type(entry) is Task else ""
            changed.add(task_id)
        parsed.append(entry)
        middle.ids.append(task_id)
        middle.lengths.append(len(line))
    changed.update(previous.ids[index] for index in unmatched)
    entries = old.spliced(data, gone, middle, parsed)
    return TaskFile(previous.name, data, entries, previous=previous, changed=changed - {""})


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
