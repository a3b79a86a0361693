"""Records all of a worktree's work as a git tree, without touching its index, branch or files."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base.errors import OaError, invalid, io_errors
from oa_tui.core.git import setupfiles
from oa_tui.core.git.repo import NO_HOOKS, Repo

NO_ONE = {
    f"GIT_{role}_{field}": "oa" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")
}


class WorktreeState(NamedTuple):
    head: str
    tree: str
    """HEAD's files with every uncommitted change, apart from the board's."""


def repo_at(root: Path, top: Path) -> Repo:
    """Returns the repository of one of a project's worktrees, with no hooks."""
    if not (top / ".git").exists():
        raise invalid(f"{top} is no longer a git worktree.", "Move it away, and try again.")
    return Repo.of_worktree(root, top, (*NO_HOOKS, "core.splitIndex=false"))


def capture(repo: Repo, trunk: str) -> WorktreeState:
    """Returns a checkout's state.

    Files that oa lent it count as they were where HEAD left `trunk`, a full ref or a commit.
    """
    if (head := repo.head()) is None:
        raise invalid(f"{repo.folder} has no commit yet.", "Make a first commit.")
    own = repo.git_folder()
    with _copy_of_the_index(repo, own) as staging:
        try:
            staging.add_all()
        except OaError:  # Git cannot add a repository with no commit. Accepting names that one.
            new = repo.names("ls-files", "-z", "--others", "--exclude-standard", "--full-name")
            staging.add_all(*(name.rstrip("/") for name in new if name.endswith("/")))
        if not_work := setupfiles.pathspecs(repo, own):
            base = repo.ask("merge-base", trunk, head) or head
            staging.take_out(base, not_work)
        return WorktreeState(head, staging.run("write-tree"))


def capture_only(repo: Repo, git_folder: Path, paths: Iterable[str]) -> str:
    """Returns the tree of a checkout's index, with these files as they are now. It is quicker."""
    # Git would enter a folder that is a submodule.
    files = [name for name in paths if not (repo.folder / name).is_dir()]
    with _copy_of_the_index(repo, git_folder) as staging:
        options = ("--add", "--remove", "--replace", "-z", "--stdin")
        staging.attempt_bytes("update-index", *options, stdin=os.fsencode("\0".join(files)))
        return staging.run("write-tree")


@contextmanager
def _copy_of_the_index(repo: Repo, git_folder: Path) -> Iterator[Repo]:
    with io_errors("read", git_folder), tempfile.TemporaryDirectory(prefix="oa-index-") as folder:
        index = Path(folder, "index")
        staging = repo.with_variables({"GIT_INDEX_FILE": str(index)})
        if (git_folder / "index").exists():
            # With its file times, git reads only what changed.
            shutil.copy2(git_folder / "index", index)
        else:
            staging.run("read-tree", "HEAD")
        yield staging


def on_base(repo: Repo, base: str, tree: str) -> str:
    """Returns a commit by oa, on no branch, that changes `base` to a tree."""
    return repo.with_variables(NO_ONE).run("commit-tree", "-p", base, tree, stdin="The work")


def as_commit(repo: Repo, state: WorktreeState, message: str) -> str:
    """Returns a commit that holds the state: HEAD itself, or a new one on no branch."""
    if repo.run("rev-parse", f"{state.head}^{{tree}}") == state.tree:
        return state.head
    return repo.run("commit-tree", "-p", state.head, state.tree, stdin=message.replace("\0", ""))
