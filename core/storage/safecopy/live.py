"""Reads the live board: the files on disk, plus whatever acknowledged changes they lack."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import bytelines, disk
from oa_tui.core.base.files.disk import Cached
from oa_tui.core.base.files.jsontext import compact
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.base.text import count
from oa_tui.core.git import head
from oa_tui.core.project.paths import Project
from oa_tui.core.storage import commit, ledger, taskfile
from oa_tui.core.storage.safecopy import folder, log
from oa_tui.core.storage.safecopy.folder import PartMissingError, SafeCopy
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import DELETED

LOCAL_MARK = "intact"
"""A file in local/. While it is there, nothing has wiped that folder."""

_ATTEMPTS = 20
_PLACES = {
    "board_behind": "tasks.jsonl",
    "board_replaced": "tasks.jsonl",
    "local_state_lost": "local/",
    "settings_went_back": "settings",
    "safe_copy_damaged": "oa's safe copy",
}
_LOCAL_LOST = (
    "it was deleted, as `git clean -x` does. No task was lost, and a write of oa's puts back the "
    "history, TODO lists and proposals. Agents' activity, backups and workers' logs are gone"
)


@dataclass(frozen=True, eq=False)
class LiveBoard:
    """The task file as it is on disk, and as readers see it with the safe copy laid over it."""

    project: Project
    on_disk: TaskFile
    file: TaskFile
    """What every reader and every rule sees."""
    copy: SafeCopy | None = None
    known: TaskFile | None = None
    """The safe copy's tasks."""
    archive_lacks: bytes = b""
    """Lines that belong at the end of the archive on disk."""
    went_back: bool = False
    """Whether the files lack something that they once held."""
    replaced: bool = False
    """Whether the file is another board altogether."""
    damage: str | None = None
    """Why the safe copy cannot be read."""
    lost_parts: tuple[str, ...] = ()
    """The damaged files of a safe copy whose tasks are whole."""
    git_failure: str | None = None
    """Why git could not say whether the files went back, or were changed on purpose."""
    local_lost: bool = False

    @property
    def behind(self) -> bool:
        return self.file is not self.on_disk or bool(self.archive_lacks)

    @property
    def away(self) -> bool:
        """Whether the board exists only in the safe copy."""
        return self.behind and self.on_disk.data is None

    def with_archive_lacks(self, on_disk: bytes | None) -> bytes | None:
        if not self.archive_lacks:
            return on_disk
        return bytelines.appended(on_disk, self.archive_lacks)

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        notices = dict(self.copy.state.notices) if self.copy else {}
        if self.behind and not self.file.conflicted:
            notices = {"board_behind": self._what_is_lacking()} | notices
        return tuple(as_problems(notices | self.fresh_notices))

    @property
    def fresh_notices(self) -> dict[str, str]:
        """What has happened since the last write that a person should know, by kind."""
        notices = {}
        if self.local_lost:
            notices["local_state_lost"] = _LOCAL_LOST
        if self.damage:
            notices["safe_copy_damaged"] = (
                f"it is damaged ({self.damage}), so the board is what tasks.jsonl holds. "
                "Any change that git had taken out of that file is missing"
            )
        elif self.lost_parts:
            names = " and ".join(self.lost_parts)
            notices["safe_copy_damaged"] = f"its tasks are whole, but {names} had to be dropped"
        if self.replaced and self.copy:
            notices["board_replaced"] = another_board(self.copy.path("tasks"))
        return notices

    def _what_is_lacking(self) -> str:
        if self.away:
            tasks = count(len(self.file.tasks), "task")
            return f"the file is gone, but oa has kept the board, with its {tasks}"
        lacking = len(taskfile.differing_ids(self.on_disk, self.file))
        what = f"changes to {count(lacking, 'task')}"
        if not lacking and not self.archive_lacks:
            what = "the record of a deletion"
        elif not lacking:
            what = count(self.archive_lacks.count(b"\n"), "archived task")
        if self.git_failure:
            return f"it lacks {what}, perhaps on purpose, and git cannot say: {self.git_failure}"
        if self.went_back:
            return f"an older copy replaced it, without {what}; oa has kept them, and shows them"
        return f"{what} wait to be written in, as git was at work; oa has kept them"

    def was_used(self, task_id: str) -> bool:
        """Whether an id has ever named a task here."""
        if task_id in self.on_disk.tasks or (self.known and task_id in self.known.tasks):
            return True
        was_deleted = compact(DELETED + task_id).encode() in (self.file.data or b"")
        return was_deleted or log.has_tombstone(self.tombstones, task_id)

    @cached_property
    def tombstones(self) -> bytes:
        """The log of removed tasks. Before the first safe copy, only the ledger knows of them."""
        if self.copy:
            with suppress(PartMissingError):
                if (logged := self.copy.read("removed")) is not None:
                    return logged
        removed = reversed(ledger.removed_tasks(self.project.ledger))
        return log.encode([log.tombstone(1, task, own=True) for task in removed])


def as_problems(notices: dict[str, str]) -> list[Problem]:
    return [Problem(kind, _PLACES[kind], notices[kind]) for kind in notices if kind in _PLACES]


def another_board(backup: Path) -> str:
    return f"it is now another board, which shares no task with the last; that is kept in {backup}"


