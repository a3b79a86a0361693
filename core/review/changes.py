"""Finds what a piece of work has changed, committed or not, and whether it would merge."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.dispatch.worktree import TaskWorktree
from oa_tui.core.errors import OaError
from oa_tui.core.git import worktreestate
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.git.worktreestate import State
from oa_tui.core.project import Project
from oa_tui.core.review import patch
from oa_tui.core.review.notes import Notes, Span, earlier_accept
from oa_tui.core.review.patch import FileDiff
from oa_tui.core.review.work import Work

LARGEST_FILE = 512 * 1024
"""A file of more bytes is named, not drawn."""
_NO_ONE = {
    f"GIT_{role}_{field}": "oa" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")
}


class Change(NamedTuple):
    base: str
    """The commit that the work is measured from."""
    state: State
    top: Path | None = None
    """The checkout that it is in, if any."""
    is_merged: bool = False

    @property
    def version(self) -> str:
        """Names exactly this diff. An accept is bound to it."""
        return hashlib.sha256(f"{self.base} {self.state.tree}".encode()).hexdigest()[:12]


def locate(project: Project, default_branch: str, work: Work, notes: Notes) -> Change | None:
    """Returns where the work's changes are. None for a worker's that came only as text."""
    repo, task = Repo(project.root, NO_HOOKS), work.task
    default = f"refs/heads/{default_branch}"
    if execution := work.execution:
        commit = _commit(repo, execution.commit)
        return _on_its_own(repo, commit, default) if commit else None
    repo.require()
    is_merged = task is not None and task.closed and not project.worktree_for(task.id).is_dir()
    if task and is_merged and (commit := _commit(repo, "".join(task.commits[-1:]))):
        base = _commit(repo, task.start_commit) or _commit(repo, f"{commit}^") or commit
        return Change(base, _state_of(repo, commit), is_merged=True)
    if task and task.in_review and (accepted := notes.accepted):
        if repo.is_ancestor(accepted.end, default):
            return Change(accepted.base, _state_of(repo, accepted.end), is_merged=True)
    worktree = TaskWorktree(project, task.id, default_branch) if task else None
    top = worktree.find() if worktree else None
    if top is None and worktree and (tip := repo.tip(worktree.branch)):
        return _on_its_own(repo, tip, default)
    if top is None and not (task and task.is_dispatched):
        folder = work.session.worktree if work.session else None
        top = Path(folder) if folder and Path(folder).is_dir() else None
    if top is None and task and task.in_review and (killed := earlier_accept(project, work.key)):
        if repo.is_ancestor(killed.end, default):
            return Change(killed.base, _state_of(repo, killed.end), is_merged=True)
    if top is None:
        reason = f"No branch or checkout here has any work on {work.title!r}."
        remedy = "A diff shows once an agent works on it. If one did elsewhere, fetch its branch."
        raise OaError("not_found", reason, remedy, check="no_work")
    checkout = worktreestate.repo_at(project.root, top)
    state = worktreestate.capture(checkout, default)
    return Change(checkout.ask("merge-base", default, state.head) or state.head, state, top)


def _commit(repo: Repo, name: str | None) -> str | None:
    """Returns the commit that an id from a file names, if this repository has it."""
    if name and re.fullmatch(r"[0-9a-f]{7,64}\^?", name):
        return repo.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
    return None


def _state_of(repo: Repo, commit: str) -> State:
    return State(commit, repo.run("rev-parse", f"{commit}^{{tree}}"))


def _on_its_own(repo: Repo, commit: str, default: str) -> Change:
    return Change(repo.ask("merge-base", default, commit) or commit, _state_of(repo, commit))


def repo_of(project: Project, change: Change) -> Repo:
    if change.top:
        return worktreestate.repo_at(project.root, change.top)
    return Repo(project.root, NO_HOOKS)


def files(project: Project, work: Work, change: Change | None) -> list[FileDiff]:
    """Returns the diff of the whole work."""
    if change:
        return _diff(repo_of(project, change), change.base, change.state.tree)
    execution = work.execution
    found = patch.parse(execution.diff) if execution else []
    for artifact in execution.artifacts if execution else ():
        if all(file.path != artifact.path for file in found):
            added, removed = artifact.lines_added or 0, artifact.lines_removed or 0
            found.append(FileDiff(artifact.path, added=added, removed=removed))
    return found


def files_since(project: Project, change: Change, earlier: Span) -> list[FileDiff]:
    """Returns what changed since an earlier round, less files that only a merge brought in."""
    repo, own = repo_of(project, change), set()
    for base, end in ((earlier.base, earlier.end), (change.base, change.state.tree)):
        own.update(changed_paths(repo, base, end))
    return [file for file in _diff(repo, earlier.end, change.state.tree) if file.path in own]


def changed_paths(repo: Repo, base: str, end: str) -> list[str]:
    return repo.names("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, end)


def _diff(repo: Repo, base: str, end: str) -> list[FileDiff]:
    # Git calls a file over the threshold binary, and so never reads it.
    settings = (*NO_HOOKS, f"core.bigFileThreshold={LARGEST_FILE}")
    limited = Repo(repo.folder, settings, checkout=repo.checkout)
    options = ("-r", "-p", "-M", "--full-index", "--no-ext-diff", "--no-textconv")
    found = patch.parse(limited.run("diff-tree", *options, base, end))
    if not (blobs := [file.blob for file in found if file.hidden == "binary"]):
        return found
    sizes = repo.run("cat-file", "--batch-check=%(objectsize)", stdin="\n".join(blobs) + "\n")
    huge = {
        blob
        for blob, size in zip(blobs, sizes.split("\n"), strict=True)
        if size.isdecimal() and int(size) > LARGEST_FILE
    }
    return [replace(file, hidden="huge") if file.blob in huge else file for file in found]


def conflicts_with_default(project: Project, branch: str, change: Change) -> list[str] | None:
    """Returns the files that a merge would conflict in. None if this git cannot tell."""
    repo = repo_of(project, change)
    if change.is_merged or (tip := repo.tip(branch)) is None:
        return None
    return [] if tip == change.base else conflicts(repo, tip, trial_commit(repo, change.state))


def trial_commit(repo: Repo, state: State) -> str:
    """Returns a commit that is only for trying a merge, and so needs no author."""
    return worktreestate.as_commit(repo.with_variables(_NO_ONE), state, "Trial")


def conflicts(repo: Repo, one: str, other: str) -> list[str] | None:
    """Merges two commits in memory. None before git 2.38, which cannot."""
    options = ("--write-tree", "-z", "--name-only", "--no-messages")
    done = repo.attempt("merge-tree", *options, one, other)
    if done.returncode not in (0, 1) or not done.stdout:
        return None
    return list(dict.fromkeys(filter(None, done.stdout.split("\0")[1:])))
