"""Runs git. Users' text reaches it on stdin or inside a full ref name, never as an option."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from oa_tui.core.base.checkouts import Checkout, checkout_of, registered
from oa_tui.core.base.errors import OaError, conflict, invalid
from oa_tui.core.base.text import headline, shorten, some
from oa_tui.core.git import activity, environment

WORK = (":/", ":(top,exclude,glob)**/.openagents/**")
"""Every path but the board's."""
BOARD = ":(top,glob)**/.openagents/**"
NO_HOOKS = ("core.hooksPath=/dev/null", "core.fsmonitor=false")
"""Settings with which git runs none of a repository's hooks."""
STAY_OUT_OF_SUBMODULES = "--ignore-submodules=dirty"
"""Keeps git from starting another in each submodule, which would obey any `.git` there."""
SECONDS = 600
"""How long one git command, or one hook, may take."""
_NOT_STARTED = 127
_SUBMODULE_MODE = "160000"

# The user's own values for these would change the answers that we read.
_SETTINGS = ("core.quotePath=false", "diff.relative=false", "diff.ignoreSubmodules=none")
_VARIABLES = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_EDITOR": "true"}
_LOWEST_VERSION = (2, 31)
"""The first git with `git log --diff-merges=separate`."""


def branch_for(task_id: str) -> str:
    """Returns a valid branch name for a task, which no other id shares."""

    def escape(match: re.Match[str]) -> str:
        return "%" + match[0].encode(errors="surrogatepass").hex("%")

    return "task/" + re.sub(r"[^\w.-]|\.(?=\.|$|lock$)|^\.", escape, task_id)


def _text(output: bytes) -> str:
    return output.decode(errors="replace").replace("\r\n", "\n")


def _is_present(worktree: Path) -> bool:
    """Tells whether a worktree is still there. Git lists a submodule's by its git folder."""
    return os.path.exists(worktree / ".git") or os.path.exists(worktree / "HEAD")