def fingerprint(project: Project, file: TaskFile) -> str:
    """Returns a text that changes with a task file or git's HEAD, which decide what it lacks."""
    content = "none" if file.data is None else f"{len(file.data)}-{zlib.crc32(file.data):08x}"
    return f"{content}-{head_log_size(project)}"


def head_log_size(project: Project) -> int:
    checkout = checkouts.checkout_of(project.root)
    return head.log_size(checkout) if checkout else 0


class LiveBoardReader:
    """Reads the live board, and compares again only when a file has changed. It never writes."""

    def __init__(self, project: Project, load: Callable[[Path, TaskFile | None], TaskFile]) -> None:
        self._project = project
        self._on_disk = Cached(project.tasks, load)
        self._last: LiveBoard | None = None
        self._compared: object = None
        self._damaged: set[str] = set()
        """The names of the safe copy's files that it can do without, and has to."""

    def read(self, *, fresh: bool = False) -> LiveBoard:
        damage = ""
        if self._last and self._last.on_disk.failure and self._last.on_disk.data is None:
            fresh = True  # A refusal can end with no change to the file, as by consent to a link.
        for _ in range(_ATTEMPTS):
            signature, on_disk = disk.signature(self._project.tasks), self._on_disk.get(fresh=fresh)
            try:
                live = self._with_copy(on_disk)
            except PartMissingError as error:
                earlier, damage = damage, f"{error.file} is missing or has changed"
                # Had a writer moved on, the new state would not name that file again.
                if damage == earlier and error.part != "tasks":
                    self._damaged.add(error.file)
                elif damage == earlier:
                    break
                continue
            except OaError as error:
                # One failed read is too little reason to give up the safe copy.
                has_failed_before, damage = bool(damage), error.reason.rstrip(".")
                if has_failed_before:
                    break
                continue
            # A writer that came between the two reads makes the file only seem to be behind.
            if not live.behind or signature == disk.signature(self._project.tasks):
                return live
            damage = ""
        if not damage:
            return live
        last, self._damaged = self._last, set()
        if last is None or (last.on_disk, last.damage) != (on_disk, damage):
            last = LiveBoard(self._project, on_disk, on_disk, damage=damage)
        self._last, self._compared = last, None
        return last

    def _with_copy(self, on_disk: TaskFile) -> LiveBoard:
        project, last = self._project, self._last
        unfinished = commit.unfinished(project)
        copy, lost = folder.load(project, unfinished), tuple[str, ...]()
        if copy and self._damaged:
            self._damaged &= {copy.path(name).name for name in copy.state.parts}
            copy, lost = copy.without(self._damaged), tuple(sorted(self._damaged))
        in_git = copy is not None and not copy.folder.is_relative_to(project.local)
        local_lost = in_git and not (project.local / LOCAL_MARK).exists()
        archived = unfinished.get(project.archive) or disk.signature(project.archive)
        saved = disk.signature(project.tasks)  # An edit by hand is dated by the file's time.
        compared = (on_disk, saved, copy, archived, local_lost, head_log_size(project))
        if last and compared == self._compared and not last.git_failure:
            return last
        live = LiveBoard(project, on_disk, on_disk, copy, lost_parts=lost, local_lost=local_lost)
        if copy and not on_disk.failure:
            live = self._compare(live, copy, unfinished)
        self._last, self._compared = live, compared
        return live

    def _compare(self, live: LiveBoard, copy: SafeCopy, unfinished: dict[Path, bytes]) -> LiveBoard:
        project, on_disk = self._project, live.on_disk
        try:
            archived = unfinished.get(project.archive) or disk.read(project.archive)
        except OaError:  # Reading the board reports that.
            archived = copy.read("archive")
        copy.require_whole()  # While the files lack nothing, a new copy costs nothing.
        if copy.holds("tasks", on_disk.data) and copy.holds("archive", archived):
            return replace(live, known=on_disk)
        # Only a board that has changed behind oa's back pays for loading this.
        from oa_tui.core.storage.safecopy import compare

        shown = self._last.file if self._last else on_disk
        known = self._tasks_of(copy, shown)
        left_alone = copy.state.left_alone
        unchanged = left_alone is not None and left_alone == fingerprint(project, on_disk)
        found = compare.compare(project, copy, known, on_disk, archived, unchanged=unchanged)
        file = on_disk
        if found.tasks != on_disk.data:
            same = found.tasks == known.data
            file = known if same else taskfile.parse(on_disk.name, found.tasks, shown)
        return replace(
            live,
            file=file,
            known=known,
            archive_lacks=found.archive_lacks,
            went_back=found.went_back,
            replaced=found.replaced,
            git_failure=found.git_failure,
        )

    def _tasks_of(self, copy: SafeCopy, similar: TaskFile) -> TaskFile:
        """Returns the safe copy's tasks. A part never changes, so the last reading may serve."""
        last = self._last
        if last and last.known and last.copy == copy and "unreadable" not in copy.state.parts:
            return last.known
        tasks = copy.read("tasks")
        if unreadable := copy.read("unreadable"):
            tasks = bytelines.appended(tasks, unreadable)
        return taskfile.parse(self._project.tasks.name, tasks, similar)
