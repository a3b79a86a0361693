"""Finds where a piece of work is: in a checkout, on a branch, in a proposal, or merged."""

from pathlib import Path

from oa_tui.core.base.errors import OaError
from oa_tui.core.git import worktreestate
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.project.paths import Project
from oa_tui.core.review.work import Work
from oa_tui.core.work import changes, patch, target
from oa_tui.core.work.changes import Change, find_commit, state_of
from oa_tui.core.work.notes import Notes, earlier_accept
from oa_tui.core.work.patch import FileDiff
from oa_tui.core.work.worktree import TaskWorktree


def locate(project: Project, config: ProjectConfig, work: Work, notes: Notes) -> Change | None:
    """Returns where the work's changes are. None for a worker's that came only as text."""
    repo = Repo(project.root, NO_HOOKS)
    if work.proposal:
        commit = find_commit(repo, work.proposal.result.get("commit"))
        return changes.of_proposed(project, config, work.key, commit) if commit else None
    branch = config.default_branch
    if work.task:
        branch = target.of_task(project, work.task.id, branch)
    found = _merged(project, repo.require(), branch, work, notes)
    found = found or _unmerged(project, config, branch, work)
    return changes.onto(found, config, branch)


def _merged(project: Project, repo: Repo, branch: str, work: Work, notes: Notes) -> Change | None:
    if (task := work.task) is None:
        return None
    if task.closed and not project.worktree_for(task.id).is_dir():
        if commit := find_commit(repo, "".join(task.commits[-1:])):
            base = find_commit(repo, task.start_commit) or find_commit(repo, f"{commit}^")
            return Change(base or commit, state_of(repo, commit), is_merged=True)
    if task.in_review and notes.accepted:
        return changes.of_accepted(repo, notes.accepted, branch)
    return None


def _unmerged(project: Project, config: ProjectConfig, branch: str, work: Work) -> Change:
    repo, task = Repo(project.root, NO_HOOKS), work.task
    # Commits that are kept would bring all of their history, so all of that has to be shown.
    began = find_commit(repo, task.start_commit) if task and not config.keep_commits else None
    worktree = TaskWorktree(project, task.id, branch) if task else None
    top = worktree.find() if worktree else None
    if top is None and worktree and (tip := repo.tip(worktree.branch)):
        return changes.of_commit(repo, tip, branch, began)
    if top is None and not (task and task.is_dispatched):
        folder = work.session.worktree if work.session else None
        top = Path(folder) if folder and Path(folder).is_dir() else None
    if top is None and task and task.in_review and (killed := earlier_accept(project, work.key)):
        if repo.is_ancestor(killed.end, f"refs/heads/{branch}"):
            return Change(killed.base, state_of(repo, killed.end), is_merged=True)
    if top is None:
        reason = f"No branch or checkout here has any work on {work.title!r}."
        remedy = "A diff shows once an agent works on it. If one did elsewhere, fetch its branch."
        raise OaError("not_found", reason, remedy, check="no_work")
    checkout = worktreestate.repo_at(project.root, top)
    base = target.fork_point(checkout, branch, checkout.head() or "HEAD", began)
    return Change(base, worktreestate.capture(checkout, base), top)


def files(project: Project, work: Work, change: Change | None) -> list[FileDiff]:
    """Returns the diff of the whole work."""
    if change:
        return changes.files(project, change)
    execution = work.execution
    found = patch.parse(execution.diff) if execution else []
    for artifact in execution.artifacts if execution else ():
        if all(file.path != artifact.path for file in found):
            added, removed = artifact.lines_added or 0, artifact.lines_removed or 0
            found.append(FileDiff(artifact.path, added=added, removed=removed))
    return found
