"""Runs the user's merge hooks, although the merge is made outside their checkout."""

import os
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

from oa_tui.core.git import environment
from oa_tui.core.git.repo import SECONDS, Repo

_BEFORE_THE_COMMIT = ("pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg")


def folder_of(repo: Repo) -> Path:
    """Returns a checkout's hooks folder as an absolute path, which works from any worktree."""
    return repo.at(repo.top()).path("--git-path", "hooks")


def judge_commits(hooks: Path) -> bool:
    """Tells whether a hooks folder has any that could stop or word a commit."""
    return any(os.access(hooks / name, os.X_OK) for name in _BEFORE_THE_COMMIT)


def forward(hooks: Path, into: Path) -> None:
    """Makes a hooks folder that calls only those of `hooks` that can stop or word a merge."""
    into.mkdir()
    for name in _BEFORE_THE_COMMIT:
        if os.access(hooks / name, os.X_OK):
            # A link would not do, as hooks find their other files from their own path.
            script = f'#!/bin/sh\nexec {shlex.quote(str(hooks / name))} "$@"\n'
            (into / name).write_bytes(os.fsencode(script))
            (into / name).chmod(0o755)


def run_post_merge(hooks: Path, checkout: Path) -> None:
    """Runs `post-merge` in a checkout. As in git, its outcome does not affect the merge."""
    if os.access(hooks / "post-merge", os.X_OK):
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                # The shell also runs a script with no `#!` line, as git does. 0 means no squash.
                ["/bin/sh", "-c", 'exec "$0" 0', hooks / "post-merge"],
                cwd=checkout,
                env=environment.for_children(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=SECONDS,
            )
