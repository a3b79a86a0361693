"""Holds the lines of tasks.jsonl, and parses each when it is first asked for."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, KeysView, Mapping
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from oa_tui.core.base.errors import OaError
from oa_tui.core.storage.taskline import ParsedLine, parse_line
from oa_tui.core.tasks.task import Task
from oa_tui.core.tasks.tasksets import LazyTasks


class LineTable(NamedTuple):
    """The id and the length of every line in one version of the task file."""

    ids: list[str]
    """The id of each line's task, or "" for a line that holds none."""
    lengths: "array[int]"
    """The length of each line in bytes, without its line feed."""


class TaskLines:
    """Gives what each line holds, by the line's index."""

    def __init__(self, data: bytes, table: LineTable, parsed: list[ParsedLine] | None = None):
        self.data = data
        self.table = table
        self.parsed: list[ParsedLine] = parsed or [None] * len(table.ids)
        """What is known so far. None is a line that is blank, or that no one has asked for."""

    def __len__(self) -> int:
        return len(self.parsed)

    def __getitem__(self, index: int) -> ParsedLine:
        entry = self.parsed[index]
        if entry is None:
            entry = self.parsed[index] = parse_line(self.line(index % len(self)))
        return entry

    def __iter__(self) -> Iterator[ParsedLine]:
        return map(self.__getitem__, range(len(self)))

    def task(self, index: int, *, keep: bool = True) -> Task:
        """Returns a line's task. Without `keep`, a task that is parsed for this is let go."""
        entry = self[index] if keep else self.parsed[index] or parse_line(self.line(index))
        if type(entry) is not Task:
            reason = f"The index has a task on line {index + 1}, where the file has none."
            raise OaError("io_error", reason, "Delete .openagents/local/index, and try again.")
        return entry

    @cached_property
    def _bytes_before(self) -> "array[int]":
        return array("I", accumulate(self.table.lengths, initial=0))

    def start(self, index: int) -> int:
        """Returns where a line begins in the file."""
        return self._bytes_before[index] + index

    def line(self, index: int) -> bytes:
        start = self.start(index)
        return self.data[start : start + self.table.lengths[index]]

    def between(self, start: int, end: int) -> range:
        """Returns the indexes of the lines that lie between two places in the file."""
        every = range(len(self))
        return every[
            bisect_left(every, start, key=self.start) : bisect_left(every, end + 1, key=self.start)
        ]

    def replaced(self, lines: Mapping[int, bytes | None]) -> bytes:
        """Returns the file's bytes with some lines replaced, or removed where None is given."""
        whole, first = memoryview(self.data), 0
        parts: list[bytes | memoryview] = []
        for index in [*sorted(lines), len(self)]:
            if first < index:
                parts.append(whole[self.start(first) : self.start(index) - 1])
            if (line := lines.get(index)) is not None:
                parts.append(line)
            first = index + 1
        return b"\n".join(parts)

    def spliced(
        self, data: bytes, gone: range, middle: LineTable, parsed: list[ParsedLine]
    ) -> "TaskLines":
        """Returns the lines of `data`, which has `middle` in place of the lines that are gone."""
        ids, lengths = self.table
        before, after = slice(gone.start), slice(gone.stop, None)
        if ids[gone.start : gone.stop] != middle.ids:
            ids = ids[before] + middle.ids + ids[after]
        table = LineTable(ids, lengths[before] + middle.lengths + lengths[after])
        return TaskLines(data, table, self.parsed[before] + parsed + self.parsed[after])


class TasksById(LazyTasks):
    """Gives a file's tasks by id, in the file's order. Its keys cost no parsing."""

    def __init__(self, lines: TaskLines, indexes: dict[str, int]) -> None:
        self._lines, self._parsed, self._indexes = lines, lines.parsed, indexes

    def __getitem__(self, task_id: str) -> Task:
        index = self._indexes[task_id]
        entry = self._parsed[index]
        return entry if type(entry) is Task else self._lines.task(index)

    def __contains__(self, task_id: object) -> bool:
        return task_id in self._indexes

    def __iter__(self) -> Iterator[str]:
        return iter(self._indexes)

    def __len__(self) -> int:
        return len(self._indexes)

    def keys(self) -> KeysView[str]:
        return self._indexes.keys()

    def glance_at(self, task_id: str) -> Task:
        """Returns a task without keeping it in memory, for a caller that visits every task."""
        return self._lines.task(self._indexes[task_id], keep=False)
