"""Makes and finds tombstones: the lines of tasks.jsonl that say when a task was deleted.

A tombstone takes its task's line, so it goes wherever the file goes. To other tools it is a closed
task, and it is known by fields that they keep. To oa it is no task at all.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from oa_tui.core.base import clock
from oa_tui.core.base.files import bytelines, jsontext
from oa_tui.core.storage import taskline
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import DELETED, Version
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.task import Task

MOST = 1000
"""A file keeps the tombstones of this many deletions, the latest."""
_UNSEEN, _UNLINKED = "unseen", "unlinked"
_SIGN = f'"{DELETED}'.encode()


def make(task: Task, moment: datetime, unlinked: Mapping[str, datetime] | None = None) -> Version:
    """Returns the tombstone of a task that is deleted at a moment. It keeps none of its text.

    `unlinked` says when each task that had a link to it lost that, in the same change.
    """
    when = clock.iso(moment)
    record: dict[str, object] = {
        "id": DELETED + task.id,
        "title": "(deleted)",
        "description": "",
        "status": "closed",
        "priority": 4,
        "type": "chore",
        "labels": [],
        "deps": [],
        "commits": [],
        "createdAt": task.to_json().get("createdAt"),
        "updatedAt": when,
        "closedAt": when,
        "renumberedFrom": task.renumbered_from,
        _UNLINKED: {key: clock.iso(at) for key, at in unlinked.items()} if unlinked else None,
        fieldtimes.KEY: fieldtimes.stored_form({}, fieldtimes.history(task)),
    }
    line = jsontext.compact({key: value for key, value in record.items() if value is not None})
    return Version.of(line.encode())


def is_one(version: Version) -> bool:
    return taskline.is_tombstone(version.task)


def for_deletion(
    task: Task, moment: datetime, tasks: Mapping[str, Task], edited_at: Mapping[str, datetime]
) -> Version:
    """Returns a task's tombstone, given when the same change edited others among `tasks`."""
    edited = filter(None, map(tasks.get, edited_at))
    linked = (each.id for each in edited if any(dep.id == task.id for dep in each.deps))
    return make(task, moment, {key: edited_at[key] for key in linked})


def id_of(tombstone: Version) -> str:
    """Returns the id that the deleted task had."""
    return tombstone.task.id.removeprefix(DELETED)


def unseen(tombstone: Version) -> Version | None:
    """Returns the task as someone had edited it, if it was deleted without knowing of that."""
    record = tombstone.task.extra(_UNSEEN)
    line = jsontext.compact(record).encode()
    task = taskline.parse_line(line) if isinstance(record, dict) else None
    if not isinstance(task, Task) or task.created_at != tombstone.task.created_at:
        return None
    is_its_own = task.id == id_of(tombstone) or task.renumbered_from == id_of(tombstone)
    return Version(task, line) if is_its_own else None


def unlinked_at(tombstone: Version, task_id: str) -> object:
    """Returns the time, as it is stored, at which the deletion took a task's link to it."""
    times = tombstone.task.extra(_UNLINKED)
    return times.get(task_id) if isinstance(times, dict) else None


def with_unseen(tombstone: Version, content: Version | None) -> Version:
    return tombstone.with_fields({_UNSEEN: content.record if content else jsontext.ABSENT})


def lines_in(file: TaskFile) -> set[bytes]:
    """Returns the lines that may be tombstones. It parses nothing, and reads no task's line."""
    others = (file.entries.line(n) for n, task_id in enumerate(file.ids) if not task_id)
    return {bytelines.plain(line) for line in others if _SIGN in line}


def of_file(file: TaskFile) -> list[Version]:
    return parse(lines_in(file))


def parse(lines: Iterable[bytes]) -> list[Version]:
    found = ((taskline.parse_any(line), line) for line in sorted(lines))
    versions = (Version(task, line) for task, line in found if isinstance(task, Task))
    return list(filter(is_one, versions))


def written_in(
    file: TaskFile, changes: Mapping[str, bytes | None], new: Mapping[str, bytes], gone: set[bytes]
) -> bytes:
    """Returns a file with changed tasks and `new` tombstones, both by id, less those in `gone`.

    A tombstone takes its task's line, unless another task has that id by now.
    """
    lines = dict(changes)
    for task_id, line in new.items():
        is_its_line = task_id in lines and lines[task_id] is None
        lines[task_id if is_its_line else DELETED + task_id] = line
    data = file.edited(lines)
    return without(data, gone) if gone or new else data


def _candidates(data: bytes) -> Iterator[tuple[slice, bytes]]:
    """Yields where each line is that may be a tombstone, with its ending, and the bare line."""
    end = 0
    while (at := data.find(_SIGN, end)) >= 0:
        start, end = data.rfind(b"\n", 0, at) + 1, data.find(b"\n", at) + 1 or len(data)
        yield slice(start, end), bytelines.plain(data[start:end])


def without(data: bytes, lines: set[bytes]) -> bytes:
    """Returns a file without these tombstones, and without the oldest of any past the limit."""
    found = list(_candidates(data))
    if len(staying := {line for _, line in found} - lines) > MOST:
        by_age = sorted(
            parse(staying), key=lambda each: (clock.seconds(each.task.updated_at), each.line)
        )
        lines = lines | {each.line for each in by_age[:-MOST]}
    kept, start = [], 0
    for place in (place for place, line in found if line in lines):
        kept.append(data[start : place.start])
        start = place.stop
    return b"".join([*kept, data[start:]]) if kept else data
