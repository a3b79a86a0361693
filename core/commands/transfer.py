"""Exports a whole board, and imports one, ours or from beads."""

import re
from contextlib import suppress
from typing import Any

from oa_tui.core.commands import config
from oa_tui.core.draft import Draft
from oa_tui.core.errors import invalid
from oa_tui.core.exchange import beads
from oa_tui.core.files import jsontext
from oa_tui.core.models.base import Json, reading
from oa_tui.core.models.config import AgentsConfig
from oa_tui.core.models.task import Task
from oa_tui.core.storage import taskfile, taskline
from oa_tui.core.storage.taskfile import TaskFile

FORMAT, VERSION = "oa-export", 1
_EXPORT_START = re.compile(rf'\s*{{\s*"format"\s*:\s*"{FORMAT}"'.encode())


def export(draft: Draft) -> Json:
    project = draft.project
    archive = taskfile.parse(project.archive.name, draft.archive())
    if archive.failure:
        raise archive.failure
    if draft.file.conflicted or any(map(draft.file.collided, draft.file.duplicates)):
        raise invalid(str(draft.file.problems[0]), "Run `oa doctor --fix` before exporting.")
    if colliding := draft.reader.archive_collisions(draft.live):
        reason = f"{colliding[0].id} also names another task, in the archive."
        raise invalid(reason, "Run `oa doctor --fix` before exporting.", check="id_collision")
    for task_id in archive.duplicates:
        if archive.collided(task_id):
            reason = f"{task_id} names two different tasks in {archive.name}."
            raise invalid(reason, "Give one of them another id there.", check="id_collision")
    damaged = [
        line.decode(errors="backslashreplace")
        for file in (draft.file, archive)
        for entry, line in zip(file.entries, file.lines(), strict=True)
        if isinstance(entry, str)
    ]
    return {
        "format": FORMAT,
        "version": VERSION,
        "project": config.stored(draft),
        "agents": _stored_agents(draft),
        "tasks": _records(draft.file),
        "archive": _records(archive),
        "unreadableLines": damaged,
    }


def _stored_agents(draft: Draft) -> Any:
    """Returns agents.json as it is written, or None if there is none. Refuses an invalid one."""
    data = draft.read(draft.project.agents)
    if not data:
        return None
    draft.reader.agents()
    return jsontext.loads(data)


def _records(file: TaskFile) -> list[Json]:
    lines = file.lines()
    return [jsontext.loads(lines[file.index_of(task_id)].strip()) for task_id in file.tasks]


def import_file(draft: Draft, data: bytes, *, overwrite: bool = False) -> Json:
    """Adds the tasks that are new. What was written elsewhere is taken as it is, rules or not."""
    draft.origin = "import"
    if jsontext.wide_encoding(data):
        raise invalid("The file is saved as UTF-16.", "Save it as UTF-8.")
    if not data.removeprefix(jsontext.BOM).strip():
        raise invalid("The file is empty.", "Check the command that wrote it.")
    if (backup := _as_export(data)) is None:
        records, notes = _as_board(data) or beads.translate(data)
        if not records and notes:
            raise invalid(
                f"Nothing in the file is an issue: {notes[0]}.",
                "Give an oa export, a tasks.jsonl or a beads issues.jsonl.",
            )
    else:
        records, notes = backup["tasks"], _restore_rest(draft, backup, overwrite=overwrite)
    imported, skipped = [], []
    for record in records:
        line = jsontext.compact(record).encode()
        task = _parsed(line)
        differs = draft.before.tasks.get(task.id, task) != task
        if task.id not in draft.before or (overwrite and differs):
            imported.append(draft.put(line).id)
        else:
            skipped.append(task.id)
            if differs:
                notes.append(f"{task.id} is already here and differs; --overwrite replaces it")
    board = draft.board
    for task in map(board.task, imported):
        notes += [
            f"{task.id} waits on {b}, which is missing"
            for b in board.blockers(task)
            if b not in board
        ]
        if task.parent_id and task.parent_id not in board:
            notes.append(f"{task.id} belongs to {task.parent_id}, which is missing")
    return {"imported": imported, "skipped": skipped, "unmapped": notes}


def _parsed(line: bytes) -> Task:
    task = taskline.parse_line(line)
    if not isinstance(task, Task):
        raise invalid(f"The file holds an invalid task: {task}.", "Correct it and try again.")
    return task


def _as_board(data: bytes) -> tuple[list[Json], list[str]] | None:
    """Reads another board's tasks.jsonl, or returns None if the data is not one.

    This is tried before beads, whose reader would lose the types, links and times.
    """
    file = taskfile.parse("the file", data)
    if not any(task.created_at or task.deps for task in file.tasks.values()):
        return None
    return _records(file), [str(problem) for problem in file.problems]


def _as_export(data: bytes) -> Json | None:
    """Reads an export of ours, or returns None if the data is not one."""
    if not _EXPORT_START.match(data.removeprefix(jsontext.BOM)):
        with suppress(ValueError):
            value = jsontext.loads(data)
            if isinstance(value, dict) and value.get("format") == FORMAT:
                return _checked(value)
        return None
    with reading("The export"):
        return _checked(jsontext.loads(data))


def _checked(backup: Any) -> Json:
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
    return backup


def _restore_rest(draft: Draft, backup: Json, *, overwrite: bool) -> list[str]:
    """Restores the archive, and the settings if the board is empty or is being overwritten."""
    lines = [jsontext.compact(record).encode() for record in backup["archive"]]
    if missing := [line for line in lines if _parsed(line).id not in draft.before]:
        draft.add_to_archive(missing)
    if overwrite or not draft.before.tasks:
        config.save(draft, backup["project"] or config.stored(draft))
        if backup.get("agents") is not None:
            with reading("The export's agents"):
                AgentsConfig.model_validate(backup["agents"])
            draft.write(draft.project.agents, jsontext.pretty(backup["agents"]))
    return [
        f"an unreadable line stays in the export only: {str(x)[:80]}"
        for x in backup["unreadableLines"]
    ]
