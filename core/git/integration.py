"""Merging approved work into the default branch, without switching anyone's branch."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oa_tui.core.errors import OaError, invalid
from oa_tui.core.git.repo import Repo
from oa_tui.core.text import shorten, some


def merge(repo: Repo, commit: str, branch: str, message: str) -> str:
    """Merge a commit, and return it. Doing so again changes nothing, so a crash is harmless."""
    target = f"refs/heads/{branch}"
    if repo.tip(branch) is None:
        raise invalid(
            f"There is no branch {branch} to merge into.", "Set defaultBranch in project.json."
        )
    if repo.is_ancestor(commit, target):
        return commit
    if repo.board_differs(repo.run("merge-base", target, commit), commit):
        reason = "The work changes .openagents/, so merging it would change the live board."
        raise OaError("conflict", reason, "Merge it yourself.", check="board_would_change")
    with _checked_out(repo, branch) as place:
        if place.ask("rev-parse", "--verify", "--quiet", "MERGE_HEAD"):
            raise OaError(
                "conflict",
                f"A merge is under way in {place.folder}.",
                "Finish it first.",
                check="git",
            )
        done = place.attempt(
            "merge", "--no-ff", "--no-edit", f"--message={message.replace(chr(0), '')}", commit
        )
        if done.returncode:
            conflicts = place.run("diff", "--name-only", "--diff-filter=U").splitlines()
            place.attempt("merge", "--abort")
            said = (
                f"conflicts in {some(conflicts)}"
                if conflicts
                else shorten((done.stderr or done.stdout).strip(), 600)
            )
            remedy = (
                "Reject the move with feedback, or merge the branch yourself and approve again."
            )
            raise OaError(
                "conflict", f"The merge into {branch} failed: {said}.", remedy, check="merge"
            )
    return commit


@contextmanager
def _checked_out(repo: Repo, branch: str) -> Iterator[Repo]:
    """The worktree that has a branch, else a temporary one."""
    if folder := repo.worktree_of(branch):
        yield Repo(folder)
        return
    with tempfile.TemporaryDirectory(prefix="oa-merge-") as parent:
        folder = Path(parent) / "tree"
        repo.run("worktree", "add", "--quiet", "--", str(folder), branch)
        try:
            yield Repo(folder)
        finally:
            repo.attempt("worktree", "remove", "--force", str(folder))


def push(repo: Repo, branch: str, *, force: bool) -> str | None:
    """Push a branch where it has a remote. Returns what went wrong, as the merge still stands."""
    remote = repo.ask("config", "--get", f"branch.{branch}.remote") or "origin"
    if remote not in repo.run("remote").split("\n"):
        return None
    ref = f"refs/heads/{branch}"
    done = repo.attempt("push", *["--force-with-lease"] * force, "--", remote, f"{ref}:{ref}")
    return (
        f"Merged, but not pushed: {shorten(done.stderr.strip(), 600)}" if done.returncode else None
    )
