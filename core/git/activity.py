"""Tells whether git, or a hook of git's, is in the middle of something in a checkout."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base import processes
from oa_tui.core.base.checkouts import Checkout

_OPERATIONS = {
    "MERGE_HEAD": "A merge",
    "CHERRY_PICK_HEAD": "A cherry-pick",
    "REVERT_HEAD": "A revert",
    "rebase-apply/applying": "`git am`",
}
"""By the file that git keeps while it is under way, how a message names each operation."""
_REFS = ("CHERRY_PICK_HEAD", "REVERT_HEAD")
"""Those of the names above that are refs instead of files, in a repository with a reftable."""
_LOCK_LIFE = 60
"""An index lock older than this many seconds was left by a crash, or waits on an editor."""
_MOVING = {
    *("am", "checkout", "cherry-pick", "merge", "pull", "rebase"),
    *("reset", "restore", "revert", "stash", "switch"),
}
"""Git commands that replace tracked files."""
_HOOK_RUNNERS = {"pre-commit", "pre_commit", "-mpre_commit", "prek", "lint-staged", "lefthook"}
"""Programs that hide unstaged changes while hooks run, and fail if a file changes meanwhile."""
_OPTIONS_WITH_A_VALUE = ("-c", "-C", "--git-dir", "--work-tree", "--namespace")


def operations_under_way(git_folder: Path, ask_git: Callable[..., str | None]) -> list[str]:
    """Names each merge, cherry-pick or the like that is neither finished nor aborted."""
    found = [name for name in _OPERATIONS if (git_folder / name).exists()]
    if (git_folder / "reftable").is_dir():
        found += [name for name in _REFS if ask_git("rev-parse", "--verify", "--quiet", name)]
    return [_OPERATIONS[name] for name in found]


def is_rebasing(git_folder: Path) -> bool:
    return any((git_folder / name).exists() for name in ("rebase-merge", "rebase-apply"))


def is_running(checkout: Checkout) -> bool:
    """Tells whether a program is at work on the checkout's files at this moment."""
    with suppress(OSError):
        if time.time() - (checkout.private / "index.lock").stat().st_mtime < _LOCK_LIFE:
            return True
    return any(_moves_files(process.words) for process in processes.working_in(str(checkout.top)))


def _moves_files(words: list[str]) -> bool:
    program = os.path.basename(words[0])
    if program == "git":
        return _subcommand(words[1:]) in _MOVING
    if program.startswith(("python", "Python", "node")) or program.endswith("sh"):
        return any(os.path.basename(word) in _HOOK_RUNNERS for word in words[1:3])
    return program in _HOOK_RUNNERS


def _subcommand(arguments: list[str]) -> str:
    words = iter(arguments)
    for word in words:
        if word in _OPTIONS_WITH_A_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            return word
    return ""
