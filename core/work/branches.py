"""Starts and completes a task, with a git branch and a commit for it.

Git runs outside the board's lock, since its hooks can be slow and may call oa themselves. So each
step is tried against the rules, then done in git, then written. The checkout's own lock is held
throughout, and a checkout belongs to whoever holds the task whose branch it is on.
"""

from collections.abc import Sequence

from oa_tui.core.base.errors import OaError, conflict, invalid
from oa_tui.core.base.text import some
from oa_tui.core.git import checkoutlock, setupfiles, submodules
from oa_tui.core.git.repo import Repo, branch_for
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.commands.milestones import finish, start_towards
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task


def start(store: Store, repo: Repo, task_id: str) -> Task:
    """Starts work on its own branch. If git or a rule refuses, neither is changed."""
    store.dry_run(start_towards, task_id)
    with checkoutlock.held(repo.require()) as checkout:
        # The board may have changed during the wait for the lock.
        return _start_on_branch(store, checkout, store.dry_run(start_towards, task_id))


def _start_on_branch(store: Store, repo: Repo, task: Task) -> Task:
    branch, previous, head = branch_for(task.id), repo.branch(), repo.head()
    existed = repo.tip(branch) is not None
    if branch != previous:
        remedy = (
            "Make a worktree of your own with `git worktree add --detach PATH`, and start there."
        )
        check_not_anothers(store, repo, task, remedy)
        repo.require_clean()
        if existed:
            check_switch(repo, branch, detached=previous is None)

    def claim(draft: Draft, began: str | None) -> Task:
        tasks.start(draft, task.id)
        fields = {"bookmark": branch}
        if began:
            fields["startCommit"] = began
        return draft.set(task.id, fields)

    try:
        if branch != previous:
            # A failing post-checkout hook fails this after the switch is made.
            how = "--no-guess" if existed else "--create"
            repo.run("switch", "--quiet", "--no-overwrite-ignore", how, branch)
        if existed and task.start_commit:
            return store.apply(claim, task.start_commit)
        return store.apply(claim, repo.head())
    except OaError:
        if branch != previous and repo.branch() == branch:
            switch_back(repo, previous, head)
            if not existed and head and repo.branch() != branch:
                repo.attempt("update-ref", "-d", f"refs/heads/{branch}", head)
        raise


def check_not_anothers(store: Store, repo: Repo, task: Task, remedy: str) -> None:
    """Refuses if the checkout is on the branch of another task, which someone else holds."""
    branch = repo.branch()
    board = store.board()
    for other in board.held:
        if branch and other.bookmark == branch and other.id != task.id:
            if not store.actor.is_behind(other.assignee, other.session):
                raise _in_use(repo, other, task, remedy)


def _in_use(repo: Repo, held: Task, wanted: Task, remedy: str) -> OaError:
    return conflict(
        f"{repo.top()} is in use for {held.label}, held by {held.held_by}.",
        f"{remedy} If {held.id} was abandoned, release it first.",
        task_id=wanted.id,
        check="checkout_in_use",
        holder=held.holder,
    )


def check_switch(repo: Repo, branch: str, *, detached: bool) -> None:
    """Refuses a switch that would change the board, or leave commits on no branch."""
    if repo.board_differs("HEAD", f"refs/heads/{branch}"):
        raise conflict(
            f"Switching to {branch} would change the board, as .openagents/ differs there.",
            f"Bring {branch} up to date from another worktree, or rename it to start afresh.",
            check="board_would_change",
        )
    if detached and not repo.ask("for-each-ref", "--count=1", "--contains", "HEAD"):
        reason = "HEAD is detached, and no branch holds its commits."
        raise invalid(reason, "Put them on a branch first.", check="unreachable_commits")


def switch_back(repo: Repo, branch: str | None, head: str | None) -> None:
    """Returns a checkout to where it was, if git can do so without losing anything."""
    if head is None:
        repo.attempt("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    elif branch:
        repo.attempt("switch", "--quiet", "--", branch)
    else:
        repo.attempt("switch", "--quiet", "--detach", head)


def complete(
    store: Store, repo: Repo, task_id: str, result: str | None = None, learnings: Sequence[str] = ()
) -> Task:
    """Commits the work on the current branch, and closes the task with that commit."""
    store.dry_run(finish, task_id, result, learnings)
    with checkoutlock.held(repo.require()) as checkout:
        # The board may have changed during the wait for the lock.
        store.dry_run(finish, task_id, result, learnings)
        task, commits = store.board().task(task_id), []
        if not task.closed and (sha := _commit_work(store, checkout, task, result)):
            commits = [sha]
        return store.apply(finish, task_id, result, learnings, commits)


def _commit_work(store: Store, repo: Repo, task: Task, result: str | None) -> str | None:
    """Commits what is in the checkout, if it is all of this task's work and no one else's."""
    remedy = "Complete in a worktree of your own, or use `oa close`, which commits nothing."
    check_not_anothers(store, repo, task, remedy)
    _check_not_elsewhere(repo, task)
    submodules.require_committed(repo)
    changed = repo.changed_files()
    if changed and task.status == "in_progress" and _is_another_agents(store, task):
        raise _in_use(
            repo, task, task, "Leave it to them, or use `oa close`, which commits nothing."
        )
    if changed and repo.branch() is None:
        reason = "HEAD is detached, so no branch would hold the commit."
        raise invalid(reason, "Run `git switch -c NAME` first.", check="unreachable_commits")
    if changed:
        _check_not_shared(store, repo, task, changed)
    return repo.commit_work(
        commit_message(task, result), *setupfiles.not_work(repo, repo.git_folder())
    )


def _check_not_shared(store: Store, repo: Repo, task: Task, changed: list[str]) -> None:
    """Refuses if other agents may work here too, as a claim by `next` names no checkout."""
    others = [
        other.held_by
        for other in store.board().in_progress
        if other.holder not in (None, task.holder)
        and not other.held_by_person
        and not store.actor.is_behind(other.assignee, other.session)
    ]
    if others and "\n\nworktree " not in repo.run("worktree", "list", "--porcelain"):
        raise conflict(
            f"This is the only checkout, and {some(others)} may be working in it too, so these "
            f"changes may not all be yours: {some(changed)}.",
            "Commit your own files with git, then run `oa close`.",
            task_id=task.id,
            check="checkout_in_use",
        )


def _is_another_agents(store: Store, task: Task) -> bool:
    """Tells whether another agent holds a task, by name, as a restart changes the session."""
    actor = store.actor
    if actor.person or not actor.name or not task.assignee:
        return False
    return actor.name != task.assignee and not actor.is_behind(task.assignee, task.session)


def _check_not_elsewhere(repo: Repo, task: Task) -> None:
    """Refuses if the task's branch is in another checkout, with work that this one lacks."""
    branch = task.bookmark
    if task.status != "in_progress" or not isinstance(branch, str) or branch == repo.branch():
        return
    if folder := repo.worktree_of(branch):
        if repo.at(folder).changed_files() or not repo.is_ancestor(f"refs/heads/{branch}", "HEAD"):
            raise conflict(
                f"The work on {task.label} is in {folder}, on {branch}.",
                "Run `oa complete` there.",
                task_id=task.id,
                check="other_checkout",
            )


def commit_message(task: Task, body: str | None) -> str:
    return "\n\n".join(filter(None, [" ".join(task.title.split()), body, f"Task: {task.id}"]))
