"""Makes, finds and sets up a task's one worktree, for an agent or for a worker."""

import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path

from oa_tui.core.agents import catalog
from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import OaError, conflict, invalid, io_errors
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk, lock
from oa_tui.core.base.text import shell_word
from oa_tui.core.git import head, setupfiles, worktreestate
from oa_tui.core.git.repo import NO_HOOKS, Repo, branch_for
from oa_tui.core.project.paths import Project
from oa_tui.core.tasks.board import Board
from oa_tui.core.work import keeping, leftovers, target, worktreesetup
from oa_tui.core.work.running import CommandRunner

SET_UP = "oa-set-up"
"""Written when set-up has finished."""
WORKERS = "oa-worker"
"""There for as long as a worker has the worktree."""


def place_in_format_2(project: Project, task_id: str) -> Path:
    return project.local / "worktrees" / file_name(task_id, "")


class TaskWorktree:
    def __init__(self, project: Project, task_id: str, default_branch: str) -> None:
        self.home = Repo(project.root, (*NO_HOOKS, "submodule.recurse=false")).require()
        self.branch = branch_for(task_id)
        self.target = target.of_task(project, task_id, default_branch)
        """The branch that the task starts from and lands on."""
        self.own = project.worktree_for(task_id)
        """Where oa makes it. The branch may be checked out somewhere else instead."""
        worktreesetup.require_no_link(self.own)
        self.project, self.task_id = project, task_id
        self._scrap_prefix = f"oa-scrap-{zlib.crc32(os.fsencode(self.own)):08x}-"

    @cached_property
    def _home_checkout(self) -> checkouts.Checkout:
        """The project's own checkout, read from git's files where that can be done."""
        home = self.home
        found = checkouts.checkout_of(self.project.root)
        return found or checkouts.Checkout(home.top(), home.common_folder(), home.git_folder())

    def locked(self) -> AbstractContextManager[None]:
        """Holds the task's lock, or soon refuses."""
        return task_lock(self.project, self.task_id, min(2.0, lock.default_wait()))

    def record(self, name: str) -> Path | None:
        """Returns the path of a file of ours in git's folder for the worktree, if it has one."""
        if checkout := checkouts.checkout_of(self.project.root):
            own = self.own.resolve()
            for own_name, top in checkout.linked().items():
                if top == own:
                    return checkout.common / "worktrees" / own_name / name
        return None

    def _has_record(self, name: str) -> bool:
        return (path := self.record(name)) is not None and path.exists()

    @property
    def is_a_workers(self) -> bool:
        """Whether a worker has the worktree. Only then may anything in it be reset."""
        return self._has_record(WORKERS)

    def repo_at(self, top: Path) -> Repo:
        return worktreestate.repo_at(self.project.root, top)

    def default_tip(self) -> str:
        if tip := self.home.tip(self.target):
            return tip
        if self.home.head() is None:
            reason = "The repository has no commit yet, so there is nothing to branch from."
            raise invalid(reason, "Make a first commit.", check="no_commit")
        reason = f"There is no branch {self.target} to start from."
        raise invalid(
            reason, "Set defaultBranch in project.json, or give --base.", check="no_branch"
        )

    def newest_tip(self) -> str:
        """Returns where new work starts."""
        return target.newest(self.project, self.home, self.target).tip or self.default_tip()

    def find(self) -> Path | None:
        """Returns the top folder of the checkout that has the work, if any does."""
        if (self.own / ".git").is_file():
            # `git clean` takes the file that does this, and leaves the worktrees.
            worktreesetup.make_folder(self.project.root, self.own.parent)
            self._reattach()
            return self.own.resolve()
        checkout = checkouts.checkout_of(self.project.root)
        if checkout and head.is_surely_not_out(checkout, self.branch):
            return None
        found = self.home.worktree_of(self.branch)
        return None if found is None or found.name.startswith(self._scrap_prefix) else found

    def _reattach(self) -> None:
        """Joins our worktree to its record, after a kill in mid-move, or if the clone has moved.

        `git worktree repair` would obey its `.git`, and in a copy would take over the original's.
        """
        checkout = checkouts.checkout_of(self.project.root)
        if checkout is None or checkouts.registered(self.project.root, self.own):
            return
        for name, top in checkout.linked().items():
            is_ours = top.name == self.own.name or top.name.startswith(self._scrap_prefix)
            if is_ours and top.parent.name == checkouts.TASK_WORKTREES:
                record, marker = checkout.common / "worktrees" / name, self.own / ".git"
                with io_errors("write", record):
                    atomic.write_synced(marker, b"gitdir: " + bytes(record) + b"\n")
                    atomic.replace(record / "gitdir", bytes(marker) + b"\n")
                return

    def is_behind(self) -> bool:
        return not self.home.is_ancestor(self.default_tip(), f"refs/heads/{self.branch}")

    def make_branch(self) -> None:
        """Starts the branch at the default one. An old one moves there if it holds nothing more."""
        old, new = self.home.tip(self.branch), self.newest_tip()
        if old is None or (self.home.is_ancestor(old, new) and self.find() is None):
            self.home.run("update-ref", f"refs/heads/{self.branch}", new, old or "")

    def open(self, new_branch_at: str | None = None) -> Path:
        """Returns the worktree, and makes it if need be.

        A caller that has just seen that there is no branch gives the commit to start it at.
        """
        self._clear_scrap()
        self.put_format_2s_aside()
        if found := self.find():
            return found
        if self.own.exists():
            reason = f"{self.own} is in the way, and is no git worktree."
            raise invalid(reason, "Move it somewhere else, and try again.")
        self._forget(self.own)  # Someone may have deleted the folder.
        if new_branch_at:
            self.home.run("update-ref", f"refs/heads/{self.branch}", new_branch_at, "")
        else:
            self.make_branch()
        worktreesetup.make_folder(self.project.root, self.own.parent)
        worktreesetup.keep_out_of_git(self._home_checkout.common)
        # It gets its name only when it is whole, so a half-made one is never taken for work.
        scrap = self._new_scrap()
        worktreesetup.check_out(self.home, str(scrap), self.branch)
        self.home.run("worktree", "move", str(scrap), str(self.own))
        return self.own.resolve()

    def needs_set_up(self) -> bool:
        """Whether the worktree is yet to be made, or is ours and was never set up for an agent."""
        top = self.find()
        if top is None or top == place_in_format_2(self.project, self.task_id):
            return True
        return top == self.own.resolve() and (self.is_a_workers or not self._has_record(SET_UP))

    def set_up(self, commands: CommandRunner) -> None:
        """Sets our worktree up, and notes what that made, which is no part of the work."""
        repo = self.repo_at(self.own)
        with self._noting_what_is_made(repo) if commands.config.setup_commands else nullcontext():
            commands.set_up()
        if not self._has_record(SET_UP):  # Whatever is written from now on is someone's.
            atomic.replace(repo.git_folder() / SET_UP, b"")

    @contextmanager
    def _noting_what_is_made(self, repo: Repo) -> Iterator[None]:
        before = self.state(self.own)
        base = target.fork_point(repo, self.target, before.head)
        try:
            yield
        finally:
            made = set(repo.changed_paths(before.tree, self.state(self.own).tree))
            # A file that the branch has work in stays work, whatever set-up adds to it.
            setupfiles.note_made(repo, made - set(repo.changed_paths(base, before.tree)))

    def new_ignored_files(self) -> list[str]:
        """Lists what would not land, though someone has made or changed it since set-up."""
        record = self.record(SET_UP)
        if record is None or not record.exists():  # Nothing but set-up has run there.
            return []
        return leftovers.outside_git(self.repo_at(self.own), disk.modified_ns(record))

    def require_blockers_code(self, board: Board) -> None:
        """Refuses to begin without a finished blocker's work, as can happen after a sync."""
        blockers = board.blockers(board.task(self.task_id))
        if not blockers or self.home.tip(self.branch):  # With a branch, it has begun already.
            return
        start = target.newest(self.project, self.home, self.target)
        tip = start.tip or self.default_tip()
        for blocker in filter(None, map(board.tasks.get, blockers)):
            if blocker.bookmark and not target.has_work_of(self.home, tip, blocker):
                advice = "Pull or merge that first."
                if target.has_work_of(self.home, self.default_tip(), blocker):
                    advice = f"Push {self.target} first."
                raise OaError(
                    "dependency_unmet",
                    f"{start.name} lacks the commit that finished {blocker.label}.",
                    f"{advice} To start without it, dispatch with --base {shell_word(self.target)}",
                    task_id=self.task_id,
                    check="blocker_code",
                    target=self.target,
                    advice=advice,
                )

    def lend_hooks(self, names: Iterable[str], *, has_work: bool = True) -> None:
        """Copies in the agents' set-up files, committed or not, unless the work edits them."""
        root, repo = self.project.root, self.repo_at(self.own)
        prefix = root.relative_to(self._home_checkout.top)
        files = set()
        for agent in map(catalog.load, names):
            parts = [*agent.wiring(root, ["oa"]), *agent.extra_instructions(root, "")]
            files |= {part.file for part in parts}
        if not (present := sorted(file for file in files if (root / file).is_file())):
            return
        edited: list[str] = []
        if has_work:
            state = self.state(self.own)
            edited = repo.changed_paths(
                target.fork_point(repo, self.target, state.head), state.tree
            )
        for file in present:
            inside = str(prefix / file)
            if inside not in edited and not (self.own / inside).is_symlink():
                if worktreesetup.copy_into(self.own, inside, (root / file).resolve()):
                    setupfiles.note(repo, inside)

    def lend_untracked(self, settings: Iterable[str], plan: str | None) -> None:
        """Copies in an agent's local settings and the task's plan, where a commit lacks them."""
        listing, home = ("ls-files", "-z", "--others", "--full-name"), self._home_checkout.top
        wanted = [f":(literal){name}" for name in settings]
        private = self.home.names(*listing, "--", *wanted) if wanted else []
        plans: list[str] = []
        if plan and os.path.isfile(self.project.root / plan):
            with suppress(OaError):  # A task can name any file, so an ignored one stays behind.
                plans = self.home.names(*listing, "--exclude-standard", "--", f":(literal){plan}")

        def copy(names: list[str]) -> list[str]:
            files = (n for n in names if (home / n).is_file() and not (home / n).is_symlink())
            new = [name for name in files if not os.path.lexists(self.own / name)]
            return [name for name in new if worktreesetup.copy_into(self.own, name, home / name)]

        setupfiles.note_private(self.repo_at(self.own), copy(private))
        setupfiles.note(self.repo_at(self.own), *copy(plans))

    def state(self, top: Path, base: str | None = None) -> worktreestate.WorktreeState:
        """Returns the work in a checkout. Once that is merged, give the commit where it began."""
        trunk = base or f"refs/heads/{self.target}"
        return worktreestate.capture(self.repo_at(top), trunk)

    def discard(self) -> None:
        """Deletes our worktree, whatever it holds. `removing` decides whether it may go."""
        self._clear_scrap()
        if self.own.exists():
            with io_errors("remove", self.own):
                self.own.rename(self._new_scrap())  # A kill then leaves all of it, or scrap.
            self._clear_scrap()
        self._forget(self.own)

    def put_aside(self, top: Path) -> None:
        """Keeps the whole of a worktree that cannot be worked in, and frees the branch of it."""
        keeping.keep_files(self.home, self.task_id, top.parent, [top.name])
        self._forget(top)

    def put_format_2s_aside(self) -> None:
        """Clears the place in `local/` where format 2 had a worker's worktree."""
        old = place_in_format_2(self.project, self.task_id)
        checkout = checkouts.checkout_of(self.project.root)
        # Git's records hold real paths, so no link that an agent made leads here.
        if checkout and old.is_dir() and old in checkout.linked().values():
            self.put_aside(old)

    def _new_scrap(self) -> Path:
        # The name is new each time, as the git of a killed run may still be writing in the last.
        return self.own.with_name(self._scrap_prefix + os.urandom(3).hex())

    def _clear_scrap(self) -> None:
        """Removes what a killed run left half made or half deleted. No agent ever works there."""
        for folder in self.own.parent.glob(f"{self._scrap_prefix}*"):
            if not folder.is_symlink():
                self._forget(folder, even_if_there=True)
                keeping.remove_tree(folder)

    def _forget(self, folder: Path, *, even_if_there: bool = False) -> None:
        """Deletes git's record of one worktree. `git worktree prune` would take the user's too."""
        checkout = checkouts.checkout_of(self.project.root)
        if checkout is None or (folder.exists() and not even_if_there):
            return
        for name, top in checkout.linked().items():
            if top == folder.resolve():
                shutil.rmtree(checkout.common / "worktrees" / name, ignore_errors=True)
        with suppress(OSError):
            (checkout.common / "worktrees").rmdir()


def task_lock(
    project: Project, task_id: str, seconds: float | None = None
) -> AbstractContextManager[None]:
    """Lets one thing at a time happen to a task's work: a launch, a decision, a landing or a reset.

    It waits for `seconds`, or as long as for the board's lock.
    """
    project.make_local()
    reason = f"oa is launching, deciding or merging {task_id} right now."
    busy = conflict(reason, "Wait for that.", task_id=task_id, check="busy")
    path = project.local / "locks" / file_name(task_id, ".lock")
    return lock.passing(path, lock.default_wait() if seconds is None else seconds, busy)
