"""The board as it travels: the tasks and the archive, and nothing else."""

from typing import NamedTuple

from oa_tui.core.draft import Draft
from oa_tui.core.errors import OaError
from oa_tui.core.files import bytelines, jsontext
from oa_tui.core.models.task import Task
from oa_tui.core.storage import taskline
from oa_tui.core.storage.taskfile import TaskFile

FILES = ("tasks.jsonl", "tasks-archive.jsonl")


class Payload(NamedTuple):
    tasks: bytes = b""
    archive: bytes = b""


def tasks_before(draft: Draft) -> bytes:
    """Returns the tasks as they are without a draft's edits."""
    return _in_order(draft.file, {})


def require_sound(file: TaskFile) -> None:
    for problem in file.problems:
        if problem.kind != "duplicate_id":
            raise OaError(
                "conflict",
                f"{problem}. Syncing that could delete a task on every machine.",
                "Correct the file; see `oa doctor`.",
                check="sync_damaged_board",
            )


def _in_order(file: TaskFile, edits: dict[str, bytes | None]) -> bytes:
    """Joins tasks in the order of their ids, so that equal boards have equal bytes."""
    require_sound(file)
    stored = file.lines()
    lines = {key: stored[file.index_of(key)] for key in file.tasks} | edits
    return b"".join(plain(line) + b"\n" for _, line in sorted(lines.items()) if line)


def of_draft(draft: Draft, shared: Payload) -> Payload:
    """Returns what is to follow `shared` on the remote. The archive there only grows."""
    added = archive_lacks(shared.archive, draft.archive() or b"")
    archive = bytelines.appended(shared.archive, b"".join(line + b"\n" for line in added))
    return Payload(_in_order(draft.file, draft.task_lines), archive if added else shared.archive)


def archive_lacks(archive: bytes, other: bytes) -> list[bytes]:
    """Returns the tasks' lines that only the other archive has."""
    if archive == other:
        return []
    present = set(map(plain, bytelines.lines(archive)))
    new = (line for line in map(plain, bytelines.lines(other)) if line not in present)
    return [line for line in dict.fromkeys(new) if isinstance(taskline.parse_line(line), Task)]


def plain(line: bytes) -> bytes:
    return line.removeprefix(jsontext.BOM).strip()
