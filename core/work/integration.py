"""Puts a commit's work on a branch, without stashing, resetting or switching any checkout.

The commit is made and tested in a worktree of ours, and the branch is then fast-forwarded to it.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from oa_tui.core.base import authority
from oa_tui.core.base.checkouts import MERGE_PREFIX
from oa_tui.core.base.errors import OaError, conflict, invalid, io_errors
from oa_tui.core.base.files import lock
from oa_tui.core.base.text import last_lines, shorten, some
from oa_tui.core.git import checkoutfiles, fastforward, hooks
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.project.paths import Project
from oa_tui.core.work import editable, pushing, target

_ATTEMPTS = 5
_HEX = "[0-9a-f]"
_SETTINGS = ("merge.autoStash=false", "rerere.enabled=false", "submodule.recurse=false")
_GIT_ITSELF_FAILED = 128
_TURN_SECONDS = 4 * 3600
"""How long a landing waits for those before it, with their tests."""


@dataclass(frozen=True)
class Merge:
    commit: str
    branch: str
    message: str
    as_one_commit: bool = False
    """Whether to commit anew what `commit` changes from its parent, in place of merging it."""
    set_up: Callable[[Path], object] = lambda _top: None
    """Readies our worktree for the repository's commit hooks."""
    check: Callable[[Path], object] = lambda _top: None
    """Is given the tree with the work in it, and raises to stop the landing."""
    announce: Callable[[str, str], object] = lambda _onto, _new: None
    """Is given the commit that is about to land, after the one that it was made on."""
    onto: str | None = None
    """The commit to try the work on, in place of the branch's tip."""
    push: bool = False
    warn: Callable[[str], object] = lambda _message: None


def run(project: Project, merge: Merge) -> None:
    """Lands work. Doing so again changes nothing, so it can be interrupted and repeated.

    Each step runs again whenever the branch has moved meanwhile.
    """
    repo = Repo(project.root).require()
    merge = replace(merge, commit=resolve(repo, merge.commit))
    with turn(project):
        if trouble := target.fetch(project, repo, merge.branch):
            merge.warn(trouble)
        for _ in range(_ATTEMPTS):
            if _try_to_merge(project, merge):
                return
    raise conflict(
        f"{merge.branch} moved during each of {_ATTEMPTS} merges. Nothing was changed.",
        "Try again when it is quieter.",
        check="branch_moved",
    )


def clear_up(project: Project) -> None:
    """Finishes or undoes what a landing left that was killed."""
    with turn(project):
        pass


@contextmanager
def turn(project: Project) -> Iterator[None]:
    """Lets one landing at a time use our worktree, and move a branch."""
    repo = Repo(project.root)
    busy = OaError(
        "timeout", "oa is making another merge here.", "Try again when it is done.", check="lock"
    )
    wait = lock.default_wait() if "OA_LOCK_TIMEOUT" in os.environ else _TURN_SECONDS
    with lock.locked(repo.common_folder() / "oa-merge.lock", wait, busy):
        fastforward.recover(repo)
        _remove_worktrees(project)
        yield


def _try_to_merge(project: Project, merge: Merge) -> bool:
    """Lands on the branch as it is now. Returns False if that moved in the meantime."""
    repo, commit, branch = Repo(project.root), merge.commit, merge.branch
    old = repo.tip(branch)
    if old is None:
        raise invalid(
            f"There is no branch {branch} to merge into.", "Set defaultBranch in project.json."
        )
    if repo.is_ancestor(commit, old):
        return True
    onto = merge.onto or _newest(repo, merge, old)
    base = repo.ask("merge-base", onto, commit)
    if base is None:
        raise _failed(branch, f"{commit[:9]} shares no history with it")
    require_same_board(repo, f"{commit}^" if merge.as_one_commit else base, commit)
    repo.require_no_absent_worktree(branch)
    user_hooks = hooks.folder_of(repo.at(repo.worktree_of(branch) or repo.folder))
    with worktree(project, onto, user_hooks) as tree:
        if merge.as_one_commit:
            stage(tree, merge)
            new = commit_staged(tree, merge, has_hooks=hooks.judge_commits(user_hooks))
        else:
            new = _commit_merge(tree, merge)
        require_same_board(repo, onto, new)
        merge.check(tree.folder)
        if new != onto:
            authority.vouch(project.root, "landed", new)
        merge.announce(onto, new)
        checkout = repo.worktree_of(branch)
        if merge.push and new != onto:
            if repo.tip(branch) != old:
                return False
            if checkout:  # Once the remote has it, a refusal here would come too late.
                checkoutfiles.require_no_edit_in_the_way(Repo(checkout), old, new)
            if held_back := pushing.push(project, branch, new):
                merge.warn(held_back)
        move = fastforward.BranchMove(branch, old, new, str(checkout) if checkout else None)
        if new != old and not fastforward.run(repo, move):
            return False
        hooks.run_post_merge(user_hooks, checkout or tree.folder)
    return True


