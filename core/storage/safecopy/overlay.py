"""Lays the changes that a task file lacks over it, by joining it with the safe copy.

Times settle whatever oa changed. To find edits that have none, each task needs a base: the version
that the file's writer started from, which comes of undoing the logged changes that it had not seen.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from oa_tui.core.base.files import bytelines, jsontext
from oa_tui.core.storage import archive, taskfile, taskline, tombstones
from oa_tui.core.storage.exchange import join, merge, renumber
from oa_tui.core.storage.exchange.merge import Side
from oa_tui.core.storage.exchange.renumber import Identity
from oa_tui.core.storage.safecopy.evidence import Evidence
from oa_tui.core.storage.safecopy.folder import SafeCopy
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import Version
from oa_tui.core.tasks.task import Task


class OverlaidFile(NamedTuple):
    data: bytes
    went_back: bool
    """Whether the file lacks a change that was once written to it."""


@dataclass
class Overlay:
    """Joins the task file on disk (`file`) with the safe copy's tasks (`known`)."""

    file: TaskFile
    known: TaskFile
    evidence: Evidence
    copy: SafeCopy
    archive_on_disk: bytes
    archived_elsewhere: list[Task]
    """The tasks that only the safe copy's archive has."""

    def result(self) -> OverlaidFile | None:
        """Returns the file with the changes that it lacks, or None if it lacks nothing."""
        differing = taskfile.differing_ids(self.file, self.known)
        in_file, in_copy = tombstones.lines_in(self.file), tombstones.lines_in(self.known)
        theirs = merge.versions(self.file, differing) | self._stones(
            self.file, in_file - in_copy, differing
        )
        ours = merge.versions(self.known, differing) | self._stones(
            self.known, in_copy - in_file, differing
        )
        starts = {key: self._start(theirs[key], ours[key]) for key in theirs if key in ours}
        base = _bases(starts, theirs)
        archived = self._archived_otherwise(theirs, ours)
        settled = set(map(renumber.identity, archived))
        missing = {key: v for key, v in ours.items() if key not in theirs and key not in settled}
        gone = self._removed_on_purpose(
            [v.task for v in missing.values() if not tombstones.is_one(v)]
        )
        base |= {key: v for key, v in missing.items() if v.task.id in gone}
        removals = {key: self._removal(v.task) for key, v in theirs.items() if key not in ours}
        base |= {
            key: theirs[key] for key, number in removals.items() if number and key not in settled
        }
        lacking = self._lacking(base, theirs, ours, archived)
        if lacking and (earlier := self.evidence.starts_before_the_log(theirs, starts)):
            lacking = self._lacking(base | _bases(earlier, theirs), theirs, ours, archived)
        if not lacking or (data := self._edited(lacking)) == self.file.data:
            return None
        first = min(removals.get(key) or self._first_lacked(key, theirs, ours) for key in lacking)
        return OverlaidFile(data, first <= self.copy.state.written)

    def _lacking(
        self, base: Side, theirs: Side, ours: Side, archived: list[Task]
    ) -> dict[Identity, Version | None]:
        """Joins the sides, and returns each result that the file does not have."""
        first_seen, used = self.evidence.first_seen, self.file.tasks
        joined = merge.merge_sides(base, theirs, ours, archived, used, first_seen).versions
        return {key: joined.get(key) for key in theirs | ours if joined.get(key) != theirs.get(key)}

    def _archived_otherwise(self, theirs: Side, ours: Side) -> list[Task]:
        """Returns the archived copies of tasks that one side has in another state.

        The join judges those. A task that is just as it was archived may have been put back.
        """
        one, other = (
            {k: v.task for k, v in s.items() if not tombstones.is_one(v)} for s in (theirs, ours)
        )
        alone = {key: task for key, task in (one | other).items() if (key in one) != (key in other)}
        found = archive.find(self.archive_on_disk, {task.id for task in alone.values()})
        found += self.archived_elsewhere
        same = {key for task in found if alone.get(key := renumber.identity(task)) == task}
        same -= theirs.keys() & ours.keys()  # The other side has its tombstone.
        differing = alone.keys() - same
        return [task for task in found if renumber.identity(task) in differing]

    def _stones(self, file: TaskFile, unshared: set[bytes], differing: set[str]) -> Side:
        """Returns the tombstones that only one side has, or whose task the two differ about."""
        names = {jsontext.compact(taskline.DELETED + task_id).encode() for task_id in differing}
        shared = tombstones.lines_in(file) - unshared
        about = {line for line in shared if line.partition(b":")[2].partition(b",")[0] in names}
        return merge.tombstones_of(file, unshared | about)

    def _first_lacked(self, key: Identity, theirs: Side, ours: Side) -> float:
        """Returns the number of the earliest change to a task that the file lacks."""
        if key not in ours:
            return float("inf")  # It only makes way for another task with its id.
        if tombstones.is_one(ours[key]):
            stone = self.evidence.logged_removals.get(tombstones.id_of(ours[key]))
            return stone.number if stone else 0
        task_id = ours[key].task.id
        if key not in theirs or tombstones.is_one(theirs[key]):
            return self.evidence.arrival(task_id)
        task, changes = theirs[key].task, self.evidence.history(task_id)
        return min((c.number for c in changes if self.evidence.lacks(task, c)), default=0)

    def _start(self, theirs: Version, ours: Version) -> Version:
        """Returns the version of a task that the file's writer started from, by the log."""
        if tombstones.is_one(theirs) or tombstones.is_one(ours):
            return ours
        return self.evidence.starting_point(theirs, ours)

    def _removed_on_purpose(self, missing: list[Task]) -> set[str]:
        if not missing or (self.file.data and self.file.looks_cut_short):
            return set()
        archived = {t.id: t for t in archive.find(self.archive_on_disk, {t.id for t in missing})}
        gone = {task.id for task in missing if self.file.has_unreadable(task.id)}
        for task in missing:
            if (copy := archived.get(task.id)) and copy.created_at == task.created_at:
                if not task.is_newer_than(copy):
                    gone.add(task.id)
        return gone | self.evidence.removed_on_purpose([t for t in missing if t.id not in gone])

    def _removal(self, task: Task) -> int | None:
        """Returns the number of the change that removed this task, if the file lacks that."""
        stone = self.evidence.logged_removals.get(task.id)
        if stone and stone.covers(task):
            # What oa found missing from a file that it left alone goes with that file.
            is_lasting = stone.own or stone.number <= self.copy.state.written
            lacked = is_lasting and self.evidence.lacks_removal(task, stone.number)
            return stone.number if lacked else None
        if not self.evidence.reach and renumber.identity(task) in self._archived_before_the_log:
            return 1
        return None

    @cached_property
    def _archived_before_the_log(self) -> set[Identity]:
        return {renumber.identity(task) for task in self.archived_elsewhere}

    def _edited(self, changes: dict[Identity, Version | None]) -> bytes:
        """Returns the file with these tasks' lines replaced, removed or added."""
        ending, done = self.file.line_ending, set()
        first_ids = {first_id for first_id, _ in changes}
        marks, lines = (b"renumberedFrom", taskline.DELETED.encode()), []
        for index, line in enumerate(self.file.each_line()):
            key = None
            # No other line can be one of these tasks, so no other is parsed.
            if self.file.ids[index] in first_ids or any(mark in line for mark in marks):
                if isinstance(task := taskline.parse_any(line), Task):
                    key = renumber.identity(task)
            if key not in changes:
                lines.append(line)
            elif key not in done and (replacement := changes[key]):
                lines.append(replacement.line + ending[:-1])
            done.add(key)
        added = [new.line + ending for key, new in changes.items() if new and key not in done]
        return tombstones.without(bytelines.appended(b"\n".join(lines), b"".join(added)), set())


def _bases(starts: Side, theirs: Side) -> Side:
    """Where a copy is older than the earliest start that is known, all that differs is ours."""
    bases = dict(starts)
    for key, start in starts.items():
        is_a_task = not tombstones.is_one(start) and not tombstones.is_one(theirs[key])
        if is_a_task and not join.can_precede(start, theirs[key]):
            bases[key] = theirs[key]
    return bases
