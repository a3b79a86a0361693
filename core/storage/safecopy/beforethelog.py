"""Finds the bases for a task file that shows none of the changes in the safe copy's log.

The log begins at a clone's first write, so only git knows of the edits by hand from before that.
Here `heads` are the commits that were checked out up to oa's last write, newest first.
"""

from oa_tui.core.storage import taskfile
from oa_tui.core.storage.exchange import merge
from oa_tui.core.storage.exchange.merge import Side
from oa_tui.core.storage.safecopy import earliervalues
from oa_tui.core.storage.safecopy.filehistory import FileHistory
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import Version


def was_saved_over_head(git: FileHistory, file: TaskFile) -> bool:
    """Whether a file is an editor's copy from before HEAD moved, and not HEAD's own with edits."""
    if git.is_stored:
        return False
    head = git.file_at("HEAD")
    differing = (key for key in taskfile.differing_ids(file, head) if key in file.tasks)
    return any(
        key in head.tasks and head.tasks[key].is_newer_than(file.tasks[key]) for key in differing
    )


def of_a_saved_file(
    git: FileHistory, heads: list[str], theirs: Side, base: Side, last_edit: float
) -> Side:
    """An editor can only hold what this checkout has had, and not from long before `last_edit`."""
    replaced = git.replaced_versions(f"{heads[-1]}..{heads[0]}", since=last_edit)
    return earliervalues.starting_points(_at(git, heads[0], base) + replaced, theirs, base)


def of_a_file_from_git(git: FileHistory, heads: list[str], theirs: Side, base: Side) -> Side:
    """Git has either brought back one old file, or moved HEAD, where the two sides share a past."""
    if git.is_stored and git.differs_on("HEAD"):
        return earliervalues.starting_points(git.replaced_versions(heads[0]), theirs, base)
    fork = git.fork_from(heads[0])
    if fork is None:
        return {}
    return earliervalues.starting_points(_at(git, fork, base), theirs, base)


def _at(git: FileHistory, commit: str, base: Side) -> list[Version]:
    """Returns a commit's versions of the tasks in `base`."""
    task_ids = {version.task.id for version in base.values()}
    return list(merge.versions(git.file_at(commit), task_ids).values())
