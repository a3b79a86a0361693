"""Finds which version of each task the writer of an older copy of the board started from."""

from contextlib import suppress
from typing import NamedTuple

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


class _Logged(NamedTuple):
    """Holds the starting points that the safe copy's log gives."""

    starts: Side
    reaches_the_copy: bool
    """Whether the log began before the copy was taken."""


def find(live: LiveBoard, git: FileHistory, older: TaskFile, base: Side) -> Side:
    """Asks the safe copy, and for what is older than its log, the commits that led to the base."""
    logged = _Logged({}, reaches_the_copy=False)
    with suppress(OaError, PartMissingError):  # A damaged safe copy must not fail a merge.
        logged = _in_the_safe_copy(live, git, older, base)
    theirs = merge.versions(older)
    in_doubt = {
        key: version
        for key, version in base.items()
        if key in theirs and version.task != theirs[key].task and not tombstones.is_one(version)
        if not (logged.reaches_the_copy and key in logged.starts)
    }
    past = git.versions_before(list(in_doubt.values())) if in_doubt else []
    return logged.starts | earliervalues.starting_points(past, theirs, in_doubt | logged.starts)


def _in_the_safe_copy(live: LiveBoard, git: FileHistory, older: TaskFile, base: Side) -> _Logged:
    if live.copy is None or live.known is None:
        return _Logged({}, reaches_the_copy=False)
    evidence = Evidence(older, live.known, live.copy, git)
    differing = taskfile.differing_ids(older, live.known)
    theirs, ours = merge.versions(older, differing), merge.versions(live.known, differing)
    starts, reaches_the_copy = Side(), evidence.reach > 0
    for key in theirs.keys() & ours.keys() & base.keys():
        start = evidence.starting_point(theirs[key], ours[key])
        # A log that runs from the copy to the base also proves that the copy lacks nothing.
        is_whole = reaches_the_copy and ours[key].task == base[key].task
        if is_whole or start.task != ours[key].task:
            if join.can_precede(start, theirs[key], base[key]):
                starts[key] = start
    return _Logged(starts, reaches_the_copy)
