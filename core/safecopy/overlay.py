"""Lays the changes that a task file lacks over it.

This is a three-way merge of the file and the safe copy. The base of each task is the version
that the file's writer started from, found by undoing the logged changes that it had not seen.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from oa_tui.core.exchange import merge, renumber
from oa_tui.core.exchange.merge import Side
from oa_tui.core.exchange.renumber import Identity
from oa_tui.core.exchange.taskmerge import LISTS, Version
from oa_tui.core.files import bytelines, jsontext
from oa_tui.core.models import fieldtimes
from oa_tui.core.models.task import Task
from oa_tui.core.safecopy.evidence import Evidence
from oa_tui.core.safecopy.log import Change, Tombstone
from oa_tui.core.storage import taskfile, taskline
from oa_tui.core.storage.taskfile import TaskFile


class Result(NamedTuple):
    data: bytes
    went_back: bool
    """Whether the file lacks a change that was once written to it."""


@dataclass
class Overlay:
    file: TaskFile
    known: TaskFile
    evidence: Evidence
    written: int
    """The number of the latest change that was written to the file."""
    load_tombstones: Callable[[], dict[str, Tombstone]]
    find_archived: Callable[[set[str]], list[Task]]
    """Looks tasks up in the archive on disk."""
    archived_elsewhere: list[Task]
    """The tasks that only the safe copy's archive has."""

    def result(self) -> Result | None:
        """Returns None if the file lacks nothing."""
        differing = taskfile.differing_ids(self.file, self.known)
        theirs = merge.versions(self.file, differing)
        ours = merge.versions(self.known, differing)
        base: Side = {
            key: self._base(theirs[key], ours[key]) for key in theirs.keys() & ours.keys()
        }
        gone = self._removed_on_purpose([v.task for key, v in ours.items() if key not in theirs])
        base |= {key: v for key, v in ours.items() if key not in theirs and v.task.id in gone}
        removals = {key: self._removal(v.task) for key, v in theirs.items() if key not in ours}
        base |= {key: theirs[key] for key, number in removals.items() if number}
        if all(base.get(key) == ours.get(key) for key in ours | theirs):
            return None
        lines = merge.merge_sides(base, theirs, ours, used=self.file.tasks).lines
        lacking = [
            key
            for key in theirs | ours
            if lines.get(key) != (theirs[key].line if key in theirs else None)
        ]
        if not lacking:
            return None
        first = min(removals.get(key) or self._first_lacked(key, theirs, ours) for key in lacking)
        return Result(self._edited({key: lines.get(key) for key in lacking}), first <= self.written)

    def _first_lacked(self, key: Identity, theirs: Side, ours: Side) -> float:
        """Returns the number of the earliest change to a task that the file lacks."""
        if key not in ours:
            return float("inf")  # It only makes way for another task with its id.
        task_id = ours[key].task.id
        if key not in theirs:
            return self.evidence.arrival(task_id)
        task, changes = theirs[key].task, self.evidence.history(task_id)
        return min((c.number for c in changes if self.evidence.lacks(task, c)), default=0)

    def _base(self, theirs: Version, ours: Version) -> Version:
        """Returns the version that makes the merge keep our changes and the file's own edits."""
        history = self.evidence.history(ours.task.id)
        lacked = [change for change in history if self.evidence.lacks(theirs.task, change)]
        latest = record = ours.record
        values: dict[str, list[Any]] = defaultdict(list)
        causes: dict[str, list[Change]] = defaultdict(list)
        knows_the_past = self.evidence.reach > 0
        for change in history:
            if not lacked or change.number < lacked[-1].number:
                break
            try:
                earlier = change.undone(record)
            except ValueError:
                knows_the_past = False
                break
            for key in change.keys:
                values[key].append(record.get(key))
                causes[key].append(change)
            record = earlier
        if not knows_the_past and _is_older(theirs.task, record):
            return theirs  # It is older than the log, so all that differs is ours.
        stored, fields = theirs.record, {}
        for key, changes in causes.items():
            value = stored.get(key)
            # With the latest times on it, the base would make the file's own edits look outdated.
            judged_by = lacked if key in ("updatedAt", fieldtimes.KEY) else changes
            if not any(self._is_lasting(change) for change in judged_by):
                start = latest
            elif value in values[key]:
                start = stored  # We have seen this value, and what replaced it.
            elif value == record.get(key) or key in LISTS or any(c.stamp for c in changes):
                start = record
            else:
                start = latest  # A new edit in the file beats an earlier one that was found there.
            if start.get(key, jsontext.ABSENT) != latest.get(key, jsontext.ABSENT):
                fields[key] = start.get(key, jsontext.ABSENT)
        return ours.with_fields(fields)

    def _is_lasting(self, change: Change | Tombstone) -> bool:
        """What oa found in a file that it left alone, such as another branch's, goes with it."""
        return change.own or change.number <= self.written

    def _removed_on_purpose(self, missing: list[Task]) -> set[str]:
        if not missing or (self.file.data and self.file.looks_cut_short):
            return set()
        archived = {t.id: t for t in self.find_archived({task.id for task in missing})}
        gone = {task.id for task in missing if self.file.has_unreadable(task.id)}
        for task in missing:
            if (copy := archived.get(task.id)) and copy.created_at == task.created_at:
                if not task.is_newer_than(copy):
                    gone.add(task.id)
        return gone | self.evidence.removed_on_purpose([t for t in missing if t.id not in gone])

    def _removal(self, task: Task) -> int | None:
        """Returns the number of the change that removed this task, if the file lacks that."""
        stone = self._tombstones.get(task.id)
        if stone and stone.covers(task):
            lacked = self._is_lasting(stone) and self.evidence.lacks_removal(task, stone.number)
            return stone.number if lacked else None
        if not self.evidence.reach and renumber.identity(task) in self._archived_before_the_log:
            return 1
        return None

    @cached_property
    def _tombstones(self) -> dict[str, Tombstone]:
        return self.load_tombstones()

    @cached_property
    def _archived_before_the_log(self) -> set[Identity]:
        return {renumber.identity(task) for task in self.archived_elsewhere}

    def _edited(self, changes: dict[Identity, bytes | None]) -> bytes:
        """Returns the file with these tasks' lines replaced, removed or added."""
        ending, done = self.file.line_ending, set()
        first_ids = {first_id for first_id, _ in changes}
        lines = []
        for index, line in enumerate(self.file.each_line()):
            task_id, key = self.file.ids[index], None
            # No other line can be one of these tasks, so no other is parsed.
            if task_id and (task_id in first_ids or b"renumberedFrom" in line):
                key = renumber.identity(self.file.task_at(index))
            if key not in changes:
                lines.append(line)
            elif key not in done and (replacement := changes[key]):
                lines.append(replacement + ending[:-1])
            done.add(key)
        added = [line + ending for key, line in changes.items() if line and key not in done]
        return bytelines.appended(b"\n".join(lines), b"".join(added))


def _is_older(task: Task, record: dict[str, Any]) -> bool:
    other = taskline.parse_line(jsontext.compact(record).encode())
    return isinstance(other, Task) and other.is_newer_than(task)
