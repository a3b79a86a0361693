"""Starting and completing work in a hierarchy, with a git branch and a commit for it.

Git runs outside the lock, since its hooks can be slow and may call oa themselves. So each step
is rehearsed against the rules, then done in git, then written.
"""

from collections.abc import Sequence

from oa_tui.core import clock
from oa_tui.core.commands import tasks
from oa_tui.core.draft import Draft
from oa_tui.core.errors import OaError, invalid
from oa_tui.core.git.repo import Repo, branch_for
from oa_tui.core.insight import hierarchy
from oa_tui.core.models.task import Task
from oa_tui.core.rules import claims, ready
from oa_tui.core.store import Store


def start_towards(draft: Draft, task_id: str) -> Task:
    """Start a task, or else the work that is in its way."""
    board, task = draft.board, draft.task(task_id)
    if target := hierarchy.work_towards(board, draft.actor, task):
        return tasks.start(draft, target.id)
    if wait := ready.held_back(board, task):
        raise claims.not_ready(board, task, wait)
    raise OaError(
        "dependency_unmet",
        f"Everything in {task.label} is waiting, or is someone else's.",
        "Take other work for now.",
        task_id=task_id,
        check="nothing_startable",
    )


def finish(
    draft: Draft,
    task_id: str,
    result: str | None = None,
    learnings: Sequence[str] = (),
    commits: Sequence[str] = (),
) -> Task:
    """Close a task, and each container above it that this leaves with nothing to do."""
    tasks.close(draft, task_id, result, commits)
    above = draft.board.ancestors(task_id)
    _learn(draft, task_id, learnings, None)
    if above:
        _learn(draft, above[0].id, learnings, task_id)
    for container in above:
        board = draft.board
        if not ready.is_ready(board, container) or board.unfinished_children(container.id):
            break
        tasks.close(draft, container.id)
    return draft.task(task_id)


def _learn(draft: Draft, task_id: str, texts: Sequence[str], source: str | None) -> None:
    known = {(old.content, old.source_task_id) for old in draft.task(task_id).learnings or ()}
    if fresh := [t for t in dict.fromkeys(map(str.strip, texts)) if t and (t, source) not in known]:
        from ulid import ULID

        about = {"sourceTaskId": source, "createdAt": clock.iso(draft.now)}
        added = [{"id": f"lrn_{ULID()}", "taskId": task_id, "content": t} | about for t in fresh]
        draft.set(task_id, {"learnings": [*tasks.stored_list(draft, task_id, "learnings"), *added]})


def start(store: Store, repo: Repo, task_id: str) -> Task:
    """Start work on its own branch. If git or a rule refuses, neither is changed."""
    task = store.rehearse(start_towards, task_id)
    branch, previous, head = branch_for(task.id), repo.require().branch(), repo.head()
    existed = repo.tip(branch) is not None
    if branch != previous:
        repo.require_clean()
        if existed:
            _check_switch(repo, branch, detached=previous is None)

    def claim(draft: Draft, began: str | None) -> Task:
        tasks.start(draft, task.id)
        return draft.set(task.id, {"bookmark": branch} | ({"startCommit": began} if began else {}))

    try:
        if branch != previous:
            # A failing post-checkout hook fails this after the switch is made.
            repo.run("switch", "--quiet", "--no-guess" if existed else "--create", branch)
        return store.apply(claim, (existed and task.extra("startCommit")) or repo.head())
    except OaError:
        if branch != previous and repo.branch() == branch:
            _switch_back(repo, previous, head)
            if not existed and head and repo.branch() != branch:
                repo.attempt("update-ref", "-d", f"refs/heads/{branch}", head)
        raise


def _check_switch(repo: Repo, branch: str, *, detached: bool) -> None:
    if repo.board_differs("HEAD", f"refs/heads/{branch}"):
        raise OaError(
            "conflict",
            f"Switching to {branch} would change the board, as .openagents/ differs there.",
            f"Bring {branch} up to date from another worktree, or rename it to start afresh.",
            check="board_would_change",
        )
    if detached and not repo.ask("for-each-ref", "--count=1", "--contains", "HEAD"):
        reason = "HEAD is detached, and no branch holds its commits."
        raise invalid(reason, "Put them on a branch first.", check="unreachable_commits")


def _switch_back(repo: Repo, branch: str | None, head: str | None) -> None:
    if head is None:
        repo.attempt("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    else:
        repo.attempt("switch", "--quiet", *(["--", branch] if branch else ["--detach", head]))


def complete(
    store: Store, repo: Repo, task_id: str, result: str | None = None, learnings: Sequence[str] = ()
) -> Task:
    """Commit the work on the current branch, and close the task with that commit."""
    was_closed = store.board().task(task_id).closed
    task = store.rehearse(finish, task_id, result, learnings)
    if repo.require().branch() is None and not was_closed and repo.changed_files():
        reason = "HEAD is detached, so no branch would hold the commit."
        raise invalid(reason, "Run `git switch -c NAME` first.", check="unreachable_commits")
    sha = None if was_closed else repo.commit_work(commit_message(task, result))
    return store.apply(finish, task_id, result, learnings, [sha] if sha else [])


def commit_message(task: Task, body: str | None) -> str:
    return "\n\n".join(filter(None, [" ".join(task.title.split()), body, f"Task: {task.id}"]))
