"""A task's own git worktree, and what really changed in it."""

import os
from pathlib import Path

from oa_tui.core.errors import invalid, over_limit
from oa_tui.core.files.names import file_name
from oa_tui.core.git.repo import WORK, Repo, branch_for
from oa_tui.core.models.manifest import Limits
from oa_tui.core.models.proposal import Artifact
from oa_tui.core.project import Project

_MOST_DIFF = 200_000
# A worker can write hook scripts into the tree, and our git runs outside its sandbox.
_NO_HOOKS = ("core.hooksPath=/dev/null", "core.fsmonitor=false")


class Workspace:
    def __init__(self, project: Project, task_id: str, default_branch: str) -> None:
        self._home = Repo(project.root, _NO_HOOKS).require()
        self._default = f"refs/heads/{default_branch}"
        self.branch = branch_for(task_id)
        self.top = project.local / "worktrees" / file_name(task_id, "")
        self.root = self.top / self._home.run("rev-parse", "--show-prefix")
        """The project's folder within it."""
        self.repo = Repo(self.top, _NO_HOOKS)
        if self._home.tip(default_branch) is None:
            reason = f"There is no branch {default_branch} to start from."
            raise invalid(reason, "Make a first commit, or set defaultBranch in project.json.")

    def open(self) -> "Workspace":
        if not (self.top / ".git").exists():
            known = self._home.tip(self.branch) is not None
            if self._home.worktree_of(self.branch) == self.top:
                self.remove()
            source = [self.branch] if known else ["--no-track", "-b", self.branch, self._default]
            self._home.run("worktree", "add", "--quiet", str(self.top), *source)
        self.root.mkdir(parents=True, exist_ok=True)
        return self

    def remove(self) -> None:
        """The branch stays, so no commit is lost."""
        self._home.attempt("worktree", "remove", "--force", str(self.top))

    def tidy(self) -> None:
        """Drop whatever is not committed, such as what a test run left."""
        self.repo.run("reset", "--quiet", "--hard")
        self.repo.run("clean", "--quiet", "-ffd")

    @property
    def base(self) -> str:
        return self.repo.run("merge-base", self._default, "HEAD")

    def _fields(self, *arguments: str) -> list[str]:
        return self.repo.run(arguments[0], "-z", *arguments[1:], "--", *WORK).split("\0")[:-1]

    def check(self, limits: Limits) -> None:
        """Before anything is committed, so that a huge file never enters the repository."""
        new = self._fields("ls-files", "--others", "--exclude-standard")
        if nested := [name for name in new if name.endswith("/")]:
            raise invalid(
                f"The worker made a git repository of its own in {nested[0]}.", "Remove it."
            )
        paths = {*new, *self._fields("diff", "--name-only", "--no-renames", self.base)}
        if len(paths) > (most := limits.max_files_per_task):
            reason = f"The worker changed {len(paths):,} files, and its limit is {most:,}."
            raise over_limit(
                reason,
                "Split the task, or raise the limit.",
                "max_files_per_task",
                most,
                len(paths),
            )
        for name in sorted(paths):
            if (size := _megabytes(self.top / name)) > limits.max_file_size_mb:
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
                change_type="created"
                if kinds[path] == "A"
                else "deleted"
                if kinds[path] == "D"
                else "modified",
                lines_added=int(added) if added.isdigit() else None,
                lines_removed=int(removed) if removed.isdigit() else None,
            )
            for added, removed, path in counts
        )

    def diff(self) -> str:
        text = self.repo.run(
            "diff", "--no-color", "--no-ext-diff", "--no-textconv", self.base, "HEAD"
        )
        more = (
            f"\n… cut here; the whole of it is on {self.branch}" if len(text) > _MOST_DIFF else ""
        )
        return text[:_MOST_DIFF] + more


def _megabytes(path: Path) -> float:
    return path.lstat().st_size / 2**20 if os.path.lexists(path) else 0
