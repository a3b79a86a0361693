"""Defines the draft: a change in the making, which commands read and edit under the lock."""

import os
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from oa_tui.core.base import authority, clock
from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import conflict, invalid, over_limit
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import bytelines, disk, jsontext
from oa_tui.core.base.model import Json, reading
from oa_tui.core.sessions import sessionfile, todofile, todorules
from oa_tui.core.sessions.items import MAX_TODOS
from oa_tui.core.sessions.model import Session
from oa_tui.core.storage import taskfile, taskline, tombstones
from oa_tui.core.storage.commit import Write
from oa_tui.core.storage.safecopy.live import LiveBoard
from oa_tui.core.storage.safecopy.saving import BoardUpdate, TaskEdit, edits_between, settings_parts
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import Version
from oa_tui.core.store.reader import Reader
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.board import Board, no_such_task
from oa_tui.core.tasks.queries.resolve import resolve
from oa_tui.core.tasks.rules.change import Origin
from oa_tui.core.tasks.task import Task

SYNC_SETTINGS = "sync.json"
"""While this file is beside the safe copy in git's folder, the board is synced."""


class OvertakenError(Exception):
    """Something that a draft edits has changed since the draft read it."""


@dataclass
class SessionEdit:
    """A session's file as it was read and as it is now, with each step for the rules to check."""

    path: Path
    original: Json | None
    record: Json | None
    steps: list[tuple[Session | None, Session, todorules.Kind]] = field(default_factory=list)


