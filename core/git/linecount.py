"""Counts the lines that have changed in a worktree, without ever taking git's index lock."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk, fence
from oa_tui.core.git import setupfiles
from oa_tui.core.git.repo import NO_HOOKS, STAY_OUT_OF_SUBMODULES, WORK, Repo

_MOST_NEW_FILES = 2000
"""With more untracked files than this, counting would cost too much."""
_BINARY_WITHIN = 8000
"""Git calls a file binary if so many of its first bytes include a zero."""


class LineCount(NamedTuple):
    added: int
    removed: int


def count(root: Path, top: Path, start_commit: str | None = None) -> LineCount | None:
    """Returns the changes since the work began, committed or not. None if that is not known."""
    try:
        repo = Repo.of_worktree(root, top, NO_HOOKS)
        not_work = setupfiles.pathspecs(repo, repo.git_folder())
        paths = [*WORK, *(path.replace(":(", ":(exclude,", 1) for path in not_work)]
        # `git diff` would refresh the index, and an agent's `git add` could then find it locked.
        options = ("--numstat", "-M", STAY_OUT_OF_SUBMODULES)
        changes = repo.run("diff-index", *options, _base(repo, start_commit), "--", *paths)
        new_files = repo.names("ls-files", "-z", "--others", "--exclude-standard", "--", *paths)
    except OaError:
        return None
    if len(new_files) > _MOST_NEW_FILES:
        return None
    counts = re.findall(r"^(\d+)\t(\d+)\t", changes, re.MULTILINE)
    added = sum(int(lines) for lines, _ in counts)
    added += sum(_lines_in(top / name) for name in new_files)
    return LineCount(added, sum(int(lines) for _, lines in counts))


def _base(repo: Repo, start_commit: str | None) -> str:
    """Returns the task's first commit, else where a linked worktree left the main one's branch."""
    if start_commit and re.fullmatch(r"[0-9a-f]{7,64}", start_commit):
        return start_commit
    if repo.checkout:
        return repo.attempt("merge-base", "HEAD", "main-worktree/HEAD").stdout.strip() or "HEAD"
    return "HEAD"


def _lines_in(path: Path) -> int:
    """Counts a new file's lines as git would. To git, a link is one line."""
    return 1 if path.is_symlink() else _lines_in_version(path, disk.signature(path))


@lru_cache(maxsize=4 * _MOST_NEW_FILES)
def _lines_in_version(path: Path, _signature: disk.Signature) -> int:
    """Reads a file only once while it stays the same, as it may be large."""
    with suppress(OSError, OaError), open(fence.open_regular(path, os.O_RDONLY), "rb") as file:
        piece = file.read(_BINARY_WITHIN)
        if not piece or b"\0" in piece:
            return 0
        lines = piece.count(b"\n")
        while following := file.read(1 << 20):
            piece = following
            lines += piece.count(b"\n")
        return lines if piece.endswith(b"\n") else lines + 1
    return 0
