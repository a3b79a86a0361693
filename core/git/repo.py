"""Running git. Users' text reaches it on stdin or inside a full ref name, never as an option."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oa_tui.core.errors import OaError, invalid
from oa_tui.core.text import headline, shorten, some

WORK = (":/", ":(top,exclude,glob)**/.openagents/**")
"""Every path but the board's."""
_BOARD = ":(top,glob)**/.openagents/**"
_SECONDS = 600


def branch_for(task_id: str) -> str:
    """A valid branch name that no other id shares."""

    def escape(match: re.Match[str]) -> str:
        return "%" + match[0].encode(errors="surrogatepass").hex("%")

    return "task/" + re.sub(r"[^\w.-]|\.(?=\.|$|lock$)|^\.", escape, task_id)


class Repo:
    def __init__(self, folder: Path, settings: tuple[str, ...] = ()) -> None:
        self.folder = folder
        self._settings = [
            word for each in ("core.quotePath=false", *settings) for word in ("-c", each)
        ]

    def attempt(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_EDITOR": "true"}
        command = ["git", *self._settings, *arguments]
        try:
            return subprocess.run(
                command,
                cwd=self.folder,
                env=os.environ | quiet,
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as failure:
            return subprocess.CompletedProcess(command, 127, "", str(failure))

    def run(self, *arguments: str, stdin: str = "") -> str:
        done = self.attempt(*arguments, stdin=stdin)
        if done.returncode:
            said = shorten((done.stderr.strip() or done.stdout.strip()), 1500)
            remedy = "Put that right in git, then try again."
            raise OaError("io_error", f"git {arguments[0]} failed: {said}", remedy, check="git")
        return done.stdout.rstrip("\n")

    def ask(self, *arguments: str) -> str | None:
        """Git's answer, or None when it has none."""
        done = self.attempt(*arguments)
        return None if done.returncode else done.stdout.strip()

    def require(self) -> "Repo":
        done = self.attempt("rev-parse", "--is-inside-work-tree")
        if done.stdout.strip() != "true":
            # Git may be missing, or may distrust the folder's owner.
            said = "" if "not a git repository" in done.stderr else headline(done.stderr)
            raise invalid(
                f"NotARepository: {self.folder.resolve()} is not in a git working tree"
                + (f" ({said})." if said else "."),
                "Run `git init`, or work without git: claim with `next` and finish with `close`.",
                check="NotARepository",
            )
        return self

    def head(self) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "HEAD")

    def branch(self) -> str | None:
        """The branch that is checked out. None on a detached HEAD."""
        ref = self.ask("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def tip(self, branch: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", f"refs/heads/{branch}")

    def worktree_of(self, branch: str) -> Path | None:
        """Where a branch is checked out."""
        for entry in self.run("worktree", "list", "--porcelain").split("\n\n"):
            if f"branch refs/heads/{branch}" in (lines := entry.split("\n")):
                return Path(lines[0].removeprefix("worktree "))
        return None

    def changed_files(self) -> list[str]:
        status = self.run("status", "--porcelain", "--untracked-files=normal", "--", *WORK)
        return [line[3:] for line in status.split("\n") if line]

    def require_clean(self) -> None:
        if changed := self.changed_files():
            raise OaError(
                "conflict",
                f"DirtyWorkingCopy: there are uncommitted changes in {some(changed)}.",
                "Commit or stash them first.",
                check="DirtyWorkingCopy",
            )

    def board_differs(self, one: str, other: str) -> bool:
        return bool(self.run("diff", "--name-only", one, other, "--", _BOARD))

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", commit, of) is not None

    def stage_work(self) -> bool:
        """Stage every change but the board's. Returns whether there is any."""
        self.run("add", "--all", "--", *WORK)
        return bool(self.run("diff", "--cached", "--name-only", "--", *WORK))

    def commit_work(self, message: str) -> str | None:
        """Commit every change but the board's, and return HEAD. Nothing to commit is fine."""
        if self.run("ls-files", "--unmerged") or self.ask("rev-parse", "--verify", "MERGE_HEAD"):
            raise OaError("conflict", "A merge is under way here.", "Finish it first.", check="git")
        if self.stage_work():
            text = message.replace("\0", "")
            with self._board_unstaged():
                self.run("commit", "--quiet", "--cleanup=whitespace", "--file=-", stdin=text)
        return self.head()

    @contextmanager
    def _board_unstaged(self) -> Iterator[None]:
        """`commit --only` would be simpler, but it puts back a file that was just untracked."""
        if not self.run("diff", "--cached", "--name-only", "--", _BOARD):
            yield
            return
        staged = self.run("write-tree")
        self.run("reset", "--quiet", "--", _BOARD)
        try:
            yield
        finally:
            self.attempt("reset", "--quiet", staged, "--", _BOARD)
