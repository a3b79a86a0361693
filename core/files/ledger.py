"""local/ledger.jsonl: one line for every change. It is read from the end, so its size is free."""

import os
from collections.abc import Iterator
from pathlib import Path

from oa_tui.core.errors import io_errors
from oa_tui.core.files import jsontext
from oa_tui.core.models.base import Json, Model, Time

_BLOCK = 1 << 18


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


def of_task(path: Path, task_id: str, within: int | None = None) -> Iterator[Entry]:
    entries = newest_first(path, f'"task":{jsontext.compact(task_id)}', within)
    return (entry for entry in entries if entry.task == task_id)


def _parse(line: bytes) -> Entry | None:
    try:
        return Entry.model_validate_json(line)
    except ValueError:
        return None
