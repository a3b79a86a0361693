"""Finds which version of each task the writer of an older copy of the board started from."""

from contextlib import suppress

from oa_tui.core.base.errors import OaError
from oa_tui.core.storage import taskfile, tombstones
from oa_tui.core.storage.exchange import join, merge
from oa_tui.core.storage.exchange.merge import Side
from oa_tui.core.storage.safecopy import earliervalues
from oa_tui.core.storage.safecopy.evidence import Evidence
from oa_tui.core.storage.safecopy.filehistory import FileHistory
from oa_tui.core.storage.safecopy.folder import PartMissingError
from oa_tui.core.storage.safecopy.live import LiveBoard
from oa_tui.core.storage.taskfile import TaskFile


def find(live: LiveBoard, git: FileHistory, older: TaskFile, base: Side) -> Side:
    """Asks the safe copy, and for the tasks of which that knows nothing, git's history."""
    logged = Side()
    with suppress(OaError, PartMissingError):  # A damaged safe copy must not fail a merge.
        logged = _in_the_safe_copy(live, git, older, base)
    rest = {key: version for key, version in base.items() if key not in logged}
    return logged | _in_commits(git, older, rest)


def _in_the_safe_copy(live: LiveBoard, git: FileHistory, older: TaskFile, base: Side) -> Side:
    if live.copy is None or live.known is None:
        return {}
    evidence = Evidence(older, live.known, live.copy, git)
    differing = taskfile.differing_ids(older, live.known)
    theirs, ours = merge.versions(older, differing), merge.versions(live.known, differing)
    starts = Side()
    for key in theirs.keys() & ours.keys() & base.keys():
        start = evidence.starting_point(theirs[key], ours[key])
        # The log then reaches from before the copy to the base, and so has all that the copy lacks.
        is_whole = evidence.reach > 0 and ours[key].task == base[key].task
        if is_whole or start.task != ours[key].task:
            if join.can_precede(start, theirs[key], base[key]):
                starts[key] = start
    return starts


def _in_commits(git: FileHistory, older: TaskFile, base: Side) -> Side:
    """Goes by the commits that led to the base. Later ones may hold the copy's own edits."""
    theirs = merge.versions(older)
    edited = {
        key: version
        for key, version in base.items()
        if key in theirs and version.task != theirs[key].task and not tombstones.is_one(version)
        if earliervalues.untimed_edits(theirs[key], version)
    }
    if not edited:
        return {}
    return earliervalues.starting_points(git.versions_before(list(edited.values())), theirs, edited)
