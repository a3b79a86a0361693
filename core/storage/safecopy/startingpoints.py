"""Finds which version of each task the writer of an older copy of the board started from.

An edit by hand has no time, so in a merge an older copy would seem to have undone it on purpose.
"""

from contextlib import suppress

from oa_tui.core.base.errors import OaError
from oa_tui.core.storage import taskfile
from oa_tui.core.storage.exchange import join, merge, renumber
from oa_tui.core.storage.exchange.merge import Side
from oa_tui.core.storage.safecopy.evidence import Evidence
from oa_tui.core.storage.safecopy.filehistory import FileHistory
from oa_tui.core.storage.safecopy.folder import PartMissingError
from oa_tui.core.storage.safecopy.live import LiveBoard
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import Version
from oa_tui.core.tasks.fieldtimes import FIXED


def find(live: LiveBoard, git: FileHistory, older: TaskFile, base: Side) -> Side:
    """Asks the safe copy, and for the tasks of which that knows nothing, git's history."""
    found = _in_commits(git, older, base)
    with suppress(OaError, PartMissingError):  # A damaged safe copy must not fail a merge.
        found |= _in_the_safe_copy(live, git, older)
    return found


def _in_the_safe_copy(live: LiveBoard, git: FileHistory, older: TaskFile) -> Side:
    if live.copy is None or live.known is None:
        return {}
    evidence = Evidence(older, live.known, live.copy, git)
    differing = taskfile.differing_ids(older, live.known)
    theirs, ours = merge.versions(older, differing), merge.versions(live.known, differing)
    starts = {key: evidence.starting_point(theirs[key], ours[key]) for key in theirs if key in ours}
    return {key: start for key, start in starts.items() if start.task != ours[key].task}


def _in_commits(git: FileHistory, older: TaskFile, base: Side) -> Side:
    """Returns the earliest committed version of each task that the older copy's fits."""
    own, found = merge.versions(older), Side()
    for version in git.replaced_versions("HEAD"):
        key = renumber.identity(version.task)
        if key in own and key in base and _fits(version, own[key], base[key]):
            found[key] = version
    return found


def _fits(start: Version, own: Version, base: Version) -> bool:
    """Whether two copies of a task can have come from `start`, with no field changed in both."""
    if not join.can_precede(start, own, base):
        return False
    was, one, other = (each.task.to_json() for each in (start, own, base))
    differing = [key for key in one | other if key not in FIXED and one.get(key) != other.get(key)]
    return bool(differing) and all(
        was.get(key) in (one.get(key), other.get(key)) for key in differing
    )