class Draft:
    """One change in the making. It reads each file late, so a TODO edit never loads the board."""

    def __init__(self, reader: Reader, actor: Actor) -> None:
        self.reader = reader
        self.project = reader.project
        self.actor = actor
        self.now = clock.now()
        self.warnings: list[str] = []
        self.origin: Origin = "edit"
        """Decides which rules apply."""
        self.recovery: Literal["write_in", "accept_file"] | None = None
        """Set by a command that settles a board whose file is behind."""
        self.dismissing = False
        """Set by a command that clears the notices about the board."""
        self.released: set[str] = set()
        """The tasks whose claims are ended on purpose, whoever holds them."""
        self.reviewed: set[str] = set()
        """The dispatched tasks that may close, as their work is merged or is not wanted."""
        self.wants_claim = False
        """Set by a command that looks for a task to claim, so that a synced board is fetched."""
        self.asked_to_start: set[str] = set()
        """The tasks that a command was to start, even if they were in progress already."""
        self.needs_sending = False
        """Set by a change that a synced board should send at once, if it can."""
        self.machine: str | None = None
        """This machine's name. The store sets it after the command, if the board is synced."""
        self.tags: Json = {}
        """Extra members for each of this change's ledger entries."""
        self.vouchers: list[tuple[authority.Voucher, tuple[str, ...]]] = []
        """The facts that the store is to vouch for, as they are the person's own."""
        self.agreed: Json = {}
        """The settings that the person agrees to by making this change."""
        self.change_id = os.urandom(6).hex()
        self.task_lines: dict[str, bytes | None] = {}
        self.tombstones: dict[str, bytes] = {}
        """The tombstones to write, by the id that each task had."""
        self.dropped_tombstones: set[bytes] = set()
        self.sessions: dict[str, SessionEdit] = {}
        self._times: dict[str, datetime] = {}
        self._tasks: dict[str, Task | None] = {}
        self._board: Board | None = None
        self._originals: dict[Path, bytes | None] = {}
        self.files: dict[Path, bytes] = {}
        self.notes: list[Json] = []
        self._rewritten: bytes | None = None
        self._archive: bytes | None = None

    @cached_property
    def is_synced(self) -> bool:
        """Whether this clone shares the board with a remote. A repository cannot make it so."""
        copy = self.live.copy
        if copy and not copy.folder.is_relative_to(self.project.local):
            return (copy.folder / SYNC_SETTINGS).exists()
        return any((place / SYNC_SETTINGS).exists() for place in self.project.safe_folders()[:-1])

    @cached_property
    def is_the_persons(self) -> bool:
        """Whether the person makes this change, and not an agent or a worker."""
        from oa_tui.core.store import person  # Most changes never ask, and it loads much.

        return person.agent_behind(self.reader, self.actor) is None

    def adopt(self, planned: "Draft") -> None:
        """Takes over the edits of a draft that was made without the lock, if they still fit."""
        if any(self.original(key) != planned.original(key) for key in planned.task_lines):
            raise OvertakenError
        for path, data in planned.files.items():
            self.write(path, data)
            if self._originals[path] != planned._originals[path]:
                raise OvertakenError
        self.task_lines, self._tasks = dict(planned.task_lines), dict(planned._tasks)
        self.tombstones, self._times = dict(planned.tombstones), dict(planned._times)
        self.sessions = {k: replace(e) for k, e in planned.sessions.items() if e.path in self.files}
        self.origin = planned.origin
        self.released, self.reviewed = planned.released, planned.reviewed
        self.now, self.tags, self.vouchers = planned.now, planned.tags, list(planned.vouchers)
        self.notes, self.warnings = list(planned.notes), list(planned.warnings)

    # Tasks

    @cached_property
    def live(self) -> LiveBoard:
        return self.reader.settled()

    @property
    def file(self) -> TaskFile:
        return self.live.file

    @cached_property
    def before(self) -> Board:
        return self.reader.usable_board(self.live)

    @property
    def board(self) -> Board:
        """The board with this change's edits so far."""
        if self._board is None and self._tasks:
            self._board = self.before.with_edits(dict(self._tasks))
        return self._board or self.before

    def __contains__(self, task_id: object) -> bool:
        """Whether an id is taken, even by a line that cannot be read."""
        if task_id in self._tasks or task_id in self.before:
            return True
        return bool(self.file.problems) and jsontext.compact(task_id).encode() in (
            self.file.data or b""
        )

    @property
    def used_ids(self) -> Container[str]:
        """The ids that no new task may have: those that are taken, or ever were."""
        return _UsedIds(self)

    def resolve(self, text: str) -> str:
        """Returns the whole id of the task that `text` names."""
        return resolve(self.before, text, self.live.was_used, to_change=True)

    def task(self, task_id: str) -> Task:
        if task_id not in self._tasks:
            return self.before.task(task_id)
        if task := self._tasks[task_id]:
            return task
        raise no_such_task(task_id)

    def line(self, task_id: str) -> bytes:
        self.task(task_id)
        return self.task_lines.get(task_id) or self.file.line_of(task_id)

    def record(self, task_id: str) -> Json:
        """Returns a task exactly as it is stored, with this change's edits so far."""
        return _stored(task_id, self.line(task_id))

    def original(self, task_id: str) -> Json | None:
        """Returns a task as it was stored before this change."""
        if task_id not in self.file.tasks:
            return None
        return _stored(task_id, self.file.line_of(task_id))

    def set(self, task_id: str, fields: Mapping[str, Any], *, force: bool = False) -> Task:
        """Sets stored fields, of which `jsontext.ABSENT` removes one.

        A value that the task already shows is no edit, unless `force` is set.
        """
        task, stored = self.task(task_id), self.record(task_id)
        shown, changes = task.to_json(), {}
        for key, value in fields.items():
            if value is jsontext.ABSENT:
                is_edit = key in stored
            else:
                is_edit = force or value != shown.get(key, stored.get(key))
            if is_edit:
                changes[key] = value
        if not changes:
            return task
        moment = self._time_for(task_id)
        version = Version(task, self.line(task_id))
        if task_id in self.before.tasks:
            has_a_list = any(key in fieldtimes.LISTS for key in changes)
            edited = version.with_fields(changes).task if has_a_list else task
            names = fieldtimes.differing(task, edited, changes)
            changes |= {"updatedAt": None, fieldtimes.KEY: fieldtimes.stamped(task, names, moment)}
        changes["updatedAt"] = clock.iso(moment)
        return self.put(jsontext.splice(version.line.strip(), changes))

    def _time_for(self, task_id: str) -> datetime:
        """Returns the one time of all that this change does to a task."""
        if task_id not in self._times:
            task = self.before.tasks.get(task_id)
            self._times[task_id] = fieldtimes.next_time(task, self.now) if task else self.now
        return self._times[task_id]

    def put_again(self, line: bytes) -> Task:
        """Puts a task that was written earlier or elsewhere, and makes that its latest change."""
        version = Version(self.put(line), line)
        task_id, stone = version.task.id, self._tombstones_here.get(version.task.id)
        if old := self.before.tasks.get(task_id):
            was, now = old.to_json(), version.task.to_json()
            changed = [key for key in was | now if was.get(key) != now.get(key)]
            names = fieldtimes.differing(old, version.task, changed)
            moment = max(self._time_for(task_id), fieldtimes.next_time(version.task, self.now))
            stored = fieldtimes.stamped(old, names, moment)
        elif stone or self.live.was_used(task_id):
            moment = fieldtimes.next_time(stone.task if stone else version.task, self.now)
            stored = fieldtimes.stamped(version.task, [fieldtimes.EXISTENCE], moment)
        else:
            return version.task
        return self.put(version.with_fields({fieldtimes.KEY: stored}).line)

    @cached_property
    def _tombstones_here(self) -> dict[str, Version]:
        return {tombstones.id_of(stone): stone for stone in tombstones.of_file(self.file)}

    def put(self, line: bytes) -> Task:
        """Adds or replaces a task's whole line."""
        if len(line) > taskline.MAX_LINE:
            reason = "That would take the task over the limit of 8 MB a line."
            raise over_limit(reason, "Shorten it.", "line_bytes", taskline.MAX_LINE, len(line))
        task = taskline.parse_line(line)
        if not isinstance(task, Task):
            raise invalid(f"Not a valid task: {task}.", "Correct it and try again.", check="schema")
        self.task_lines[task.id], self._tasks[task.id], self._board = line, task, None
        return task

    def delete(self, task_id: str) -> None:
        """Removes a task, and leaves a tombstone so that no other copy brings it back."""
        task = self.task(task_id)
        self.remove(task_id)
        if task_id in self.before.tasks:
            moment, tasks = self._time_for(task_id), self.before.tasks
            stone = tombstones.for_deletion(task, moment, tasks, self._times)
            self.tombstones[task_id] = stone.line

    def remove(self, task_id: str) -> None:
        """Takes a task off the board with no tombstone, as for a move to the archive."""
        self.task(task_id)
        if self.file.collided(task_id):
            raise conflict(
                f"{task_id} names two different tasks, and both would go.",
                "Run `oa doctor --fix` to give one of them a new id.",
                task_id=task_id,
                check="id_collision",
            )
        self.task_lines[task_id], self._tasks[task_id], self._board = None, None, None

    def rewrite(self, data: bytes) -> None:
        """Replaces the whole task file, as only a repair does, even while git is at work."""
        self._rewritten, self.recovery = data, "write_in"

    def archive(self) -> bytes | None:
        return self.reader.archive_data(self.live) if self._archive is None else self._archive

    def replace_archive(self, data: bytes) -> None:
        self._archive = data

    def add_to_archive(self, lines: list[bytes]) -> None:
        self._archive = bytelines.appended(self.archive(), b"".join(line + b"\n" for line in lines))

    @property
    def changes_board(self) -> bool:
        edits = self.task_lines or self.tombstones or self._archive is not None
        return bool(edits or self.recovery or self.dismissing)

    def board_update(self) -> BoardUpdate:
        """Returns what this change makes of the board."""
        data, edits = self.file.data, [self._edit(task_id) for task_id in self.task_lines]
        if self.recovery == "accept_file":
            data = self.live.on_disk.data
        elif self._rewritten is not None:
            data = self._rewritten
            edits = edits_between(self.file, taskfile.parse(self.file.name, data, self.file))
        elif self.task_lines or self.tombstones:
            data = self.edited_file()
        accept_file = self.recovery == "accept_file"
        return BoardUpdate(data, self._archive, edits, self.now, accept_file, self.dismissing)

    def edited_file(self) -> bytes:
        """Returns the task file with this change's edits."""
        dropped = set(self.dropped_tombstones)
        if self.origin in ("undo", "import"):  # A task that is put back loses its tombstone.
            back = (self._tombstones_here.get(key) for key in self.task_lines)
            dropped |= {stone.line for stone in back if stone}
        return tombstones.written_in(self.file, self.task_lines, self.tombstones, dropped)

    def _edit(self, task_id: str) -> TaskEdit:
        before = after = None
        if task_id in self.file.tasks:
            before = Version(self.file.tasks[task_id], self.file.line_of(task_id))
        if task := self._tasks[task_id]:
            after = Version(task, self.line(task_id))
        return TaskEdit(before, after)

    # Sessions

    def session_record(self, session_id: str) -> Json | None:
        """Returns a session as it is stored, with an id on every item."""
        if session_id not in self.sessions:
            path = todofile.find(self.project.todos, session_id)
            data = self.read(path, disk.MAX_SMALL)
            with reading(f"{path}", "Correct that file, or delete it to start a new list."):
                record = sessionfile.record(path, data) if data and data.strip() else None
            self.sessions[session_id] = SessionEdit(path, record, record)
        return self.sessions[session_id].record

    def note_new_session(self, session_id: str) -> None:
        """Spares the search of every session's file for an id that the caller has just made up."""
        path = self.project.todos / file_name(session_id)
        if self.read(path, disk.MAX_SMALL) is None:
            self.sessions.setdefault(session_id, SessionEdit(path, None, None))

    def session(self, session_id: str) -> Session | None:
        record = self.session_record(session_id)
        return None if record is None else Session.model_validate(record)

    def set_session(self, session_id: str, fields: Json, kind: todorules.Kind = "step") -> Session:
        """Sets members of a session's file, creating it if need be. None removes one."""
        if (size := len(fields.get("todos", ()))) > MAX_TODOS:
            reason = f"{size:,} TODOs is over the limit of {MAX_TODOS:,} a list."
            raise over_limit(reason, "Split the work into tasks.", "todos", MAX_TODOS, size)
        old, edit = self.session(session_id), self.sessions[session_id]
        blank = {"sessionId": session_id, "agent": None if self.actor.person else self.actor.name}
        record = todofile.updated(edit.record or blank, {"updatedAt": clock.iso(self.now)} | fields)
        with reading("The TODO list"):
            new = Session.model_validate(record)
        edit.record = record
        edit.steps.append((old, new, kind))
        self.write(edit.path, todofile.encode(edit.path, record))
        return new

    def note_on_session(self, session_id: str, fields: Json) -> Session:
        """Like `set_session`, but leaves `updatedAt` alone, so the agent does not seem active."""
        updated = (self.session_record(session_id) or {}).get("updatedAt")
        return self.set_session(session_id, fields | {"updatedAt": updated}, "mirror")

    # Other files, and the ledger

    def read(self, path: Path, limit: int = disk.MAX_FILE) -> bytes | None:
        if path not in self._originals:
            self._originals[path] = disk.read(path, limit)
        data = self.files.get(path, self._originals[path])
        if data is None and path in settings_parts(self.project):
            return self.reader.stand_in(path)
        return data

    def write(self, path: Path, data: bytes) -> None:
        self.read(path)
        if path in settings_parts(self.project) and self.reader.stand_in(path) is not None:
            raise conflict(
                f"{path.name} is gone along with the board, and a new one would be in git's way.",
                "Switch back to the branch that has it, or restore both with `oa doctor --fix`.",
                check="board_behind",
            )
        self.files[path] = data

    def note(self, event: str, desc: str, task: str | None = None, **members: Any) -> None:
        """Adds a ledger entry for something other than a task's or a list's fields."""
        self.notes.append({"event": event, "desc": desc, "task": task, **members})

    def other_writes(self) -> list[Write]:
        """Returns the files to replace, apart from the board's."""
        writes = (Write(path, data, self._originals[path]) for path, data in self.files.items())
        return [write for write in writes if write.data != write.expected]


@dataclass(frozen=True)
class _UsedIds:
    draft: Draft

    def __contains__(self, task_id: object) -> bool:
        return task_id in self.draft or self.draft.live.was_used(str(task_id))


def _stored(task_id: str, line: bytes) -> Json:
    with reading(task_id, "Correct its line in tasks.jsonl."):
        record: Json = jsontext.loads(line.strip())
    return record
