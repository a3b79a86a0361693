"""Exports a whole board, and restores the parts of an export that are not its tasks."""

from typing import Any

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.files import jsontext
from oa_tui.core.base.model import Json, reading
from oa_tui.core.base.text import shorten
from oa_tui.core.plans import boards
from oa_tui.core.project import agreements
from oa_tui.core.project.config import AgentsConfig, ProjectConfig, parse_settings
from oa_tui.core.storage import taskfile, taskline
from oa_tui.core.store.commands import config
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.history import difference
from oa_tui.core.tasks.task import Task

AGENTS_EVENT = "agents.updated"


def export(draft: Draft) -> Json:
    project = draft.project
    archive = taskfile.parse(project.archive.name, draft.archive()).require_readable()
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
        "format": boards.FORMAT,
        "version": boards.VERSION,
        "project": config.stored(draft),
        "agents": stored_agents(draft),
        "tasks": boards.records(draft.file),
        "archive": boards.records(archive),
        "unreadableLines": damaged,
    }


def stored_agents(draft: Draft) -> Any:
    """Returns agents.json as it is written, or None if there is none. Refuses an invalid one."""
    data = draft.read(draft.project.agents)
    if not data:
        return None
    draft.reader.agents()
    return jsontext.loads(data)


def parsed(line: bytes) -> Task:
    task = taskline.parse_line(line)
    if not isinstance(task, Task):
        raise invalid(f"The file holds an invalid task: {task}.", "Correct it and try again.")
    return task


def restore_rest(draft: Draft, backup: Json, *, overwrite: bool) -> list[str]:
    """Restores the archive, and the settings if the board is empty or is being overwritten.

    Returns a line for each setting that changes. An import agrees to none of them.
    """
    lines = [jsontext.compact(record).encode() for record in backup["archive"]]
    if missing := [line for line in lines if parsed(line).id not in draft.before]:
        draft.add_to_archive(missing)
    if draft.before.tasks and not overwrite:
        return []
    path = draft.project.config
    old = config.effective(draft.reader.written_config())
    config.save(draft, backup["project"] or config.stored(draft))
    new = config.effective(parse_settings(ProjectConfig, path, draft.read(path)))
    before, after = difference(old, new)
    changes = [_setting_line(key, before.get(key), after.get(key)) for key in before | after]
    if backup.get("agents") is not None and save_agents(draft, backup["agents"]):
        changes.append("agents.json is replaced")
    return changes


def _setting_line(key: str, old: Any, new: Any) -> str:
    line = f"{key}: {shorten(jsontext.compact(old), 200)} → {shorten(jsontext.compact(new), 200)}"
    return f"{line}, once you agree in `oa trust`" if key in agreements.SETTINGS else line


def save_agents(draft: Draft, record: Any) -> bool:
    """Writes agents.json, and returns whether that changes it."""
    with reading("The export's agents"):
        AgentsConfig.model_validate(record)
    try:
        earlier = stored_agents(draft)
    except OaError:  # A damaged one gives way.
        earlier = None
    if record == earlier:
        return False
    draft.write(draft.project.agents, jsontext.pretty(record))
    draft.note(
        AGENTS_EVENT, "replaced agents.json", before={"file": earlier}, after={"file": record}
    )
    return True
