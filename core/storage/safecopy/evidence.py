"""Works out which of oa's changes the writer of a task file had seen.

Changes are numbered, and each version of the file that oa writes holds all of them so far. So an
editor's file that shows one change descends from a version that had every earlier one. Git can
also apply a single patch, so for its files its history is asked. Where that leaves a doubt too, the
change counts as not seen.
"""

from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from oa_tui.core.base import clock
from oa_tui.core.base.files.jsontext import compact
from oa_tui.core.storage import archive, taskline, tombstones
from oa_tui.core.storage.exchange.merge import Side
from oa_tui.core.storage.safecopy import beforethelog, log
from oa_tui.core.storage.safecopy.filehistory import FileHistory
from oa_tui.core.storage.safecopy.folder import SafeCopy
from oa_tui.core.storage.safecopy.log import LoggedChange, LoggedRemoval
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import Version
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.task import Task


class Evidence:
    """Judges one version of the task file, by its times, oa's log and git's history."""

    def __init__(self, file: TaskFile, known: TaskFile, copy: SafeCopy, git: FileHistory) -> None:
        """`known` has the safe copy's tasks."""
        self._file, self._known, self._copy, self._git = file, known, copy, git
        changes = log.changes(copy.read("changes"))
        self._by_task: dict[str, list[LoggedChange]] = defaultdict(list)
        for change in reversed(changes):
            self._by_task[change.task].append(change)
        self._stamped = [c for c in changes if c.stamp and c.task in file.tasks]

    def history(self, task_id: str) -> list[LoggedChange]:
        """Returns the changes to a task since it last arrived, newest first."""
        changes = self._by_task.get(task_id, [])
        arrivals = [index for index, change in enumerate(changes) if change.edit is None]
        return changes[: arrivals[0] + 1] if arrivals else changes

    @cached_property
    def reach(self) -> int:
        """The number of the latest change that the file shows, or 0 if it shows none."""
        for change in reversed(self._stamped):
            task = self._file.tasks[change.task]
            times = [task.updated_at, *fieldtimes.of_task(task).values()]
            if any(clock.iso(moment) == change.stamp for moment in times if moment):
                return change.number
        return 0

    @cached_property
    def logged_removals(self) -> dict[str, LoggedRemoval]:
        return log.tombstones(self._copy.read("removed"))

    @cached_property
    def _reach_by_removal(self) -> int:
        """The number of the latest deletion or archiving, past `reach`, that the file shows, or 0.

        A task takes its times along as it leaves, so `reach` misses all changes to it.
        """
        later = {
            task_id: removal.number
            for task_id, removal in self.logged_removals.items()
            if removal.own and self.reach < removal.number < self._gap
            if task_id not in self._file.tasks
        }
        if not later:
            return 0
        shared = tombstones.lines_in(self._file) & tombstones.lines_in(self._known)
        shown = set(map(tombstones.id_of, tombstones.parse(shared)))
        archived = archive.find(self._copy.read("archive") or b"", later.keys())
        # A file from git may lack a task because another clone has archived it too.
        committed = self._git.removals(archived, made_here=True) if archived else {}
        for task in archived:
            is_from_here = self.is_by_hand or task.id in committed
            if is_from_here and self._had_seen(task, committed=task.id in committed):
                shown.add(task.id)
        return max((later[task_id] for task_id in shown & later.keys()), default=0)

    @cached_property
    def _gap(self) -> float:
        """The number of the earliest change that the file plainly lacks."""
        for change in self._stamped:
            known = self._known.tasks.get(change.task)
            # A task that was removed, and came back older, has left that change behind for good.
            is_current = known is not None and not _predates(known, change)
            if is_current and _predates(self._file.tasks[change.task], change):
                return change.number
        return float("inf")

    def lacks(self, task: Task, change: LoggedChange) -> bool:
        """Whether the file's version of a task was written without knowing of a change to it."""
        if change.stamp is None or change.edit is None:
            is_timed = change.edit is None or any(fieldtimes.KEY in part for part in change.edit)
            known = self._known.tasks.get(task.id)
            if is_timed and known and fieldtimes.replaced(known) is not None:
                if fieldtimes.has_seen(task, fieldtimes.history(known)):
                    return False  # It came from elsewhere, and the file has all of its times.
            return change.number > self.reach and change.number > self._reach_by_removal
        if _predates(task, change):
            return True
        stamp, times = clock.parse(change.stamp), fieldtimes.of_task(task)
        if fieldtimes.replaced(task) is not None:
            return not fieldtimes.has_seen(task, [stamp])
        if task.updated_at == stamp:
            return False
        # Another tool, or format 2, edited the task later. Did it start from our version?
        if times and any(
            times.get(key, task.created_at or stamp) < stamp
            for key in fieldtimes.timed(change.keys)
        ):
            return True
        if change.number <= self.reach:
            return False
        if self._gap < float("inf"):  # It is an older copy, and nothing says how much older.
            return True
        return self._came_by_git(task) and not self._was_committed(change)

    def starting_point(self, theirs: Version, ours: Version) -> Version:
        """Returns `ours`, the safe copy's task, without the logged changes that `theirs` lacks."""
        history = self.history(ours.task.id)
        lacked = [change for change in history if self.lacks(theirs.task, change)]
        record = ours.record
        with suppress(ValueError):  # The task arrived then, or the log is cut.
            for change in history[: history.index(lacked[-1]) + 1] if lacked else ():
                record = change.undone(record)
        line = compact(record).encode()
        return Version(task, line) if isinstance(task := taskline.parse_line(line), Task) else ours

    def starts_before_the_log(self, theirs: Side, base: Side) -> Side:
        """Returns git's earlier starting points, for an older copy that shows no logged change."""
        edited = {
            key: version
            for key, version in base.items()
            if key in theirs and version.task != theirs[key].task
            if not tombstones.is_one(version) and not tombstones.is_one(theirs[key])
        }
        if not edited or self.reach or self._reach_by_removal:
            return {}
        if not (heads := self._git.heads_until(self._copy.state.head_log_size)):
            return {}
        if self.is_by_hand or beforethelog.was_saved_over_head(self._git, self._file):
            last_edit = self._latest_known_edit or 0
            return beforethelog.of_a_saved_file(self._git, heads, theirs, edited, last_edit)
        return beforethelog.of_a_file_from_git(self._git, heads, theirs, edited)

    def first_seen(self, _edited: Version) -> datetime | None:
        """Returns when the file was saved, if that was by hand."""
        return self._git.saved_at if self.is_by_hand else None

    def _came_by_git(self, task: Task) -> bool:
        return task.updated_at is not None and clock.iso(task.updated_at) in self._git.committed

    def _was_committed(self, change: LoggedChange) -> bool:
        later = (c.stamp for c in self.history(change.task) if c.number >= change.number)
        return any(stamp in self._recent_commits for stamp in later if stamp)

    @cached_property
    def _recent_commits(self) -> str:
        unseen = (c.stamp for c in self._stamped if c.stamp and c.number > self.reach)
        return self._git.changes_since(clock.parse(min(unseen)).timestamp())

    def removed_on_purpose(self, missing: list[Task]) -> set[str]:
        """Returns the ids of those missing tasks that the file's writer meant to remove."""
        removed = {
            task.id
            for task in missing
            if self._had_seen(task) and self._last_edit(task) <= self.reach and self.is_by_hand
        }
        doubtful = [task for task in missing if task.id not in removed]
        committed = self._git.removals(doubtful) if doubtful else {}
        made_here = self._git.removals(doubtful, made_here=True) if committed else {}
        for task in doubtful:
            if task.id in committed and task.id not in made_here:
                # As in a merge, our edit outlives a removal that was made without it.
                if not task.is_newer_than(committed[task.id]):
                    removed.add(task.id)
            elif self._had_seen(task, committed=task.id in committed):
                is_no_patch = task.id in committed or self.is_by_hand or self._is_in_head(task)
                if is_no_patch and self._gap > self._last_edit(task):
                    removed.add(task.id)
        return removed

    def lacks_removal(self, task: Task, number: int) -> bool:
        """Whether a task is in the file only because its writer had not seen it removed."""
        if number > self.reach:
            return True
        if number == 0 or self.is_by_hand:
            return False
        # A commit that reverts the removal means it. A stash that is popped does not.
        return not (self._is_in_head(task) and self._git.removals([task]).get(task.id) == task)

    @cached_property
    def is_by_hand(self) -> bool:
        return self._git.was_saved_by_hand(self._copy.state.head_log_size)

    def _is_in_head(self, task: Task) -> bool:
        name = compact(task.id)
        lines = (line.encode() for line in self._git.committed.split("\n") if name in line)
        return any(found.id == task.id for found in taskline.tasks_in(lines))

    def arrival(self, task_id: str) -> int:
        """Returns the number of the change that brought a task, or 0 if the log begins later."""
        changes = self.history(task_id)
        return changes[-1].number if changes and changes[-1].edit is None else 0

    def _last_edit(self, task: Task) -> int:
        return max((change.number for change in self.history(task.id) if change.own), default=0)

    def _had_seen(self, task: Task, *, committed: bool = False) -> bool:
        """Whether the file descends from one that held this task."""
        if self.reach or self.arrival(task.id):
            return self.arrival(task.id) <= self.reach
        if (latest := self._latest_known_edit) is None or latest < clock.seconds(task.created_at):
            return False
        # The file is older than the log. Another branch's may be any age, and never had the task.
        return committed or not self._git.is_stored

    @cached_property
    def _latest_known_edit(self) -> float | None:
        """The time of the file's latest edit that did not come from elsewhere."""
        known = self._known.tasks
        tasks = (t for t in self._file.tasks.values() if t.id in known)
        times = [clock.seconds(t.updated_at) for t in tasks if not t.is_newer_than(known[t.id])]
        return max(times, default=None)


def _predates(task: Task, change: LoggedChange) -> bool:
    assert change.stamp
    return clock.seconds(task.updated_at) < clock.parse(change.stamp).timestamp()
