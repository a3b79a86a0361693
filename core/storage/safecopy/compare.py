"""Compares the board's two files with the safe copy, once either has changed behind oa's back."""

from collections.abc import Mapping
from typing import NamedTuple

from oa_tui.core.base import checkouts
from oa_tui.core.base.files import bytelines
from oa_tui.core.git import head
from oa_tui.core.project.paths import Project
from oa_tui.core.storage import archive, taskfile, taskline
from oa_tui.core.storage.exchange import merge, renumber
from oa_tui.core.storage.safecopy import log
from oa_tui.core.storage.safecopy.evidence import Evidence
from oa_tui.core.storage.safecopy.filehistory import FileHistory
from oa_tui.core.storage.safecopy.folder import SafeCopy
from oa_tui.core.storage.safecopy.overlay import Overlay
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import Version
from oa_tui.core.tasks.task import Task


class Comparison(NamedTuple):
    """What the board's files lack of the safe copy, and how that came about."""

    tasks: bytes | None
    """The task file with what it lacks."""
    archive_lacks: bytes = b""
    went_back: bool = False
    replaced: bool = False
    git_failure: str | None = None


def compare(
    project: Project,
    copy: SafeCopy,
    known: TaskFile,
    file: TaskFile,
    archived: bytes | None,
    *,
    unchanged: bool,
) -> Comparison:
    """Works out what the files lack. `known` has the safe copy's tasks, and `file` those on disk.

    `unchanged` says that the file is the very one that the latest change left alone.
    """
    state, unarchived = copy.state, _missing_from_archive(copy, archived)
    tasks, went_back, git = file.data, False, FileHistory(project.root, project.tasks)
    if unchanged:
        tasks, went_back = copy.read("tasks"), state.went_back
    elif file.data is None:
        tasks, went_back = known.data, True
    elif _shares_no_task(copy, known, file) and not _is_on_the_same_branch(project, copy, git):
        return Comparison(file.data, replaced=True)
    elif file.tasks or not file.problems:  # A file with no readable line is an error instead.
        evidence = Evidence(file, known, copy, git)
        overlay = Overlay(
            file, known, evidence, copy, archived or b"", [v.task for v in unarchived]
        )
        if result := overlay.result():
            tasks, went_back = result
    of_archive = FileHistory(project.root, project.archive)
    if unarchived:
        was_written = state.parts["archive"].began <= state.written
        board = taskfile.parse(file.name, tasks, file)
        maybe_pruned = bool(archived) and was_written and board is file
        unarchived = _still_archived(of_archive, unarchived, board, maybe_pruned=maybe_pruned)
        went_back = went_back or (bool(unarchived) and was_written and not unchanged)
    lacking = b"".join(version.line + b"\n" for version in unarchived)
    failure = (git.failure or of_archive.failure) if lacking or tasks != file.data else None
    return Comparison(tasks, lacking, went_back, git_failure=failure)


def _is_on_the_same_branch(project: Project, copy: SafeCopy, git: FileHistory) -> bool:
    """Whether git put the file here without a switch, as when a board's first tasks are pulled."""
    checkout = checkouts.checkout_of(project.root)
    return checkout is not None and head.branch(checkout) == copy.state.branch and git.is_stored


def _shares_no_task(copy: SafeCopy, known: TaskFile, file: TaskFile) -> bool:
    if not file.tasks or not known.tasks:
        return False

    def is_shared(others: Mapping[str, Task]) -> bool:
        return any(
            key in others and others[key].created_at == file.tasks[key].created_at
            for key in file.tasks
        )

    if is_shared(known.tasks):
        return False
    archived = archive.find(copy.read("archive") or b"", set(file.tasks))
    stones = log.tombstones(copy.read("removed"))
    removed = any(
        task.id in stones and stones[task.id].covers(task) for task in file.tasks.values()
    )
    return not removed and not is_shared({task.id: task for task in archived})


def _missing_from_archive(copy: SafeCopy, archived: bytes | None) -> list[Version]:
    """Returns the tasks that only the safe copy's archive has."""
    if copy.holds("archive", archived):
        return []
    present = {line.strip() for line in bytelines.lines(archived or b"")}
    missing = []
    for line in bytelines.lines(copy.read("archive") or b""):
        if line.strip() not in present and isinstance(task := taskline.parse_line(line), Task):
            missing.append(Version(task, line.strip()))
    edited = archive.find(archived or b"", {version.task.id for version in missing})

    def is_still_there(task: Task) -> bool:
        """A task can be archived twice, and the earlier line does not stand for the later."""
        own = (each for each in edited if renumber.identity(each) == renumber.identity(task))
        return any(merge.covers(each, task) for each in own)

    return [version for version in missing if not is_still_there(version.task)]


def _still_archived(
    git: FileHistory, missing: list[Version], board: TaskFile, *, maybe_pruned: bool
) -> list[Version]:
    """Leaves out the tasks that someone took out of the archive on purpose."""
    if maybe_pruned and not git.is_stored:
        return []
    removed = git.removals([version.task for version in missing])

    def is_back_on_the_board(task: Task) -> bool:
        return task.id in board.tasks and board.tasks[task.id].created_at == task.created_at

    return [v for v in missing if v.task.id not in removed and not is_back_on_the_board(v.task)]
