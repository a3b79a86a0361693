"""Finds what a piece of work has changed, committed or not, and whether it would merge."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.errors import OaError
from oa_tui.core.git import worktreestate
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.git.worktreestate import State
from oa_tui.core.models.config import ProjectConfig
from oa_tui.core.project import Project
from oa_tui.core.review import patch
from oa_tui.core.review.notes import Notes, Span, earlier_accept
from oa_tui.core.review.patch import FileDiff
from oa_tui.core.review.work import Work
from oa_tui.core.work import target
from oa_tui.core.work.worktree import TaskWorktree

LARGEST_FILE = 512 * 1024
"""A file of more bytes is named, not drawn."""
MOST_BYTES = 20 * 1024 * 1024
"""Past this many bytes of changed files in all, the largest are named and not drawn."""


class Change(NamedTuple):
    base: str
    """The commit that the work is measured from."""
    state: State
    top: Path | None = None
    """The checkout that it is in, if any."""
    is_merged: bool = False
    target: str = ""
    """The branch that it lands on."""
    has_own_target: bool = False
    """Whether that is not the default branch."""
    keeps_commits: bool = False
    """Whether its own commits land, and not one commit of its tree."""

    @property
    def version(self) -> str:
        """Names exactly this diff. An accept is bound to it."""
        facts = f"{self.base} {self.state.tree}"
        if self.has_own_target:
            facts += f" onto {self.target}"
        if self.keeps_commits:
            facts += f" with {self.state.head}"
        return hashlib.sha256(facts.encode()).hexdigest()[:12]


def locate(project: Project, config: ProjectConfig, work: Work, notes: Notes) -> Change | None:
    """Returns where the work's changes are. None for a worker's that came only as text."""
    branch, keeps_commits = config.default_branch, config.keep_commits or bool(work.execution)
    if work.task and not work.execution:
        branch = target.of_task(project, work.task.id, branch)
    found = _locate(project, branch, work, notes, keeps_commits=keeps_commits)
    if found is None:
        return None
    is_own = branch != config.default_branch
    return found._replace(target=branch, has_own_target=is_own, keeps_commits=keeps_commits)


def _locate(
    project: Project, branch: str, work: Work, notes: Notes, *, keeps_commits: bool
) -> Change | None:
    repo, task = Repo(project.root, NO_HOOKS), work.task
    default = f"refs/heads/{branch}"
    if execution := work.execution:
        commit = _commit(repo, execution.commit)
        return _on_its_own(repo, commit, branch) if commit else None
    repo.require()
    # Commits that are kept would bring all of their history, so all of that has to be shown.
    began = _commit(repo, task.start_commit) if task and not keeps_commits else None
    is_merged = task is not None and task.closed and not project.worktree_for(task.id).is_dir()
    if task and is_merged and (commit := _commit(repo, "".join(task.commits[-1:]))):
        base = _commit(repo, task.start_commit) or _commit(repo, f"{commit}^") or commit
        return Change(base, _state_of(repo, commit), is_merged=True)
    if task and task.in_review and (accepted := notes.accepted):
        if repo.is_ancestor(accepted.end, default):
            reviewed = accepted.reviewed or accepted
            state = _state_of(repo, reviewed.end)
            return Change(
                reviewed.base,
                state._replace(head=accepted.copied_head or state.head),
                is_merged=True,
            )
    worktree = TaskWorktree(project, task.id, branch) if task else None
    top = worktree.find() if worktree else None
    if top is None and worktree and (tip := repo.tip(worktree.branch)):
        return _on_its_own(repo, tip, branch, began)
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
    base = target.fork_point(checkout, branch, checkout.head() or "HEAD", began)
    return Change(base, worktreestate.capture(checkout, base), top)


def _commit(repo: Repo, name: str | None) -> str | None:
    """Returns the commit that an id from a file names, if this repository has it."""
    if name and re.fullmatch(r"[0-9a-f]{7,64}\^?", name):
        return repo.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
    return None


def _state_of(repo: Repo, commit: str) -> State:
    return State(commit, repo.run("rev-parse", f"{commit}^{{tree}}"))


def _on_its_own(repo: Repo, commit: str, branch: str, began: str | None = None) -> Change:
    return Change(target.fork_point(repo, branch, commit, began), _state_of(repo, commit))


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
        own.update(repo.changed_paths(base, end))
    return [file for file in _diff(repo, earlier.end, change.state.tree) if file.path in own]


def _diff(repo: Repo, base: str, end: str) -> list[FileDiff]:
    sizes = _blob_sizes(repo, base, end)
    largest = _largest_to_draw([size for _, size in sizes])
    # Git calls a file over the threshold binary, and so never reads it.
    settings = (*NO_HOOKS, f"core.bigFileThreshold={largest}")
    limited = Repo(repo.folder, settings, checkout=repo.checkout)
    options = ("-r", "-p", "-M", "--full-index", "--no-ext-diff", "--no-textconv")
    found = patch.parse(limited.run("diff-tree", *options, base, end))
    huge = {blob for blob, size in sizes if size > largest}
    return [replace(f, hidden="huge") if f.hidden and f.blob in huge else f for f in found]


def _blob_sizes(repo: Repo, base: str, end: str) -> list[tuple[str, int]]:
    """Returns the id and size of each changed file, before and after."""
    entries = repo.names("diff-tree", "-r", "-z", "--no-renames", base, end)[::2]
    if not (blobs := [blob for entry in entries for blob in entry.split()[2:4]]):
        return []
    sizes = repo.run("cat-file", "--batch-check=%(objectsize)", stdin="\n".join(blobs) + "\n")
    pairs = zip(blobs, sizes.split("\n"), strict=True)
    return [(blob, int(size)) for blob, size in pairs if size.isdecimal()]


def _largest_to_draw(sizes: list[int]) -> int:
    total = 0
    for size in sorted(sizes):
        total += size
        if total > MOST_BYTES:
            return min(size - 1, LARGEST_FILE)
    return LARGEST_FILE


def commits(project: Project, change: Change) -> list[str]:
    """Lists the commits that would land beside the diff, newest first."""
    if not change.keeps_commits or change.is_merged:
        return []
    span = f"{change.base}..{change.state.head}"
    listed = repo_of(project, change).run("log", "--no-show-signature", "--format=%h %s", span)
    return listed.splitlines()


def unseen(project: Project, change: Change | None, files: Sequence[FileDiff]) -> list[str]:
    """Names what would land although the page does not draw it."""
    names = [file.path for file in files if not file.is_drawn_whole]
    if change and change.keeps_commits and not change.is_merged:
        repo, span = repo_of(project, change), f"{change.base}..{change.state.head}"
        ever = repo.names("log", "-z", "--format=", "--name-only", "--no-renames", span)
        gone = set(ever) - set(repo.changed_paths(change.base, change.state.tree))
        names += [
            f"{name} (only in its history)" for name in sorted(gone) if ".openagents/" not in name
        ]
    return names


def conflicts_with_target(project: Project, change: Change) -> list[str] | None:
    """Returns the files that a merge would conflict in. None if this git cannot tell."""
    repo = repo_of(project, change)
    if change.is_merged or (tip := repo.tip(change.target)) is None:
        return None
    return [] if tip == change.base else conflicts(repo, *_both_on_the_base(repo, change, tip))


def has_landed_elsewhere(project: Project, change: Change) -> bool:
    """Tells whether the target has all of the work, as after someone's squash or rebase."""
    repo = repo_of(project, change)
    tip = repo.tip(change.target)
    if tip in (None, change.base) or not repo.changed_paths(change.base, change.state.tree):
        return False
    merged = repo.ask("merge-tree", "--write-tree", *_both_on_the_base(repo, change, str(tip)))
    return merged == repo.run("rev-parse", f"{tip}^{{tree}}")


def _both_on_the_base(repo: Repo, change: Change, tip: str) -> tuple[str, str]:
    """Returns commits of the target and of the work, whose merge base is the work's own."""
    theirs = worktreestate.on_base(repo, change.base, f"{tip}^{{tree}}")
    return theirs, worktreestate.on_base(repo, change.base, change.state.tree)


def trial_commit(repo: Repo, state: State) -> str:
    """Returns a commit that is only for trying a merge, and so needs no author."""
    return worktreestate.as_commit(repo.with_variables(worktreestate.NO_ONE), state, "Trial")


def conflicts(repo: Repo, one: str, other: str) -> list[str] | None:
    """Merges two commits in memory. None before git 2.38, which cannot."""
    options = ("--write-tree", "-z", "--name-only", "--no-messages")
    done = repo.attempt("merge-tree", *options, one, other)
    if done.returncode not in (0, 1) or not done.stdout:
        return None
    return list(dict.fromkeys(filter(None, done.stdout.split("\0")[1:])))
