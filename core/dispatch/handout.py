"""Gives a task to an agent that is already running, and idle."""

from pathlib import Path

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.dispatch import claim, prepare, prompts
from oa_tui.core.git.repo import Repo
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot
from oa_tui.core.sessions import mail
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.store.commands import messages
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.rules import claims
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import branches, removing, target, trust
from oa_tui.core.work.worktree import TaskWorktree


def is_free(snapshot: Snapshot, session: LiveSession) -> bool:
    """Whether an agent is at its prompt, holds no task, and can be told of one."""
    can_be_told = session.has_hooks and not session.parent_id and bool(session.worktree)
    return can_be_told and session.state == "idle" and snapshot.task_of(session) is None


def give(store: Store, task_id: str, session_id: str) -> Task:
    """Claims a task for a session, puts its checkout on the task's branch, and leaves it word.

    A running agent cannot be moved to a new worktree, so the one that it is in must be clean.
    """
    snapshot, task = take_snapshot(store.reader), store.board().task(task_id)
    session = _free_session(snapshot, session_id)
    if task.status == "in_progress" and not prepare.has_no_agent(snapshot, task):
        raise claims.already_held(task)
    config = trust.before_work(store, "hand-out")
    worktree = TaskWorktree(store.project, task_id, config.default_branch)
    if trouble := target.fetch(worktree.project, worktree.home, worktree.target):
        store.warn(trouble)
    branch = worktree.branch, worktree.newest_tip()
    worktree.require_blockers_code(store.board())
    repo = Repo.of_worktree(store.project.root, Path(session.worktree or ""))

    def command(draft: Draft, prompt: str) -> Task:
        messages.send(draft, session_id, prompt)
        return claim.for_session(draft, task, session.name, session_id, branch)

    with worktree.locked():
        claimed = store.dry_run(command, "A task.")
        earlier, is_new = (repo.branch(), repo.head()), repo.tip(worktree.branch) is None
        try:
            prepare.switch(store, snapshot, task, worktree, repo.require(), session_id)
            is_behind = worktree.is_behind()
            prompt = prompts.for_task(store, claimed, is_behind=is_behind, limit=mail.MAX_LENGTH)
            return store.apply(command, prompt)
        except OaError:
            if earlier[0] != worktree.branch and repo.branch() == worktree.branch:
                branches.switch_back(repo, *earlier)
            if is_new:
                removing.remove_branch(worktree)
            raise


def _free_session(snapshot: Snapshot, session_id: str) -> LiveSession:
    if (session := snapshot.sessions.get(session_id)) is None:
        raise OaError("not_found", f"There is no session {session_id!r}.", "See `oa sessions`.")
    if is_free(snapshot, session):
        return session
    if held := snapshot.task_of(session):
        cause = f"holds {held.label}"
    elif session.state != "idle":
        cause = f"is {session.state or 'not known to be idle'}"
    else:
        cause = "cannot be sent a task, as no hook reports it from a git checkout"
    raise invalid(f"{session.name} {cause}.", "Choose an idle agent, or a new one.", check="busy")
