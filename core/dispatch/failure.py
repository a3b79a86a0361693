"""Clears up after a launch that failed, so that it leaves no claim, branch or worktree."""

from contextlib import suppress
from pathlib import Path

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import printable
from oa_tui.core.dispatch import claim
from oa_tui.core.dispatch.ticket import Ticket
from oa_tui.core.git.repo import Repo
from oa_tui.core.sessions import launches
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.work import branches, removing, target
from oa_tui.core.work.worktree import TaskWorktree


def after_exit(ticket: Ticket, how: str, last_words: str) -> OaError | None:
    """Judges an agent that has ended with no hook reporting. Returns the error, if it failed."""
    store = Store(ticket.project, Actor("oa"))
    when = "as it was resumed" if ticket.is_resumed else "before it began the task"
    reason = f"{ticket.agent} {how} {when}."
    if last_words:
        reason += f" It said:\n{printable(last_words)}"
    remedy = f"Run {ticket.agent} by hand to see what it needs, then dispatch the task again."
    error = OaError("io_error", reason, remedy, task_id=ticket.task_id, check="launch")
    if ticket.is_resumed:
        store.apply(claim.note_failure, ticket.task_id, ticket.id, error)
        return error
    launches.stop_expecting(ticket.project, ticket.id)
    worktree = TaskWorktree(store.project, ticket.task_id, store.reader.config().default_branch)
    if _has_begun(store, ticket, worktree):
        return None
    with worktree.locked():
        take_back(store, ticket, worktree, error)
    return error


def _has_begun(store: Store, ticket: Ticket, worktree: TaskWorktree) -> bool:
    """Whether an agent with no hooks has left any sign of work."""
    task = store.board().tasks.get(ticket.task_id)
    session = store.dry_run(lambda draft: draft.session(ticket.id))
    if task is None or task.status != "in_progress" or task.session != ticket.id:
        return True
    if session and session.todos:
        return True
    if ticket.found_files is None:
        return False
    folder, tree = ticket.found_files
    return Path(folder, ".git").exists() and worktree.state(Path(folder)).tree != tree


def take_back(
    store: Store, ticket: Ticket, worktree: TaskWorktree, error: OaError | None = None
) -> None:
    """Undoes all that was done for a launch, and logs `error`. Whatever holds work stays."""
    with suppress(OaError):  # The claim must go, whatever git says.
        if ticket.fresh_tree:
            removing.remove(worktree, ticket.fresh_tree)
        if ticket.switched_from:
            folder, branch, head = ticket.switched_from
            repo = Repo.of_worktree(store.project.root, Path(folder))
            if not repo.changed_files() and repo.branch() == worktree.branch:
                branches.switch_back(repo, branch, head)
        if ticket.made_branch and removing.remove_branch(worktree) is None:
            target.forget(store.project, ticket.task_id)
    store.apply(_release, ticket, error)
    launches.forget(store.project, ticket.id)


def _release(draft: Draft, ticket: Ticket, error: OaError | None) -> None:
    """Frees the task and logs why in one change, so that whoever finds it free can know why."""
    claim.take_back(draft, ticket.task_id, ticket.id, ticket.before or {})
    if error:
        claim.note_failure(draft, ticket.task_id, ticket.id, error)
