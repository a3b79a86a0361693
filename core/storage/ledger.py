"""Reads local/ledger.jsonl, a line for every change, from its end, so its size costs nothing."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pydantic import Field

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import io_errors
from oa_tui.core.base.files import atomic, disk, fence, jsontext
from oa_tui.core.base.model import Json, Model, Time
from oa_tui.core.project.paths import Project
from oa_tui.core.storage import taskline
from oa_tui.core.tasks.task import Task

WHOLE = 64 << 20
"""So many of the newest bytes are always there. Undo reaches this far."""
KEPT_OF_THE_REST = 32 << 20
LARGEST = 128 << 20
_BLOCK = 1 << 18
_TAIL_BYTES = 1 << 23
_TAIL_ENTRIES = 300


class LedgerEntry(Model):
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
    parts: Json | None = None
    """The fields of which `before` and `after` hold only the part that changed."""
    claim: Json | None = None
    """The assignee and session, if the task was in progress."""
    todo_list: str | None = Field(default=None, alias="list")
    """The session whose TODO list changed."""
    archived: bool | None = None
    merged: bool | None = None
    """Set on the change that closes a task once its work is merged."""
    undoes: str | None = None
    redoes: str | None = None
    proposal: str | None = None
    proposed_by: str | None = None
    error: Json | None = None

    @property
    def who(self) -> str:
        return Actor(self.user, self.session).signature


def newest_first(
    path: Path, containing: str = "", within: int | None = None
) -> Iterator[LedgerEntry]:
    """Yields the readable entries whose line contains a text, from the last `within` bytes."""
    needle = containing.encode()
    with io_errors("read", path):
        if not path.is_file():
            return
        with open(fence.open_regular(path, os.O_RDONLY), "rb") as file:
            position = file.seek(0, os.SEEK_END)
            floor = 0 if within is None else max(0, position - within)
            rest = b""
            while position > floor:
                size = min(max(_BLOCK, len(rest)), position - floor)
                position = file.seek(position - size)
                block = file.read(size) + rest
                if position:  # The block may begin in the middle of a line.
                    rest, _, block = block.partition(b"\n")
                if needle in block:
                    for line in reversed(block.split(b"\n")):
                        if needle in line and (entry := _parse(line)):
                            yield entry


def trim(project: Project, is_on_the_board: Callable[[str], bool]) -> None:
    """Bounds the ledger. The caller holds the board's lock.

    The newest part stays whole. Of the rest, deletions stay, and the history of each task that is
    still on the board.
    """
    if disk.size(project.ledger) <= LARGEST:
        return
    older, room = deque[bytes](), KEPT_OF_THE_REST
    with (
        io_errors("read", project.ledger),
        open(fence.open_regular(project.ledger, os.O_RDONLY), "rb") as file,
    ):
        start_of_the_newest = file.seek(-WHOLE, os.SEEK_END)
        file.seek(0)
        while file.tell() < start_of_the_newest:
            line = file.readline()
            if _is_worth_keeping(line, is_on_the_board):
                older.append(line)
                room -= len(line)
            while room < 0:
                room += len(older.popleft())
        atomic.replace(project.ledger, b"".join([*older, file.read()]), project.log_mode)


def _is_worth_keeping(line: bytes, is_on_the_board: Callable[[str], bool]) -> bool:
    if (entry := _parse(line)) is None or entry.event == "todo.updated":
        return False
    return entry.event == "task.deleted" or is_on_the_board(entry.task or "")


def load_tail(path: Path) -> tuple[LedgerEntry, ...]:
    """Returns the latest entries, the newest first."""
    return tuple(islice(newest_first(path, within=_TAIL_BYTES), _TAIL_ENTRIES))


def of_task(path: Path, task_id: str, within: int | None = None) -> Iterator[LedgerEntry]:
    entries = newest_first(path, f'"task":{jsontext.compact(task_id)}', within)
    return (entry for entry in entries if entry.task == task_id)


def removed_tasks(path: Path) -> list[Task]:
    """Returns each task that was deleted or archived as it was then, newest first."""
    records = (entry.before for entry in newest_first(path, '"event":"task.deleted"'))
    return list(taskline.tasks_in(jsontext.compact(record).encode() for record in records))


def _parse(line: bytes) -> LedgerEntry | None:
    with suppress(ValueError):
        return LedgerEntry.model_validate_json(line)
    with suppress(ValueError):  # pydantic's parser refuses half a surrogate pair.
        return LedgerEntry.model_validate(jsontext.loads(line))
    return None