def _newest(repo: Repo, merge: Merge, tip: str) -> str:
    """Returns the commit to land on: the upstream's, if the branch is only behind that."""
    upstream = target.upstream_of(repo, merge.branch)
    if upstream is None or not upstream.is_newer:
        return tip
    if not repo.board_differs(tip, upstream.tip):
        return upstream.tip
    builds_on_it = repo.ask("merge-base", upstream.tip, merge.commit) or tip
    if merge.push or not repo.is_ancestor(builds_on_it, tip):
        raise conflict(
            f"{upstream.words}, which changes the board, so oa does not bring it up to date.",
            f"Pull {merge.branch}, then try again. The work is not at fault.",
            check="behind_upstream",
        )
    return tip


def stage(tree: Repo, merge: Merge) -> None:
    """Applies a commit's changes in our worktree."""
    require_success(tree, tree.attempt("cherry-pick", "--no-commit", merge.commit), merge)


def commit_staged(tree: Repo, merge: Merge, *, has_hooks: bool) -> str:
    """Commits what is staged in our worktree, as a person would. Returns HEAD."""
    staged = tree.run("write-tree")
    if staged == tree.run("rev-parse", "HEAD^{tree}"):  # Someone has landed it already.
        if tree.ask("rev-parse", "--verify", "--quiet", "MERGE_HEAD") is None:
            return tree.run("rev-parse", "HEAD")
    if has_hooks:
        merge.set_up(tree.folder)
    text = merge.message.replace("\0", "")
    done = tree.attempt("commit", "--quiet", "--cleanup=whitespace", "--file=-", stdin=text)
    said = shorten(last_lines(f"{done.stdout}{done.stderr}".strip()), 1500)
    if done.returncode == _GIT_ITSELF_FAILED:
        reason = f"git could not commit the work, which is not the work's fault:\n{said}"
        remedy = "Check your git identity and signing key, then try again. Nothing was changed."
        raise OaError("io_error", reason, remedy, check="commit")
    if done.returncode:
        raise _refused_by_hooks(f"The repository's commit hooks refuse the work:\n{said}")
    if edited := tree.changed_paths(staged, "HEAD"):
        raise _refused_by_hooks(
            f"The repository's commit hooks change {some(edited)}, so what would land is not "
            "what was reviewed. The work has to pass them as it is."
        )
    return tree.run("rev-parse", "HEAD")


def _refused_by_hooks(reason: str) -> OaError:
    return OaError("test_failed", reason, "Nothing was changed. Send it back.", check="hooks")


def resolve(repo: Repo, commit: str) -> str:
    if commit.isprintable() and not commit.startswith("-"):
        if found := repo.ask("rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}"):
            return found
    reason = f"There is no commit {shorten(commit)!r} to merge."
    raise invalid(reason, "Fetch it, or have the work proposed again.", check="merge")


def require_same_board(repo: Repo, before: str, after: str) -> None:
    if repo.board_differs(before, after):
        reason = "The work changes .openagents/, so merging it would change the live board."
        remedy = "Send the work back, or merge it yourself."
        raise conflict(reason, remedy, check="board_would_change")


def _commit_merge(tree: Repo, merge: Merge) -> str:
    text = merge.message.replace("\0", "")
    done = tree.attempt("merge", "--no-ff", "--no-edit", f"--message={text}", merge.commit)
    require_success(tree, done, merge)
    return tree.run("rev-parse", "HEAD")


def require_success(tree: Repo, done: CompletedProcess[str], merge: Merge) -> None:
    if done.returncode:
        if conflicts := tree.names("diff", "-z", "--name-only", "--diff-filter=U"):
            raise _failed(merge.branch, f"conflicts in {some(conflicts)}", conflicts=conflicts)
        raise _failed(merge.branch, shorten((done.stderr or done.stdout).strip(), 600))


def _failed(branch: str, cause: str, **details: Any) -> OaError:
    return conflict(
        f"The merge into {branch} failed: {cause}.",
        "Nothing was changed. Send the work back, or merge it yourself and accept again.",
        check="merge",
        branch=branch,
        **details,
    )


@contextmanager
def worktree(project: Project, commit: str, user_hooks: Path) -> Iterator[Repo]:
    """Checks a commit out on a detached HEAD, for as long as the block runs."""
    # The name is new each time, as the git of a killed merge may still be running in the last.
    top = _worktrees_folder(project) / f"{MERGE_PREFIX}{os.urandom(6).hex()}"
    our_hooks = top.with_suffix(".hooks")
    try:
        with io_errors("create", top):
            top.mkdir(parents=True)
            hooks.forward(user_hooks, our_hooks)
        without_hooks = Repo(project.root, (*NO_HOOKS, *_SETTINGS))
        without_hooks.run("worktree", "add", "--quiet", "--detach", str(top), commit)
        settings = (f"core.hooksPath={our_hooks}", "core.fsmonitor=false", *_SETTINGS)
        yield Repo(top, settings, editable.variables(project.root, top, os.environ))
    finally:
        _remove_worktrees(project)


def _worktrees_folder(project: Project) -> Path:
    """Returns where merges are made: out of the project, as hooks and tests run there."""
    return authority.to_write(project.root, "merges").resolve()


def _remove_worktrees(project: Project) -> None:
    """Removes our worktrees and git's records of them. `git worktree` refuses a half-made one."""
    records = Repo(project.root).common_folder() / "worktrees"
    # The caller holds the repository's lock on merges, so none of these is in use.
    ours = records.glob(f"{MERGE_PREFIX}{_HEX * 12}")
    for folder in (*ours, *_worktrees_folder(project).glob("*")):
        shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        records.rmdir()
