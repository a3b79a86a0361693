"""Decides when a change may be written to tasks.jsonl, and when the file is best left alone."""

import time

from oa_tui.core.base import checkouts, processes
from oa_tui.core.base.files import disk
from oa_tui.core.git import activity, head
from oa_tui.core.project.paths import Project
from oa_tui.core.storage.safecopy.live import LiveBoard

GRACE = 300
"""How many seconds oa leaves an older tasks.jsonl alone, for git to restore or a person to keep."""
_PATIENCE = 0.5


def git_is_at_work(project: Project) -> bool:
    checkout = checkouts.checkout_of(project.root)
    if checkout is None:
        return False
    return head.is_mid_operation(checkout) or activity.is_running(checkout)


def wait_for_git(project: Project) -> None:
    """Gives a quick git command time to end, so that the file need not be left behind for it."""
    if checkout := checkouts.checkout_of(project.root):
        processes.wait_until(lambda: not activity.is_running(checkout), _PATIENCE)


def may_catch_up(live: LiveBoard, *, with_a_change: bool) -> bool:
    """Tells whether the changes that tasks.jsonl lacks may be written into it now.

    They may not while git could still bring the newer file back, as from a stash or another branch.
    """
    if live.git_failure:
        return False
    if not live.went_back or live.copy is None:
        return True
    from oa_tui.core.storage.safecopy.filehistory import FileHistory

    project, state = live.project, live.copy.state
    checkout = checkouts.checkout_of(project.root)
    git = FileHistory(project.root, project.tasks)
    if with_a_change and live.file is not live.on_disk and not live.away:
        if checkout is None or not git.is_stored:
            return True  # An editor saved it, and no one is going to put the newer one back.
    if _age(live) < GRACE:
        return False
    if checkout is None:
        return True
    if state.branch and state.branch != head.branch(checkout) and git.differs_on(state.branch):
        return False
    is_in_a_stash = state.written_at and git.stashed_since(state.written_at)
    return not is_in_a_stash and not git.failure


def _age(live: LiveBoard) -> float:
    """Returns how long the file has been as it is. A missing one goes by its folder's time."""
    project = live.project
    places = [project.tasks, project.folder, project.root]
    if live.file is live.on_disk:
        places[0] = project.archive
    signature = next(filter(None, map(disk.signature, places)), None)
    return time.time() - signature.modified_ns / 1e9 if signature else 0
