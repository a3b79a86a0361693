"""Closes a merged task's window, and removes its worktree and branch if they hold nothing more."""

from oa_tui.core import processes, tmux
from oa_tui.core.dispatch import ticket as tickets
from oa_tui.core.dispatch.worktree import TaskWorktree
from oa_tui.core.errors import OaError
from oa_tui.core.git.repo import Repo
from oa_tui.core.git.worktreestate import State
from oa_tui.core.models.task import Task
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review.notes import Span
from oa_tui.core.sessions import launches
from oa_tui.core.store import Store
from oa_tui.core.text import some

_TIME_TO_QUIT = 10.0


def tidy(store: Store, task: Task, worktree: TaskWorktree, merged: Span) -> str | None:
    """Returns what had to be kept, and why. The merge stands whatever happens here."""
    try:
        return _tidy(store, task, worktree, merged)
    except OaError as error:
        return f"It was not all tidied away. {error.reason}"


def _tidy(store: Store, task: Task, worktree: TaskWorktree, merged: Span) -> str | None:
    snapshot, top = take_snapshot(store.reader), worktree.find()
    tree = worktree.home.run("rev-parse", f"{merged.end}^{{tree}}")
    there = [s for s in snapshot.sessions.values() if top and s.worktree == str(top)]
    agents = [t for s in there if s.summary.place.is_certain for t in s.summary.place.processes]
    if any(other.session == task.session for other in snapshot.board.in_progress):
        return f"{task.assignee} has taken up another task, so its window and worktree are kept."
    if top and worktree.state(top, merged.base).tree != tree:
        return f"{top} is kept, with its window: it has changes that are not merged."
    if running := tickets.last_running(store.project, task.id):
        agents.append(running.agent)
        if running.pane and (window := processes.of_token(running.supervisor)):
            tmux.close_pane(running.pane, window.pid)
            processes.wait_for_the_end_of(agents, _TIME_TO_QUIT)
    is_in_use = any(map(processes.is_alive, agents))
    if not is_in_use:
        tickets.forget_running(store.project, task.id)
    if (session := snapshot.session_of(task)) and session.launched_at and not is_in_use:
        launches.forget(store.project, session.session_id)
    if top and (is_in_use or top != worktree.own.resolve()):
        _catch_up(worktree.repo_at(top), worktree.state(top, merged.base), merged, tree)
        return f"{top} stays on {worktree.branch}, as it is in use."
    is_empty = tree == worktree.home.run("rev-parse", f"{merged.base}^{{tree}}")
    if top and is_empty and (ignored := worktree.new_ignored_files()):
        return f"{top} is kept, as all that was made there is ignored by git: {some(ignored)}."
    return worktree.remove(tree, merged.base, merged.copied_head)


def _catch_up(repo: Repo, state: State, merged: Span, tree: str) -> None:
    """Moves a checkout that stays to the commit that was merged. No file is touched."""
    merged_from = (merged.copied_head, repo.ask("rev-parse", f"{merged.end}^"))
    if state.tree == tree and state.head in merged_from:
        repo.run("read-tree", merged.end)
        repo.run("update-ref", "HEAD", merged.end, state.head)
