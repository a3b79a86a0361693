"""local/ledger.jsonl: one line for every change. It is read from the end, so its size is free."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.errors import io_errors
from oa_tui.core.files import disk, jsontext, taskline
from oa_tui.core.models.base import Json, Model, Time
from oa_tui.core.models.task import Task

_BLOCK = 1 << 18
_TAIL_BYTES = 1 << 23
_TAIL_ENTRIES = 300


class Entry(Model):
    ts: Time
    user: str | None = None
    event: str
    desc: str = ""
    task: str | None = None
    before: Json | None = None
    after: Json | None = None
    session: str | None = None
    person: bool = False
    change: str = ""
    """Shared by the entries of one atomic change."""

    @property
    def who(self) -> str:
        return self.user or self.session or "someone"


def newest_first(path: Path, containing: str = "", within: int | None = None) -> Iterator[Entry]:
    """Entries whose line has some text in it, from the last `within` bytes. Skips damaged lines."""
    needle = containing.encode()
    with io_errors("read", path):
        if not path.is_file():
            return
        with open(path, "rb") as file:
            position = file.seek(0, os.SEEK_END)
            floor = 0 if within is None else max(0, position - within)
            rest = b""
            while position > floor:
                size = min(max(_BLOCK, len(rest)), position - floor)
                position = file.seek(position - size)
                block = file.read(size) + rest
                rest, _, block = block.partition(b"\n") if position else (b"", b"", block)
                if needle in block:
                    for line in reversed(block.split(b"\n")):
                        if needle in line and (entry := _parse(line)):
                            yield entry


class Tail(NamedTuple):
    size: int
    entries: tuple[Entry, ...]
    """The newest first."""


def load_tail(path: Path, previous: Tail | None = None) -> Tail:
    """The latest entries. Only what was appended since `previous` is read."""
    size = (disk.signature(path) or (0, 0))[1]
    if previous and previous.size == size:
        return previous
    if previous and 0 < size - previous.size < _TAIL_BYTES and previous.entries:
        # The overlap reaches back to a known entry, which shows that the file only grew.
        news: list[Entry] = []
        for entry in newest_first(path, within=_TAIL_BYTES):
            if entry == previous.entries[0]:
                return Tail(size, (*news, *previous.entries)[:_TAIL_ENTRIES])
            news.append(entry)
    return Tail(size, tuple(islice(newest_first(path, within=_TAIL_BYTES), _TAIL_ENTRIES)))


def of_task(path: Path, task_id: str, within: int | None = None) -> Iterator[Entry]:
    entries = newest_first(path, f'"task":{jsontext.compact(task_id)}', within)
    return (entry for entry in entries if entry.task == task_id)


def removed_tasks(path: Path) -> list[Task]:
    """Returns each task that was deleted or archived as it was then, newest first."""
    records = (entry.before for entry in newest_first(path, '"event":"task.deleted"'))
    entries = (taskline.parse_line(jsontext.compact(record).encode()) for record in records)
    return [entry for entry in entries if isinstance(entry, Task)]


def _parse(line: bytes) -> Entry | None:
    with suppress(ValueError):
        return Entry.model_validate_json(line)
    with suppress(ValueError):  # pydantic's parser refuses half a surrogate pair.
        return Entry.model_validate(jsontext.loads(line))
    return None
