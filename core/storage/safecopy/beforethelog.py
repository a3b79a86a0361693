"""Finds the bases for a task file that shows none of the changes in the safe copy's log.

The log begins at a clone's first write, so only git knows of the edits by hand from before that.
Here `heads` are the commits that were checked out up to oa's last write, newest first.
"""

from oa_tui.core.base.files.jsontext import ABSENT
from oa_tui.core.storage import taskfile
from oa_tui.core.storage.exchange import merge, renumber
from oa_tui.core.storage.exchange.merge import Side
from oa_tui.core.storage.safecopy.filehistory import FileHistory
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import Version
from oa_tui.core.tasks import fieldtimes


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
    return _with_earlier_values(_at(git, heads[0], base) + replaced, theirs, base)


def of_a_file_from_git(git: FileHistory, heads: list[str], theirs: Side, base: Side) -> Side:
    """Git has either brought back one old file, or moved HEAD, where the two sides share a past."""
    if git.is_stored and git.differs_on("HEAD"):
        return _with_earlier_values(git.replaced_versions(heads[0]), theirs, base)
    fork = git.fork_from(heads[0])
    if fork is None:
        return {}
    return _with_earlier_values(_at(git, fork, base), theirs, base)


def _at(git: FileHistory, commit: str, base: Side) -> list[Version]:
    """Returns a commit's versions of the tasks in `base`."""
    task_ids = {version.task.id for version in base.values()}
    return list(merge.versions(git.file_at(commit), task_ids).values())


def _with_earlier_values(past: list[Version], theirs: Side, base: Side) -> Side:
    """Returns bases that have the file's value for each field in which that is a past one."""
    starts = Side()
    for version in past:
        key = renumber.identity(version.task)
        if key in base:
            own = theirs[key]
            # A field that has a later time has been set again, even if to the same value.
            as_it_was = _same_time(own, version) - _untimed_edits(own, version)
            fields = as_it_was & _untimed_edits(own, base[key])
            values = {field: own.record.get(field, ABSENT) for field in sorted(fields)}
            starts[key] = starts.get(key, base[key]).with_fields(values)
    return starts


def _untimed_edits(one: Version, other: Version) -> set[str]:
    """Names the fields in which two versions of a task have different values, but one time."""
    values, others = one.task.to_json(), other.task.to_json()
    return {key for key in _same_time(one, other) if values.get(key) != others.get(key)}


def _same_time(one: Version, other: Version) -> set[str]:
    times, others = fieldtimes.of_task(one.task), fieldtimes.of_task(other.task)
    fields = (one.record | other.record).keys() - fieldtimes.FIXED
    return {key for key in fields if times.get(key) == others.get(key)}