class Repo:
    """Runs git in one folder, which alone decides the repository that it acts on."""

    def __init__(
        self,
        folder: Path,
        settings: tuple[str, ...] = (),
        variables: Mapping[str, str] | None = None,
        checkout: Checkout | None = None,
    ) -> None:
        """With `checkout`, git is told where its files are, and reads no `.git` to find them."""
        self.folder, self.checkout = folder, checkout
        self._settings = settings
        self._variables = dict(variables or {})

    @classmethod
    def of_worktree(cls, root: Path, folder: Path, settings: tuple[str, ...] = ()) -> "Repo":
        """Returns the repository at `root`, for a folder in which an agent may have written.

        Git would otherwise follow whatever `.git` it found there, and run what that names.
        """
        if (checkout := registered(root, folder)) is None:
            raise invalid(
                f"{folder} is not a worktree that the repository at {root} has registered.",
                "If you moved that folder, run `git worktree repair` with its path.",
                check="foreign_repository",
            )
        is_linked = checkout.private != checkout.common
        return cls(folder, settings, None, checkout if is_linked else None)

    def at(self, folder: Path, checkout: Checkout | None = None) -> "Repo":
        """Returns a repository with the same settings in another folder."""
        if self.checkout and folder == self.checkout.top:
            checkout = self.checkout
        return Repo(folder, self._settings, self._variables, checkout)

    def with_variables(self, variables: Mapping[str, str]) -> "Repo":
        """Returns this repository with more environment variables for git and its hooks."""
        return Repo(self.folder, self._settings, {**self._variables, **variables}, self.checkout)

    def attempt_bytes(
        self, *arguments: str, stdin: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        """Runs git, and returns its exit status and its output as it came."""
        settings = [word for each in (*_SETTINGS, *self._settings) for word in ("-c", each)]
        if self.checkout:
            settings += [f"--git-dir={self.checkout.private}", f"--work-tree={self.checkout.top}"]
        command = ["git", *settings, *arguments]
        try:
            return subprocess.run(
                command,
                cwd=self.folder,
                env=environment.for_children() | _VARIABLES | self._variables,
                input=stdin,
                capture_output=True,
                timeout=SECONDS,
            )
        except (OSError, ValueError, subprocess.TimeoutExpired) as failure:
            return subprocess.CompletedProcess(
                command, _NOT_STARTED, b"", os.fsencode(str(failure))
            )

    def attempt(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        """Runs git, and returns its exit status and its output as text."""
        done = self.attempt_bytes(*arguments, stdin=stdin.encode(errors="replace"))
        return subprocess.CompletedProcess(
            done.args, done.returncode, _text(done.stdout), _text(done.stderr)
        )

    def run(self, *arguments: str, stdin: str = "") -> str:
        """Runs git and returns its output. A failure raises."""
        return _text(self._output(arguments, stdin)).rstrip("\n")

    def names(self, *arguments: str, stdin: str = "") -> list[str]:
        """Runs git with `-z` among the arguments, and returns its fields as exact file names."""
        return os.fsdecode(self._output(arguments, stdin)).split("\0")[:-1]

    def path(self, *question: str) -> Path:
        """Asks `git rev-parse` for a path, and returns it as an absolute one."""
        answer = os.fsdecode(self._output(("rev-parse", *question))).removesuffix("\n")
        return (self.folder / answer).resolve()

    def _output(self, arguments: tuple[str, ...], stdin: str = "") -> bytes:
        done = self.attempt_bytes(*arguments, stdin=stdin.encode(errors="replace"))
        if done.returncode:
            raise self._failure(arguments, done)
        return done.stdout

    def _failure(
        self, arguments: tuple[str, ...], done: subprocess.CompletedProcess[bytes]
    ) -> OaError:
        require_version()
        said = shorten(_text(done.stderr.strip() or done.stdout.strip()), 1500)
        remedy = "Put that right in git, then try again."
        return OaError("io_error", f"git {arguments[0]} failed: {said}", remedy, check="git")

    def yes_or_no(self, *arguments: str) -> str | None:
        """Returns git's output, or None if it exits with 1, which means no. A failure raises."""
        done = self.attempt_bytes(*arguments)
        if done.returncode not in (0, 1):
            raise self._failure(arguments, done)
        return None if done.returncode else _text(done.stdout).strip()

    def ask(self, *arguments: str) -> str | None:
        """Runs git and returns its output, or None if it fails."""
        done = self.attempt(*arguments)
        return None if done.returncode else done.stdout.strip()

    def require(self) -> "Repo":
        done = self.attempt("rev-parse", "--is-inside-work-tree")
        require_version()
        if done.stdout.strip() == "true":
            return self
        folder = self.folder.resolve()
        cause = f"{folder} is not in a git working tree"
        remedy = "Run `git init`, or work without git: claim with `next` and finish with `close`."
        if done.returncode == _NOT_STARTED:
            cause = f"git could not be run in {folder} ({headline(done.stderr)})"
            remedy = "Check that git is installed and on PATH."
        elif done.returncode and checkout_of(folder):
            # There is a repository, so git's own words are the ones that help.
            first, _, advice = done.stderr.strip().partition("\n")
            cause = f"git refuses the repository at {folder} ({first})"
            remedy = " ".join(advice.split()) or "Put that right in git, then try again."
        raise invalid(f"NotARepository: {cause}.", remedy, check="NotARepository")

    def top(self) -> Path:
        return self.checkout.top.resolve() if self.checkout else self.path("--show-toplevel")

    def git_folder(self) -> Path:
        """Returns git's folder for this checkout alone, which holds its HEAD and index."""
        return self.checkout.private.resolve() if self.checkout else self.path("--git-dir")

    def common_folder(self) -> Path:
        """Returns git's folder that all checkouts of the repository share."""
        return self.path("--git-common-dir")

    def head(self) -> str | None:
        """Returns the commit that is checked out, or None where there is none or no repository."""
        return self.ask("rev-parse", "--verify", "--quiet", "HEAD")

    def branch(self) -> str | None:
        """Returns the branch that is checked out, or None on a detached HEAD."""
        ref = self.yes_or_no("symbolic-ref", "--quiet", "HEAD")
        return None if ref is None else ref.removeprefix("refs/heads/")

    def tip(self, branch: str) -> str | None:
        return self.yes_or_no("rev-parse", "--verify", "--quiet", f"refs/heads/{branch}")

    def worktree_of(self, branch: str) -> Path | None:
        """Returns the top folder of the checkout that has a branch, unless it has been deleted."""
        if self.branch() == branch:
            return self.top()
        for folder, _ in self._worktrees_on(branch):
            if _is_present(folder):
                has_marker = os.path.lexists(folder / ".git")
                return folder.resolve() if has_marker else self.at(folder).top()
        return None

    def absent_worktrees(self, branch: str) -> list[Path]:
        """Lists the deleted worktrees that git still has on a branch."""
        return [folder for folder, _ in self._worktrees_on(branch) if not _is_present(folder)]

    def require_no_absent_worktree(self, branch: str) -> None:
        """Refuses a branch whose worktree is missing but locked, as one on an unplugged disk is.

        Were the branch moved, that worktree would come back with the new commits undone in it.
        """
        for folder, is_locked in self._worktrees_on(branch):
            if is_locked and not _is_present(folder):
                quoted = shlex.quote(str(folder))
                raise conflict(
                    f"{branch} is checked out in {folder}, which is missing and locked.",
                    f"Bring it back, or run `git worktree unlock {quoted} && git worktree prune`.",
                    check="git",
                )

    def _worktrees_on(self, branch: str) -> Iterator[tuple[Path, bool]]:
        """Yields the folder of each worktree that git has on a branch, and whether it is locked."""
        listing = os.fsdecode(self._output(("worktree", "list", "--porcelain")))
        for entry in listing.split("\n\n"):
            lines = entry.split("\n")
            if f"branch refs/heads/{branch}" in lines:
                is_locked = any(line.partition(" ")[0] == "locked" for line in lines)
                yield Path(lines[0].removeprefix("worktree ")), is_locked

    def changed_files(self) -> list[str]:
        """Lists what is uncommitted in the whole checkout, apart from the board."""
        submodules = STAY_OUT_OF_SUBMODULES if self.checkout else "--ignore-submodules=none"
        everything = ("--untracked-files=normal", submodules, "--no-renames")
        status = self.run("status", "--porcelain", *everything, "--", *WORK)
        return [line[3:] for line in status.split("\n") if line]

    def require_nothing_under_way(self) -> None:
        """Refuses in the middle of a merge or the like, or with conflicts unresolved."""
        found = activity.operations_under_way(self.git_folder(), self.ask)
        if found or self.run("ls-files", "--unmerged", "--", ":/"):
            reason = f"{found[0] if found else 'A merge'} is under way in {self.top()}."
            raise conflict(reason, "Finish it first.", check="git")

    def require_clean(self) -> None:
        if changed := self.changed_files():
            raise conflict(
                f"DirtyWorkingCopy: there are uncommitted changes in {some(changed)}.",
                "Commit or stash them first.",
                check="DirtyWorkingCopy",
            )

    def changed_paths(self, base: str, end: str) -> list[str]:
        """Lists the paths in which two trees or commits differ."""
        return self.names("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, end)

    def changed_by_each(self, commits: Iterable[str]) -> dict[str, set[str]]:
        """Returns the paths that each of many commits changes. One git answers for all."""
        found: dict[str, set[str]] = {commit: set() for commit in commits}
        options = ("--stdin", "-r", "-z", "--name-only", "--no-renames")
        paths: set[str] = set()
        for field in self.names("diff-tree", *options, stdin="".join(f"{c}\n" for c in found)):
            if field in found:
                paths = found[field]
            else:
                paths.add(field)
        return found

    def board_differs(self, one: str, other: str) -> bool:
        return bool(self.run("diff", "--name-only", one, other, "--", BOARD))

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", commit, of) is not None

    def submodule_paths(self) -> list[str]:
        """Lists the submodules in the index, by their paths from the checkout's top."""
        entries = self.names("ls-files", "-z", "--stage", "--full-name", "--", *WORK)
        return [entry.partition("\t")[2] for entry in entries if entry.startswith(_SUBMODULE_MODE)]

    def add_all(self, *but: str) -> None:
        """Puts every change but the board's in the index, and starts no git in a submodule.

        `git add` would, and that one would run the filters of whatever `.git` it found there.
        """
        wanted = (*WORK, *(f":(top,exclude,literal){name}" for name in but))
        # Or git refuses a new file outside a sparse checkout's cone.
        settings = (*self._settings, "core.sparseCheckout=false")
        everywhere = Repo(self.folder, settings, self._variables, self.checkout)
        if not (paths := self.submodule_paths()):
            everywhere.run("add", "--all", "--", *wanted)
            return
        top = everywhere.at(self.top())
        top.run("update-index", "--assume-unchanged", "--", *paths)
        try:
            top.run("add", "--all", "--", *wanted)
        finally:
            top.attempt("update-index", "--no-assume-unchanged", "--", *top.submodule_paths())
        top.run("update-index", "--remove", "--", *top.submodule_paths())

    def take_out(self, base: str, pathspecs: list[str]) -> None:
        """Gives paths the content in the index that they have in `base`. There may be many."""
        options = ("--pathspec-from-file=-", "--pathspec-file-nul")
        self.run("reset", "--quiet", *options, base, stdin="\0".join(pathspecs))

    def stage_work(self, *but: str) -> bool:
        """Stages every change but the board's and these paths'. Returns whether there is any."""
        self.add_all()
        if but:
            self.take_out("HEAD", [f":(top,literal){name}" for name in but])
        staged = ("diff", "--cached", "--name-only", "--ignore-submodules=none")
        return bool(self.run(*staged, "--", *WORK))

    def commit_work(self, message: str, *but: str) -> str | None:
        """Commits every change but the board's and these paths', and returns HEAD."""
        self.require_nothing_under_way()
        if self.stage_work(*but):
            text = message.replace("\0", "")
            with self._board_unstaged():
                self.run("commit", "--quiet", "--cleanup=whitespace", "--file=-", stdin=text)
        return self.head()

    @contextmanager
    def _board_unstaged(self) -> Iterator[None]:
        """Keeps the board's changes out of the index while the block runs.

        `commit --only` would be simpler, but it puts back a file that was just untracked.
        """
        if not self.run("diff", "--cached", "--name-only", "--", BOARD):
            yield
            return
        staged = self.run("write-tree")
        self.run("reset", "--quiet", "--", BOARD)
        try:
            yield
        finally:
            self.attempt("reset", "--quiet", staged, "--", BOARD)


@cache
def _installed_version(_path: str | None) -> tuple[int, int] | None:
    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.run(["git", "version"], capture_output=True, timeout=10).stdout
        if found := re.match(rb"git version (\d+)\.(\d+)", said):
            return int(found[1]), int(found[2])
    return None


def require_version() -> None:
    """Refuses a git that is too old. One that does not run has an error of its own."""
    installed = _installed_version(os.environ.get("PATH"))
    if installed is not None and installed < _LOWEST_VERSION:
        found, needed = ("{}.{}".format(*each) for each in (installed, _LOWEST_VERSION))
        reason = f"This is git {found}, and oa needs {needed} or later."
        raise OaError("io_error", reason, "Install a newer git.", check="git_too_old")
