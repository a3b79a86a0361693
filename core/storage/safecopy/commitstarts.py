"""Finds in git's history which version of a task an older copy started from.

The safe copy's log begins at a clone's first write. Only git knows of earlier edits by hand.
"""

from collections.abc import Iterable

from oa_tui.core.storage import taskfile
from oa_tui.core.storage.exchange import join, merge, renumber
from oa_tui.core.storage.exchange.merge import Side
from oa_tui.core.storage.safecopy.filehistory import FileHistory
from oa_tui.core.storage.taskline import Version
from oa_tui.core.tasks import fieldtimes


def of_a_saved_file(git: FileHistory, older: Side, base: Side, edited_at: float | None) -> Side:
    """For a file that was saved by hand. It has seen the commits from well before `edited_at`."""
    past = git.replaced_versions(since=edited_at or 0)
    if not git.is_stored:  # Or else HEAD holds this very file.
        past = _in_head(git, base) + past
    return earliest(past, older, base)


def of_a_file_from_git(git: FileHistory, older: Side, base: Side) -> Side:
    """For a file that git put here. Where a commit replaced the base, the file's task is newer."""
    past = git.replaced_versions()
    left_behind = set()
    for version in past:
        key = renumber.identity(version.task)
        if key in base and version.task == base[key].task:
            left_behind.add(key)
    base = {key: version for key, version in base.items() if key not in left_behind}
    return earliest(_in_head(git, base) + past, older, base)


def _in_head(git: FileHistory, base: Side) -> list[Version]:
    committed = taskfile.parse("HEAD", git.committed.encode())
    return list(merge.versions(committed, {each.task.id for each in base.values()}).values())


def earliest(newest_first: Iterable[Version], older: Side, base: Side) -> Side:
    """Returns the earliest of these versions, for each task, that both its copies can come from."""
    found = Side()
    for version in newest_first:
        key = renumber.identity(version.task)
        if key in older and key in base and _fits(version, older[key], base[key]):
            found[key] = version
    return found


def _fits(start: Version, own: Version, base: Version) -> bool:
    """Whether two copies of a task can have come from `start`, with no field changed in both."""
    if not join.can_precede(start, own, base):
        return False
    was, one, other = (each.task.to_json() for each in (start, own, base))
    differing = [key for key in one | other if one.get(key) != other.get(key)]
    edited = [key for key in differing if key not in fieldtimes.FIXED]
    times_then, own_times = fieldtimes.of_task(start.task), fieldtimes.of_task(own.task)
    for key in edited:
        # A field that has a later time has been changed, even if its value is the same again.
        is_as_it_was = was.get(key) == one.get(key) and times_then.get(key) == own_times.get(key)
        if not is_as_it_was and was.get(key) != other.get(key):
            return False
    return bool(edited)
