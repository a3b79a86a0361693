"""The board as it travels: the tasks and the archive, and nothing else."""

from typing import NamedTuple

from oa_tui.core.base.errors import conflict
from oa_tui.core.base.files import bytelines
from oa_tui.core.base.files.bytelines import plain
from oa_tui.core.storage import taskfile, taskline, tombstones
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.task import Task

FILES = ("tasks.jsonl", "tasks-archive.jsonl")


class Payload(NamedTuple):
    tasks: bytes = b""
    archive: bytes = b""


def require_sound(file: TaskFile) -> None:
    for problem in file.problems:
        if problem.kind != "duplicate_id":
            raise conflict(
                f"{problem}. Syncing that could delete a task on every machine.",
                "Correct the file; see `oa doctor`.",
                check="sync_damaged_board",
            )


def in_order(file: TaskFile) -> bytes:
    """Joins tasks by their ids, and then tombstones, so that equal boards have equal bytes."""
    require_sound(file)
    stored, stones = file.lines(), tombstones.of_file(file)
    lines = [plain(stored[file.index_of(key)]) for key in sorted(file.tasks)]
    return b"".join(line + b"\n" for line in (*lines, *(stone.line for stone in stones)))


def of_draft(draft: Draft, shared: Payload) -> Payload:
    """Returns what is to follow `shared` on the remote. The archive there only grows."""
    added = archive_lacks(shared.archive, draft.archive() or b"")
    archive = bytelines.appended(shared.archive, b"".join(line + b"\n" for line in added))
    file = draft.file
    if draft.task_lines:
        file = taskfile.parse(file.name, draft.edited_file(), file)
    return Payload(in_order(file), archive if added else shared.archive)


def archive_lacks(archive: bytes, other: bytes) -> list[bytes]:
    """Returns the tasks' lines that only the other archive has."""
    if archive == other:
        return []
    present = set(map(plain, bytelines.lines(archive)))
    new = (line for line in map(plain, bytelines.lines(other)) if line not in present)
    return [line for line in dict.fromkeys(new) if isinstance(taskline.parse_line(line), Task)]
