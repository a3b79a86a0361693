"""Turns a change to the board into writes: always of the safe copy, and if safe of the files."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import checkouts, clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk, fence, jsontext
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.base.model import Json
from oa_tui.core.git import head
from oa_tui.core.project.paths import Project
from oa_tui.core.storage import taskfile
from oa_tui.core.storage.commit import Write
from oa_tui.core.storage.safecopy import folder, log, spares
from oa_tui.core.storage.safecopy.folder import CopyState, PartName
from oa_tui.core.storage.safecopy.live import (
    LOCAL_MARK,
    LiveBoard,
    another_board,
    as_problems,
    fingerprint,
    head_log_size,
)
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import Version


class TaskEdit(NamedTuple):
    """One task, before and after. A side on which it does not exist is None."""

    before: Version | None
    after: Version | None


@dataclass(frozen=True)
class BoardUpdate:
    """What a command has made of the live board."""

    tasks: bytes | None
    archive: bytes | None
    """The whole archive, if the command changed it."""
    edits: list[TaskEdit]
    now: datetime
    accept_file: bool = False
    """Whether the person has chosen the files on disk over the safe copy."""
    dismiss: bool = False
    """Whether the person has read the notices."""


class PlannedWrites(NamedTuple):
    writes: list[Write]
    news: list[Problem]
    """The notices that this change is the first to meet."""


def edits_between(old: TaskFile, new: TaskFile) -> list[TaskEdit]:
    ids = taskfile.differing_ids(old, new)
    before, after = _stored(old, ids), _stored(new, ids)
    return [TaskEdit(before.get(task_id), after.get(task_id)) for task_id in before | after]


def _stored(file: TaskFile, ids: set[str]) -> dict[str, Version]:
    present = sorted(ids & file.tasks.keys(), key=file.index_of)
    return {k: Version(file.tasks[k], file.line_of(k)) for k in present}


def settings_parts(project: Project) -> dict[Path, PartName]:
    """The settings that go when the board's folder does, and so are kept with it."""
    return {project.config: "project", project.agents: "agents"}


def prepare(live: LiveBoard, update: BoardUpdate, *, write_files: bool) -> PlannedWrites:
    """Returns a change's writes in order. The first is the one whose rename commits it."""
    project, copy, news = live.project, live.copy, live.fresh_notices
    if live.damage:
        folder.discard(project)
    for name in live.lost_parts:
        if copy and (damaged := disk.read(copy.folder / name)):
            folder.back_up(project, f"damaged-{name}", damaged)
    if live.replaced:
        news["board_replaced"] = another_board(back_up(live, live.known, update.now))
    if write_files and not live.away and (notice := back_up_settings(project, update.now)):
        news["settings_went_back"] = notice
    state = _next_state(live, update, news, write_files=write_files)

    archive_on_disk = disk.read(project.archive)
    archive = update.archive
    if archive is None:
        archive = (
            archive_on_disk if update.accept_file else live.with_archive_lacks(archive_on_disk)
        )
    replace: dict[PartName, bytes | None] = {"tasks": update.tasks}
    contents: dict[PartName, bytes | None] = {"archive": archive}
    if live.known is not live.on_disk:
        contents["unreadable"] = _last_good_lines(live)
    if not live.away:
        for path, name in settings_parts(project).items():
            with suppress(OaError):
                contents[name] = disk.read(path, disk.MAX_SMALL)
    replace |= {k: data for k, data in contents.items() if not (copy and copy.holds(k, data))}
    logs, append = _logs(live, update, state.change)
    state_write = folder.prepare(project, copy, state, replace | logs, append)
    if not state_write.path.is_relative_to(project.local):
        with suppress(OSError):
            os.close(fence.open_file(project.local / LOCAL_MARK, os.O_RDONLY | os.O_CREAT))
    if not write_files or update.accept_file:
        return PlannedWrites([state_write], as_problems(news))

    writes = [state_write]
    if update.tasks is not None and update.tasks != live.on_disk.data:
        writes.insert(0, Write(project.tasks, update.tasks, live.on_disk.data))
    if archive is not None and archive != archive_on_disk:
        writes.append(Write(project.archive, archive, archive_on_disk))
    if live.away and copy:
        for path, name in settings_parts(project).items():
            if (data := copy.read(name)) is not None and not path.exists():
                writes.append(Write(path, data, None))
    return PlannedWrites(writes, as_problems(news))


