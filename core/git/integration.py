"""Merges approved work into a branch, without stashing, resetting or switching any checkout.

The merge is made in a worktree of ours, and the branch is then fast-forwarded to it.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from oa_tui.core import authority
from oa_tui.core.errors import OaError, invalid, io_errors
from oa_tui.core.files import lock
from oa_tui.core.git import fastforward, hooks
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.project import Project
from oa_tui.core.text import shorten, some
from oa_tui.core.worktrees import MERGE_PREFIX

_ATTEMPTS = 5
_HEX = "[0-9a-f]"
_SETTINGS = ("merge.autoStash=false", "rerere.enabled=false", "submodule.recurse=false")


def merge(
    project: Project,
    commit: str,
    branch: str,
    message: str,
    check: Callable[[Path], object] | None = None,
) -> str:
    """Merges a commit into a branch, and returns the commit's full id.

    Doing so again changes nothing, so it can be interrupted and repeated. `check` is given the
    top folder of the merged tree before the branch moves, and raises to stop the merge. It runs
    again whenever the merge has to be made again.
    """
    repo = Repo(project.root).require()
    commit = resolve(repo, commit)
    busy = OaError(
        "timeout", "oa is making another merge here.", "Try again when it is done.", check="lock"
    )
    with lock.locked(repo.common_folder() / "oa-merge.lock", lock.default_wait(), busy):
        fastforward.recover(repo)
        _remove_worktrees(project)
        for _ in range(_ATTEMPTS):
            if _try_merge(project, commit, branch, message, check):
                return commit
    raise OaError(
        "conflict",
        f"{branch} moved during each of {_ATTEMPTS} merges. Nothing was changed.",
        "Try again when it is quieter.",
        check="branch_moved",
    )


def _try_merge(
    project: Project,
    commit: str,
    branch: str,
    message: str,
    check: Callable[[Path], object] | None,
) -> bool:
    """Merges into the branch as it is now. Returns False if it moved before the merge landed."""
    repo = Repo(project.root)
    old = repo.tip(branch)
    if old is None:
        raise invalid(
            f"There is no branch {branch} to merge into.", "Set defaultBranch in project.json."
        )
    if repo.is_ancestor(commit, old):
        return True
    base = repo.ask("merge-base", old, commit)
    if base is None:
        raise _failed(branch, f"{commit[:9]} shares no history with it")
    _require_same_board(repo, base, commit)
    repo.require_no_absent_worktree(branch)
    user_hooks = hooks.folder_of(repo.at(repo.worktree_of(branch) or repo.folder))
    with _worktree(project, old, user_hooks) as tree:
        new = _commit_merge(tree, commit, branch, message)
        _require_same_board(repo, old, new)
        if check:
            check(tree.folder)
        authority.vouch(project.root, "landed", new)
        checkout = repo.worktree_of(branch)
        move = fastforward.Move(branch, old, new, str(checkout) if checkout else None)
        if not fastforward.run(repo, move):
            return False
        hooks.run_post_merge(user_hooks, checkout or tree.folder)
    return True


def resolve(repo: Repo, commit: str) -> str:
    if commit.isprintable() and not commit.startswith("-"):
        if found := repo.ask("rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}"):
            return found
    reason = f"There is no commit {shorten(commit)!r} to merge."
    raise invalid(reason, "Fetch it, or have the work proposed again.", check="merge")


def _require_same_board(repo: Repo, before: str, after: str) -> None:
    if repo.board_differs(before, after):
        reason = "The work changes .openagents/, so merging it would change the live board."
        raise OaError("conflict", reason, "Merge it yourself.", check="board_would_change")


def _commit_merge(tree: Repo, commit: str, branch: str, message: str) -> str:
    text = message.replace("\0", "")
    done = tree.attempt("merge", "--no-ff", "--no-edit", f"--message={text}", commit)
    if done.returncode:
        if conflicts := tree.names("diff", "-z", "--name-only", "--diff-filter=U"):
            raise _failed(branch, f"conflicts in {some(conflicts)}", conflicts=conflicts)
        raise _failed(branch, shorten((done.stderr or done.stdout).strip(), 600))
    return tree.run("rev-parse", "HEAD")


def _failed(branch: str, cause: str, **details: Any) -> OaError:
    return OaError(
        "conflict",
        f"The merge into {branch} failed: {cause}.",
        "Send the work back with feedback, or merge the branch yourself and approve again.",
        check="merge",
        **details,
    )


@contextmanager
def _worktree(project: Project, commit: str, user_hooks: Path) -> Iterator[Repo]:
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
        yield Repo(top, (f"core.hooksPath={our_hooks}", "core.fsmonitor=false", *_SETTINGS))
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
