"""Makes the commit that a round of work adds to a pull request's branch.

It always goes on top of what the remote has, so no push is forced and no one's commit is dropped.
"""

from dataclasses import replace
from typing import NamedTuple

from oa_tui.core.git import worktreestate
from oa_tui.core.git.repo import Repo
from oa_tui.core.work import integration
from oa_tui.core.work.integration import Merge
from oa_tui.core.work.pulls.record import Push, Route


class Start(NamedTuple):
    """Says what a round is built on."""

    route: Route
    base: str
    """A commit of the remote's target."""
    head: str | None
    """The tip of the remote's branch, if that exists."""
    earlier: Push | None
    agents_head: str
    is_left_over: bool
    """Whether the remote's branch holds only work that has landed, as when a task is reopened."""


def build(tree: Repo, merge: Merge, start: Start, *, has_hooks: bool) -> tuple[str, str]:
    """Commits a round in our worktree, which is at the base.

    Returns the commit to push, and one that has the reviewed work without anyone else's.
    """
    below = merge.commit
    if merge.as_one_commit:
        integration.stage(tree, merge)
        below = start.base
    else:
        tree.run("reset", "--quiet", "--hard", merge.commit)
    files = tree.run("write-tree")
    own = _commit(tree, files, below, merge.commit, *_own_work_before(start))
    if start.head:
        if _has_others_changes(tree, start, start.head):
            files = _with_others_changes(tree, merge, start, own)
        _put_on_top(tree, start, below, files)
    return integration.commit_staged(tree, merge, has_hooks=has_hooks), own


def _own_work_before(start: Start) -> list[str]:
    return [start.earlier.own] if start.earlier else []


def _commit(tree: Repo, files: str, *parents: str) -> str:
    """Returns a commit that is never pushed. Its parents tell git what to compare with."""
    options = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
    anonymous = tree.with_variables(worktreestate.NO_ONE)
    return anonymous.run("commit-tree", *options, files, stdin="The work")


def _has_others_changes(tree: Repo, start: Start, head: str) -> bool:
    if start.is_left_over:
        return False
    if tree.is_ancestor(head, start.agents_head):  # The agent has merged them itself.
        return False
    return start.earlier is None or bool(tree.changed_paths(start.earlier.own, head))


def _with_others_changes(tree: Repo, merge: Merge, start: Start, own: str) -> str:
    """Returns the tree of this round's work, with what others have changed since the last."""
    theirs = _commit(tree, f"{start.head}^{{tree}}", str(start.head), *_own_work_before(start))
    tree.run("reset", "--quiet", "--hard", own)
    done = tree.attempt("merge", "--no-commit", "--no-ff", theirs)
    integration.require_success(tree, done, replace(merge, branch=start.route.branch_name))
    return tree.run("write-tree")


def _put_on_top(tree: Repo, start: Start, below: str, files: str) -> None:
    """Stages these files on the remote's branch, once that has all that they were built on.

    A clean merge is a commit of its own, as a forge that rebases would drop the changes in one.
    After a conflict the merge is still under way, and these files are its resolution.
    """
    tree.run("reset", "--quiet", "--hard", str(start.head))
    if not tree.is_ancestor(below, "HEAD"):
        name = start.route.base if below == start.base else "the reviewed work"
        done = tree.attempt("merge", "--ff", "--no-verify", f"--message=Merge {name}", below)
        if done.returncode:
            tree.run("rev-parse", "--verify", "MERGE_HEAD")
    tree.run("read-tree", "--reset", "-u", files)
