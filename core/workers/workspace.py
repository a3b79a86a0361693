"""Keeps a git worktree for each task, and measures what really changed in it."""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from oa_tui.core.errors import OaError, invalid, io_errors, over_limit
from oa_tui.core.files import atomic, disk
from oa_tui.core.git import submodules
from oa_tui.core.git.repo import NO_HOOKS, WORK, Repo, branch_for
from oa_tui.core.manifests.model import Limits
from oa_tui.core.project import Project
from oa_tui.core.proposals.model import Artifact
from oa_tui.core.work import worktreesetup
from oa_tui.core.work.worktree import workers_places
from oa_tui.core.workers import workspacemodules
from oa_tui.core.worktrees import Checkout, checkout_of

_MAX_DIFF = 200_000
_CHANGES: dict[str, Literal["created", "deleted"]] = {"A": "created", "D": "deleted"}
# A worker can write hook scripts into the tree, and our git runs outside its sandbox.
# `reset` fails if it is told to enter a submodule that is not checked out.
_SETTINGS = (*NO_HOOKS, "submodule.recurse=false")


class Workspace:
    def __init__(self, project: Project, task_id: str, default_branch: str) -> None:
        self._home = Repo(project.root, _SETTINGS).require()
        self._default = f"refs/heads/{default_branch}"
        self.branch = branch_for(task_id)
        self._project = project
        self.top, self._earlier_top = workers_places(project, task_id)
        worktreesetup.require_no_link(project.root, self.top)
        self.root = self.top / self._home.run("rev-parse", "--show-prefix")
        """The project's folder within it."""
        if self._home.tip(default_branch) is None:
            reason = f"There is no branch {default_branch} to start from."
            raise invalid(reason, "Make a first commit, or set defaultBranch in project.json.")

    @property
    def repo(self) -> Repo:
        """Returns the repository. Refuses if `.git` is gone, as git would then use the main one."""
        if not (self.top / ".git").is_file():
            reason = "The worker removed or replaced its workspace's .git."
            raise invalid(reason, "Run `oa work` to try again in a new workspace.")
        return Repo(self.top, _SETTINGS)

    def open(self) -> "Workspace":
        if not self._is_sound():
            self._require_free_branch()
            self.remove()
            self._forget_deleted_worktree()
            worktreesetup.keep_out_of_git(self._project.root)
            known = self._home.tip(self.branch) is not None
            source = [self.branch] if known else ["--no-track", "-b", self.branch, self._default]
            self._home.run("worktree", "add", "--quiet", str(self.top), *source)
        with io_errors("create", self.root):
            self.root.mkdir(parents=True, exist_ok=True)
        return self

    def _require_free_branch(self) -> None:
        """Refuses if the branch is where an agent or a person may have left uncommitted work."""
        folder = self._home.worktree_of(self.branch)
        if folder is None or folder == self.top.resolve():
            return
        if folder == self._earlier_top.resolve() and (own := checkout_of(self._project.root)):
            name = next(name for name, top in own.linked().items() if top == folder)
            as_recorded = Checkout(folder, own.common, own.common / "worktrees" / name)
            if not self._home.at(folder, as_recorded).changed_files():
                return
        raise OaError(
            "conflict",
            f"{self.branch} is checked out in {folder}, which may hold someone else's work.",
            "Dispatch the task to an agent, which carries on there. Or commit what you want to "
            "keep, and run `git worktree remove` on that folder.",
            check="checkout_in_use",
        )

    def _forget_deleted_worktree(self) -> None:
        """Frees the branch from a worktree that someone deleted, which git would still count."""
        self._home.require_no_absent_worktree(self.branch)
        for folder in self._home.absent_worktrees(self.branch):
            self._home.attempt("worktree", "remove", str(folder))

    def _is_sound(self) -> bool:
        """Tells whether the worktree is usable. A kill can leave it half made, or locked."""
        if not (self.top / ".git").is_file() or self.repo.branch() != self.branch:
            return False
        own = self.top / self.repo.run("rev-parse", "--git-dir")
        return not any((own / name).exists() for name in ("index.lock", "locked"))

    def remove(self) -> None:
        """Removes the worktree. The branch stays, so no commit is lost."""
        shutil.rmtree(self.top, ignore_errors=True)
        self._home.attempt("worktree", "remove", "--force", "--force", str(self.top))
        if self._earlier_top in self._home_checkouts():
            shutil.rmtree(self._earlier_top, ignore_errors=True)
            self._home.attempt("worktree", "remove", "--force", "--force", str(self._earlier_top))

    def _home_checkouts(self) -> list[Path]:
        """Lists the worktrees that git has, by their real paths, so that none is a link."""
        checkout = checkout_of(self._project.root)
        return list(checkout.linked().values()) if checkout else []

    def drop_foreign_submodules(self) -> None:
        workspacemodules.drop_foreign(self.repo)

    def set_up(self, commands: Sequence[str], set_up: Callable[[], None]) -> None:
        """Calls `set_up`, unless it has run with these commands since new commits came in."""
        record = self.repo.git_folder() / "oa-set-up"
        home = self._home.at(self._home.top())
        included = disk.read(home.folder / worktreesetup.INCLUDE_FILE)
        wanted = ascii((self.base, tuple(commands), included)).encode()
        if disk.read(record) == wanted:
            worktreesetup.add_submodules(home, self.repo)
            return
        try:
            set_up()
        finally:
            self.tidy()
        atomic.replace(record, wanted)

    def commit(self, message: str) -> str | None:
        """Commits the work, and returns HEAD."""
        workspacemodules.keep_commits(self._home, self.repo, self.branch)
        return self.repo.commit_work(message)

    def catch_up(self) -> list[str]:
        """Merges the default branch in. Conflicts are committed as they are, and returned."""
        self.tidy()
        merge = self.repo.attempt("merge", "--quiet", "--no-edit", "--ff", self._default)
        unmerged = self.repo.names("diff", "-z", "--name-only", "--diff-filter=U")
        if merge.returncode and unmerged:
            # `commit --all` would take each submodule back to the commit that is checked out.
            self.repo.run("update-index", "--add", "--remove", "--", *unmerged)
            self.repo.run("commit", "--quiet", "--no-edit")
        self.tidy()
        return [os.fsencode(name).decode(errors="replace") for name in unmerged]

    def changed_since(self, commit: str) -> list[str]:
        return self._fields("diff", "--name-only", "--no-renames", commit, "HEAD")

    def conflicts(self) -> list[str]:
        """Lists the files that still hold the markers that `catch_up` left."""
        marker = f">>>>>>> {self._default}"
        marked = self.repo.ask("grep", "-lzF", "-e", marker, "--", *WORK)
        if not marked:
            return []
        changed = self._fields("diff", "--name-only", self.base)
        return [name for name in marked.split("\0") if name in changed]

    def tidy(self) -> None:
        """Drops whatever is not committed, such as what a test run left."""
        self.repo.run("reset", "--quiet", "--hard")
        self.repo.run("clean", "--quiet", "-ffd")
        workspacemodules.put_back(self._home, self.repo)

    @property
    def base(self) -> str:
        return self.repo.run("merge-base", self._default, "HEAD")

    def _fields(self, *arguments: str) -> list[str]:
        return self.repo.run(arguments[0], "-z", *arguments[1:], "--", *WORK).split("\0")[:-1]

    def check(self, limits: Limits) -> None:
        """Refuses work over the limits. It runs before the commit, to keep huge files out."""
        new = self._fields("ls-files", "--others", "--exclude-standard")
        if nested := [name for name in new if name.endswith("/")]:
            raise invalid(
                f"The worker made a git repository of its own in {nested[0]}.", "Remove it."
            )
        submodules.require_committed(self.repo)
        paths = {*new, *self._fields("diff", "--name-only", "--no-renames", self.base)}
        limit = limits.max_files_per_task
        if len(paths) > limit:
            reason = f"The worker changed {len(paths):,} files, and its limit is {limit:,}."
            raise over_limit(
                reason,
                "Split the task, or raise the limit.",
                "max_files_per_task",
                limit,
                len(paths),
            )
        for name in sorted(paths):
            size = _megabytes(self.top / name)
            if size > limits.max_file_size_mb:
                reason = f"{name} is {size:.3g} MB, over the limit of {limits.max_file_size_mb:g}."
                raise over_limit(
                    reason,
                    "Leave it out, or raise the limit.",
                    "max_file_size_mb",
                    limits.max_file_size_mb,
                    size,
                )

    def artifacts(self) -> tuple[Artifact, ...]:
        span = ("--no-renames", self.base, "HEAD")
        marks = self._fields("diff", "--name-status", *span)
        kinds = dict(zip(marks[1::2], marks[::2], strict=True))
        counts = (line.split("\t", 2) for line in self._fields("diff", "--numstat", *span))
        return tuple(
            Artifact(
                path=path,
                change_type=_CHANGES.get(kinds[path], "modified"),
                lines_added=int(added) if added.isdigit() else None,
                lines_removed=int(removed) if removed.isdigit() else None,
            )
            for added, removed, path in counts
        )

    def diff(self) -> str:
        text = self.repo.run(
            "diff", "--no-color", "--no-ext-diff", "--no-textconv", self.base, "HEAD"
        )
        if len(text) > _MAX_DIFF:
            return f"{text[:_MAX_DIFF]}\n… cut here; the whole of it is on {self.branch}"
        return text


def _megabytes(path: Path) -> float:
    return path.lstat().st_size / 2**20 if os.path.lexists(path) else 0
