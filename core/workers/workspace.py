"""Uses a task's worktree for a worker: keeps it to what is committed, and measures the work."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal

from oa_tui.core.base.errors import conflict, invalid, over_limit
from oa_tui.core.base.files import atomic, disk
from oa_tui.core.base.text import some
from oa_tui.core.git import setupfiles, submodules
from oa_tui.core.git.repo import NO_HOOKS, WORK, Repo
from oa_tui.core.project.paths import Project
from oa_tui.core.tasks.board import Board
from oa_tui.core.work import keeping, leftovers, notes, removing, target, worktreesetup
from oa_tui.core.work.manifests.model import Limits
from oa_tui.core.work.pulls import record as pulls
from oa_tui.core.work.running import CommandRunner
from oa_tui.core.work.worktree import WORKERS, TaskWorktree, task_lock
from oa_tui.core.workers import workspacemodules
from oa_tui.core.workers.proposals.model import Artifact

_MAX_DIFF = 200_000
_PATIENCE = 4 * 3600
_CHANGES: dict[str, Literal["created", "deleted"]] = {"A": "created", "D": "deleted"}
# A worker can write hook scripts into the tree, and our git runs outside its sandbox.
# `reset` fails if it is told to enter a submodule that is not checked out.
_SETTINGS = (*NO_HOOKS, "submodule.recurse=false")


class WorkerWorkspace:
    """A task's worktree, while a worker has it."""

    def __init__(self, project: Project, task_id: str, default_branch: str) -> None:
        self._worktree = TaskWorktree(project, task_id, default_branch)
        self._worktree.default_tip()
        self._home, self.branch = self._worktree.home, self._worktree.branch
        self.top = self._worktree.own

    @property
    def repo(self) -> Repo:
        """Returns the repository. Refuses if the worktree is no longer the worker's to change."""
        if not self._worktree.is_a_workers:
            reason = f"{self.top} was removed or given to an agent while the worker ran."
            raise conflict(reason, "Leave the task to them.", check="checkout_in_use")
        if not (self.top / ".git").is_file():
            reason = "The worker removed or replaced its workspace's .git."
            raise invalid(reason, "Run `oa work` to try again in a new workspace.")
        return Repo(self.top, _SETTINGS)

    def _locked(self) -> AbstractContextManager[None]:
        """Holds the task's lock. A landing may have it for as long as its tests take."""
        return task_lock(self._worktree.project, self._worktree.task_id, _PATIENCE)

    def open(self, board: Board) -> "WorkerWorkspace":
        """Makes the worktree if need be."""
        with self._locked():
            if not (self._worktree.is_a_workers and self._is_sound()):
                self._worktree.require_blockers_code(board)
                self._make_room()
                self._worktree.open()
                atomic.replace(self._worktree.repo_at(self.top).git_folder() / WORKERS, b"")
        return self

    def _make_room(self) -> None:
        """Frees the task's branch, unless an agent or a person may have work where it is."""
        worktree = self._worktree
        worktree.put_format_2s_aside()
        if worktree.is_a_workers and self.top.exists():
            worktree.put_aside(self.top)
        self._home.require_no_absent_worktree(self.branch)
        for deleted in self._home.absent_worktrees(self.branch):
            self._home.attempt("worktree", "remove", str(deleted))
        if (folder := worktree.find()) is None:
            return
        reason: str | None = "it may hold someone else's work"
        if folder == self.top.resolve() and worktree.repo_at(folder).branch() == self.branch:
            state = worktree.state(folder)
            if names := self._home.changed_paths(state.head, state.tree):
                reason = f"someone else's work there is not committed: {some(names)}"
            else:  # It is made anew, as what was lent to the agent may hold the person's keys.
                reason = removing.remove_folder(worktree, state.tree)
        if reason:
            raise conflict(
                f"A worker cannot have {folder}, as {reason}.",
                "Commit that, or dispatch the task to an agent, which carries on there.",
                check="checkout_in_use",
            )

    def _is_sound(self) -> bool:
        """Tells whether the worktree is usable. A worker or a kill can leave it otherwise."""
        if not (self.top / ".git").is_file() or self.repo.branch() != self.branch:
            return False
        return not (self.repo.git_folder() / "index.lock").exists()

    def remove(self) -> None:
        """Removes the worktree if it is the worker's. The branch stays, so no commit is lost."""
        with self._locked():
            self._worktree.put_format_2s_aside()
            removing.remove_a_workers(self._worktree)

    def drop_foreign_submodules(self) -> None:
        workspacemodules.drop_foreign(self.repo)

    def set_up(self, commands: CommandRunner) -> None:
        """Sets the worktree up, unless these commands have done so since new commits came in."""
        record = self.repo.git_folder() / WORKERS
        home = self._home.at(self._home.top())
        included = disk.read(home.folder / worktreesetup.INCLUDE_FILE)
        wanted = ascii((self.base, tuple(commands.config.setup_commands), included)).encode()
        if disk.read(record) == wanted:
            worktreesetup.add_submodules(home, self.repo)
        else:
            self._worktree.set_up(commands)
            atomic.replace(record, wanted)

    def _not_work(self) -> list[str]:
        return setupfiles.not_work(self.repo, self.repo.git_folder())

    def commit(self, message: str) -> str | None:
        """Commits the work, and returns HEAD."""
        workspacemodules.keep_commits(self._home, self.repo, self.branch)
        return self.repo.commit_work(message, *self._not_work())

    def fetch(self) -> str | None:
        """Fetches the target's upstream. Returns what a person should be told."""
        return target.fetch(self._worktree.project, self._home, self._worktree.target)

    def catch_up(self) -> list[str]:
        """Merges the target in. Conflicts are committed as they are, and returned."""
        branch = self._worktree.target
        newest = target.newest(self._worktree.project, self._home, branch).name
        refs = [f"refs/heads/{branch}" if newest == branch else f"refs/remotes/{newest}"]
        return [name for ref in (*refs, *self._others_work()) for name in self._merge(ref)]

    def _others_work(self) -> list[str]:
        """Names the pull request's branch, if others' commits on it conflict with the work.

        Their code is about to run, so the person must have been told of each.
        """
        project, task_id = self._worktree.project, self._worktree.task_id
        kept, pull = notes.load(project, task_id), pulls.load(project).get(task_id)
        if pull is None or kept.trial is None or kept.trial.against != pull.route.branch_name:
            return []
        ref = f"refs/remotes/{pull.route.branch_name}"
        tip = self._home.ask("rev-parse", "--verify", "--quiet", ref)
        return [ref] if tip and tip == kept.others_head else []

    def _merge(self, ref: str) -> list[str]:
        if self.repo.is_ancestor(ref, "HEAD"):
            return []
        self.repo.run("reset", "--quiet", "--hard")  # Set-up's edits would be in the way.
        merge = self.repo.attempt("merge", "--quiet", "--no-edit", "--ff", ref)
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
        marked = self.repo.ask("grep", "-lzE", "-e", "^>{7} refs/(heads|remotes)/", "--", *WORK)
        if not marked:
            return []
        changed = self._fields("diff", "--name-only", self.base)
        return [name for name in marked.split("\0") if name in changed]

    def tidy(self) -> None:
        """Goes back to what is committed and set up. Anything else is kept aside."""
        with self._locked():
            if not self._worktree.is_a_workers:  # It may have landed, or gone to an agent.
                return
            repo = self.repo
            made = [*leftovers.uncommitted(repo), *workspacemodules.uncommitted(repo)]
            keeping.keep_files(self._home, self._worktree.task_id, self.top, made)
            repo.run("reset", "--quiet")
            missing = set(repo.names("ls-files", "-z", "--deleted")) - set(self._not_work())
            repo.run("checkout-index", "--force", "-u", "-z", "--stdin", stdin="\0".join(missing))
            workspacemodules.put_back(self._home, repo)

    @property
    def base(self) -> str:
        worktree, head = self._worktree, self.repo.run("rev-parse", "HEAD")
        return target.fork_point_from_newest(worktree.project, self.repo, worktree.target, head)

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
        paths -= set(self._not_work())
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