def back_up_settings(project: Project, now: datetime) -> str | None:
    """Keeps what oa wrote in settings that have gone back, unless a commit or a stash has it."""
    places = []
    for path, data in spares.settings_that_went_back(project).items():
        from oa_tui.core.git.repo import Repo

        repo = Repo(project.root)
        blob = repo.attempt_bytes("hash-object", "--stdin", stdin=data).stdout.decode().strip()
        search = ("--all", "-1", "-m", "--format=%h", f"--find-object={blob}")
        if not repo.ask("log", *search, "--", f":(literal){path}"):
            places.append(str(folder.back_up(project, f"{now:%Y%m%d-%H%M%S}-{path.name}", data)))
        spares.forget_settings(project, path)
    kept = " and ".join(places)
    return f"an older version is back. What oa last wrote is in {kept}" if places else None


def _last_good_lines(live: LiveBoard) -> bytes | None:
    """Returns oa's lines for the tasks that are off the board only for a damaged line."""
    if live.known is None or not live.file.problems:
        return None
    missing = live.known.tasks.keys() - live.file.tasks.keys()
    damaged = _stored(live.known, set(filter(live.file.has_unreadable, missing)))
    return "".join(jsontext.compact(task.record) + "\n" for task in damaged.values()).encode()


def back_up(live: LiveBoard, tasks: TaskFile | None, now: datetime) -> Path:
    """Keeps a version of the board that is about to be given up, with its archive."""
    assert live.copy
    name = f"{now:%Y%m%dT%H%M%S}-{live.copy.state.change}.jsonl"
    if archive := live.copy.read("archive"):
        folder.back_up(live.project, f"tasks-archive-{name}", archive)
    return folder.back_up(live.project, f"tasks-{name}", (tasks and tasks.data) or b"")


def _next_state(
    live: LiveBoard, update: BoardUpdate, news: dict[str, str], *, write_files: bool
) -> CopyState:
    old = live.copy.state if live.copy else CopyState()
    fields: Json = {"change": old.change + 1}
    fields["notices"] = {} if update.dismiss else old.notices | news
    if write_files:
        checkout = checkouts.checkout_of(live.project.root)
        fields |= {"written": old.change + 1, "written_at": update.now}
        fields["head_log_size"] = head_log_size(live.project)
        fields |= {"branch": checkout and head.branch(checkout), "left_alone": None}
        fields["went_back"] = False
    else:
        # Once git can answer, the file is to be judged again.
        fields["left_alone"] = None if live.git_failure else fingerprint(live.project, live.on_disk)
        fields["went_back"] = live.went_back
    return old.model_copy(update=fields)


def _logs(
    live: LiveBoard, update: BoardUpdate, number: int
) -> tuple[dict[PartName, bytes | None], dict[PartName, bytes]]:
    """Returns the logs to replace, and the lines to add to them."""
    replace: dict[PartName, bytes | None] = {}
    changes: list[log.LoggedChange] = []
    stones: list[log.LoggedRemoval] = []
    if live.copy is None or "removed" not in live.copy.state.parts:
        replace["removed"] = live.tombstones
    if update.accept_file or live.replaced:
        # The past no longer counts, except that its ids stay used: no file lacks change 0.
        replace["changes"] = None
        past = [*log.tombstones(live.tombstones).values()]
        if live.known:
            dropped = (key for key in live.known.tasks if key not in live.on_disk.tasks)
            past += [log.tombstone(0, live.known.tasks[key], own=False) for key in dropped]
        replace["removed"] = log.encode([stone._replace(number=0) for stone in past])
    elif live.known and live.known is not live.file:
        found = edits_between(live.known, live.file)
        # A task whose line is damaged has not been removed: it returns when the line is mended.
        is_damaged = live.file.has_unreadable
        found = [e for e in found if e.after or not (e.before and is_damaged(e.before.task.id))]
        _record(found, number, None, changes, stones)
    _record(update.edits, number, update.now, changes, stones)

    added, part = log.encode(changes), live.copy and live.copy.state.parts.get("changes")
    if (part.size if part else 0) + len(added) > log.MOST_BYTES:
        earlier = live.copy.read("changes") if live.copy and "changes" not in replace else None
        replace["changes"], added = log.newer_half((earlier or b"") + added), b""
    return replace, {"changes": added, "removed": log.encode(stones)}


def _record(
    edits: list[TaskEdit],
    number: int,
    made_at: datetime | None,
    changes: list[log.LoggedChange],
    stones: list[log.LoggedRemoval],
) -> None:
    """Adds the log entries for some edits. `made_at` is None for those that oa only found."""
    own = made_at is not None
    for before, after in edits:
        if before and (after is None or after.task.created_at != before.task.created_at):
            stones.append(log.tombstone(number, before.task, own=own))
            before = None
        if after is None:
            continue
        change = log.change(
            number, after.task, before.record if before else None, after.record, own=own
        )
        stamp = after.task.updated_at
        is_new = stamp and not (before and before.task.updated_at == stamp)
        if made_at and stamp and is_new and stamp >= made_at:
            change = change._replace(stamp=clock.iso(stamp))
        changes.append(change)
