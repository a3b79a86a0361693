"""Reads our own formats: an export, and another board's `tasks.jsonl`."""

import re
from typing import Any

from oa_tui.core.base.errors import invalid
from oa_tui.core.base.files import jsontext
from oa_tui.core.base.model import Json
from oa_tui.core.plans.model import Records
from oa_tui.core.storage import taskfile
from oa_tui.core.storage.taskfile import TaskFile

FORMAT, VERSION = "oa-export", 1
EXPORT_START = re.compile(rf'\s*{{\s*"format"\s*:\s*"{FORMAT}"'.encode())


def is_export(document: Any) -> bool:
    return isinstance(document, dict) and document.get("format") == FORMAT


def read_export(backup: Any) -> Records:
    if not isinstance(backup, dict) or backup.get("version") != VERSION:
        raise invalid(
            f"This is not an export of version {VERSION}.", "Upgrade oa, or export again."
        )
    for key, kind in (
        ("tasks", list),
        ("archive", list),
        ("unreadableLines", list),
        ("project", dict),
    ):
        if not isinstance(backup.setdefault(key, kind()), kind):
            raise invalid(f"The export's {key} is not a {kind.__name__}.", "Export again.")
    notes = [
        f"an unreadable line stays in the export only: {str(line)[:80]}"
        for line in backup["unreadableLines"]
    ]
    return Records("oa", backup["tasks"], notes, backup)


def recognises(row: Any) -> bool:
    """Tells whether a row is a stored task, whose links name ids and not local keys."""
    if not isinstance(row, dict) or not {"id", "title"} <= row.keys():
        return False
    deps = row.get("deps")
    has_our_links = isinstance(deps, list) and any(isinstance(dep, dict) for dep in deps)
    return bool(row.get("createdAt")) or has_our_links


def read_lines(data: bytes) -> Records:
    file = taskfile.parse("the file", data)
    unread = sum(problem.kind == "unreadable_line" for problem in file.problems)
    return Records("oa", records(file), list(map(str, file.problems)), unread=unread)


def records(file: TaskFile) -> list[Json]:
    """Returns a file's tasks exactly as they are stored."""
    return [jsontext.loads(file.line_of(task_id).strip()) for task_id in file.tasks]
