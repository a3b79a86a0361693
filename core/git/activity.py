"""Tells whether git, or a hook of git's, is in the middle of something in a checkout."""

import os
import time
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base.checkouts import Checkout
from oa_tui.core.git import head

_REFS = ("CHERRY_PICK_HEAD", "REVERT_HEAD")
"""These are no files in a repository with a reftable."""
_UNFINISHED = ("rebase-merge", "rebase-apply", "MERGE_HEAD", *_REFS)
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


def is_unfinished(checkout: Checkout) -> bool:
    """Tells whether a merge, a rebase or the like has begun and is neither finished nor aborted."""
    if any((checkout.private / name).exists() for name in _UNFINISHED):
        return True
    return head.has_reftable(checkout) and any(
        head.ask(checkout, "rev-parse", "--verify", "--quiet", name) for name in _REFS
    )


def is_running(checkout: Checkout) -> bool:
    """Tells whether a program is at work on the checkout's files at this moment."""
    with suppress(OSError):
        if time.time() - (checkout.private / "index.lock").stat().st_mtime < _LOCK_LIFE:
            return True
    return any(_moves_files(words) for words in _commands_in(checkout.top))


def _commands_in(folder: Path) -> list[list[str]]:
    """Returns the command line of each process that works in a folder. Only Linux tells."""
    try:
        pids = [name for name in os.listdir("/proc") if name.isdigit()]
    except OSError:
        return []
    commands, wanted = [], str(folder)
    for pid in pids:
        with suppress(OSError):
            if os.readlink(f"/proc/{pid}/cwd") == wanted:
                commands.append(os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0"))
    return commands


def _moves_files(words: list[str]) -> bool:
    program = os.path.basename(words[0])
    if program == "git":
        return _subcommand(words[1:]) in _MOVING
    if program.startswith(("python", "node")) or program.endswith("sh"):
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
