"""Closes a landed task's window, and removes its worktree and branch."""

from contextlib import suppress
from pathlib import Path

from oa_tui.core.base import processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.dispatch import ticket as tickets
from oa_tui.core.git import worktreestate
from oa_tui.core.hosts.current import HOST
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review.steps import records
from oa_tui.core.sessions import launches
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import keeping, removing
from oa_tui.core.work.branches import commit_message
from oa_tui.core.work.notes import Span
from oa_tui.core.work.trying import runs
from oa_tui.core.work.worktree import TaskWorktree

_TIME_TO_QUIT = 10.0


def tidy(store: Store, task: Task, worktree: TaskWorktree, merged: Span) -> str | None:
    """Closes a merged task's window, and removes its worktree and branch if they hold no more.

    Returns what had to be kept, and why. The merge stands whatever happens here.
    """
    try:
        keeping.expire(worktree.home)
        records.remove(store.project, worktree.find(), task.id)
        runs.end(store.project, task.id)
        kept = _close_and_remove(store, task, worktree, merged)
        files = keeping.where_files_are(worktree.home, task.id)
        return " ".join(filter(None, [kept, files])) or None
    except OaError as error:
        return f"It was not all tidied away. {error.reason}"


def _close_and_remove(store: Store, task: Task, worktree: TaskWorktree, merged: Span) -> str | None:
    snapshot, top = take_snapshot(store.reader), worktree.find()
    work = merged.reviewed or merged
    tree = worktree.home.run("rev-parse", f"{work.end}^{{tree}}")
    there = [s for s in snapshot.sessions.values() if top and s.worktree == str(top)]
    agents = [t for s in there if s.summary.place.is_certain for t in s.summary.place.processes]
    if any(other.session == task.session for other in snapshot.board.in_progress):
        return f"{task.assignee} has taken up another task, so its window and worktree are kept."
    if top and worktree.state(top, work.base).tree != tree:
        return f"{top} is kept, with its window: it has changes that are not merged."
    if running := tickets.last_running(store.project, task.id):
        agents.append(running.agent)
        pane, window = HOST.pane_at(running.pane), processes.of_token(running.supervisor)
        if pane and window:
            with suppress(OaError):  # Someone has just closed it.
                pane.close_if_running(window.pid)
            processes.wait_for_the_end_of(agents, _TIME_TO_QUIT)
    is_in_use = any(map(processes.is_alive, agents))
    if not is_in_use:
        tickets.forget_running(store.project, task.id)
    if (session := snapshot.session_of(task)) and session.launched_at and not is_in_use:
        launches.forget(store.project, session.session_id)
    if top and (is_in_use or top != worktree.own.resolve()):
        _catch_up(task, worktree, top, merged, tree)
        return f"{top} stays on {worktree.branch}, as it is in use."
    return removing.remove(worktree, tree, work.base, merged.copied_head)


def _catch_up(task: Task, worktree: TaskWorktree, top: Path, merged: Span, tree: str) -> None:
    """Commits the work that has landed, in a checkout that stays. No file is touched."""
    repo, state = worktree.repo_at(top), worktree.state(top, (merged.reviewed or merged).base)
    began_at = (merged.copied_head, repo.ask("rev-parse", f"{merged.end}^"))
    if state.tree != tree or state.head not in began_at:
        return
    commit = merged.end
    if repo.run("rev-parse", f"{commit}^{{tree}}") != tree:  # The target had moved on.
        commit = worktreestate.as_commit(repo, state, commit_message(task, None))
    elif not repo.is_ancestor(state.head, commit):
        keeping.keep_commits(worktree.home, task.id, state.head)
    repo.run("read-tree", commit)
    repo.run("update-ref", "HEAD", commit, state.head)
