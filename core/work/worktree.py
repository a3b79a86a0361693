"""Makes, finds and removes a dispatched task's worktree. It never removes unmerged work."""

import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oa_tui.core import processes, worktrees
from oa_tui.core.agents import agent as agents
from oa_tui.core.errors import OaError, invalid, io_errors
from oa_tui.core.filenames import file_name
from oa_tui.core.files import atomic, disk, lock
from oa_tui.core.git import lent, submodules, worktreestate
from oa_tui.core.git.repo import NO_HOOKS, STAY_OUT_OF_SUBMODULES, Repo, branch_for
from oa_tui.core.models.config import ProjectConfig
from oa_tui.core.project import Project
from oa_tui.core.text import shorten
from oa_tui.core.work import keeping, scripts, target, worktreesetup

_SET_UP = "oa-set-up"
_TIME_TO_END = 2.0
"""The seconds that the children of an agent get to follow it."""
_CACHE = re.compile(
    r"(^|/)((__pycache__|node_modules|\.(mypy|pytest|ruff)_cache)/"
    r"|\.opencode/(\.gitignore|package(-lock)?\.json|bun\.lock)$)"
)
"""What tools make by themselves, and make again."""
_BOARD = ":(top,glob)**/.openagents/**"


def _ignored_in(repo: Repo) -> list[str]:
    return repo.names(
        "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )


def workers_places(project: Project, task_id: str) -> tuple[Path, Path]:
    """Returns where a worker's checkout is, out of agents' reach, and where format 2 had it."""
    name, folder = file_name(task_id, ""), project.root / worktrees.TASK_WORKTREES
    return folder / ".workers" / name, project.local / "worktrees" / name


def _has_changed_since(path: Path, moment_ns: int) -> bool:
    """Tells whether a file, or any in a folder, was written after a moment."""
    if path.is_symlink() or not path.is_dir():
        return os.path.lexists(path) and path.lstat().st_ctime_ns > moment_ns
    for parent, folders, files in os.walk(path):
        folders[:] = [name for name in folders if not _CACHE.search(f"{name}/")]
        if any(_has_changed_since(Path(parent, name), moment_ns) for name in files):
            return True
    return False


class TaskWorktree:
    def __init__(self, project: Project, task_id: str, default_branch: str) -> None:
        self.home = Repo(project.root, (*NO_HOOKS, "submodule.recurse=false")).require()
        self.branch = branch_for(task_id)
        self.target = target.of_task(project, task_id, default_branch)
        """The branch that the task starts from and lands on."""
        self.own = project.worktree_for(task_id)
        """Where oa makes it. The branch may be checked out somewhere else instead."""
        worktreesetup.require_no_link(project.root, self.own)
        self._project, self.task_id = project, task_id
        self._scrap_prefix = f"oa-scrap-{zlib.crc32(os.fsencode(self.own)):08x}-"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lets one dispatch or accept at a time work on the task."""
        self._project.make_local()
        reason = f"oa is launching or merging {self.task_id} right now."
        busy = OaError("conflict", reason, "Wait for that.", task_id=self.task_id, check="busy")
        path = self._project.local / "locks" / file_name(self.task_id, ".lock")
        with lock.locked(path, min(2.0, lock.default_wait()), busy):
            yield

    def repo_at(self, top: Path) -> Repo:
        return worktreestate.repo_at(self._project.root, top)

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
        """Returns where new work starts: at the upstream, if the target is only behind that."""
        tip, upstream = self.default_tip(), target.upstream_of(self.home, self.target)
        return upstream.tip if upstream and upstream.is_newer else tip

    def find(self) -> Path | None:
        """Returns the top folder of the checkout that has the work, if any does."""
        if (self.own / ".git").is_file():
            # `git clean` takes the file that does this, and leaves the worktrees.
            worktreesetup.keep_out_of_git(self._project.root)
            self._reattach()
            return self.own.resolve()
        found = self.home.worktree_of(self.branch)
        return None if found is None or found.name.startswith(self._scrap_prefix) else found

    def _reattach(self) -> None:
        """Joins our worktree to its record, after a kill in mid-move, or if the clone has moved.

        `git worktree repair` would obey its `.git`, and in a copy would take over the original's.
        """
        checkout = worktrees.checkout_of(self._project.root)
        if checkout is None or worktrees.registered(self._project.root, self.own):
            return
        for name, top in checkout.linked().items():
            is_ours = top.name == self.own.name or top.name.startswith(self._scrap_prefix)
            if is_ours and top.parent.name == worktrees.TASK_WORKTREES:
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

    def open(self) -> Path:
        """Returns the worktree, and makes it if need be."""
        self._clear_scrap()
        found = self.find()
        if found and found in map(Path.resolve, workers_places(self._project, self.task_id)):
            self._take_over(found)
            return self.own.resolve()
        if found:
            return found
        if self.own.exists():
            reason = f"{self.own} is in the way, and is no git worktree."
            raise invalid(reason, "Move it somewhere else, and try again.")
        self._forget(self.own)  # Someone may have deleted the folder.
        self.make_branch()
        worktreesetup.keep_out_of_git(self._project.root)
        # It gets its name only when it is whole, so a half-made one is never taken for work.
        scrap = self._new_scrap()
        worktreesetup.check_out(self.home, str(scrap), self.branch)
        self.home.run("worktree", "move", str(scrap), str(self.own))
        return self.own.resolve()

    def _take_over(self, workspace: Path) -> None:
        """Moves a worker's checkout here, as a worker resets whatever it finds in its own."""
        worktreesetup.keep_out_of_git(self._project.root)
        self.home.run("worktree", "move", str(workspace), str(self.own))
        with io_errors("remove", record := self.repo_at(self.own).git_folder() / _SET_UP):
            record.unlink(missing_ok=True)

    def needs_set_up(self) -> bool:
        """Whether the worktree is yet to be made, or is ours and its set-up never finished."""
        if (top := self.find()) is None:
            return True
        if top != self.own.resolve():
            return top in map(Path.resolve, workers_places(self._project, self.task_id))
        checkout = worktrees.registered(self._project.root, top)
        return checkout is None or not (checkout.private / _SET_UP).exists()

    def set_up(self, config: ProjectConfig) -> None:
        """Sets our worktree up, and notes what that made, which is no part of the work."""
        repo = self.repo_at(self.own)
        before = self.state(self.own)
        base = target.fork_point(repo, self.target, before.head)
        try:
            scripts.set_up(self._project, config, repo)
        finally:
            made = set(repo.changed_paths(before.tree, self.state(self.own).tree))
            # A file that the branch has work in stays work, whatever set-up adds to it.
            lent.note_made(repo, made - set(repo.changed_paths(base, before.tree)))
        atomic.replace(repo.git_folder() / _SET_UP, b"")

    def new_ignored_files(self) -> list[str]:
        """Lists what git ignores, and someone has made or changed since set-up."""
        repo = self.repo_at(self.own)
        set_up = disk.modified_ns(repo.git_folder() / _SET_UP)
        found = [name for name in _ignored_in(repo) if not _CACHE.search(name)]
        # Git names a folder that holds only ignored files, and those files too.
        outermost = (n for n in found if not any(f"{up}/" in found for up in Path(n).parents))
        lent_names = lent.untouched(repo, repo.git_folder())
        made = (name for name in outermost if name not in lent_names)
        return [name for name in made if _has_changed_since(self.own / name, set_up)]

    def lend_hooks(self, names: Iterable[str]) -> None:
        """Copies in the agents' set-up files, committed or not, unless the work edits them."""
        root, repo = self._project.root, self.repo_at(self.own)
        prefix = root.relative_to(self.home.top())
        files = set()
        for agent in map(agents.load, names):
            parts = [*agent.wiring(root, ["oa"]), *agent.extra_instructions(root, "")]
            files |= {part.file for part in parts}
        if not (present := sorted(file for file in files if (root / file).is_file())):
            return
        state = self.state(self.own)
        base = target.fork_point(repo, self.target, state.head)
        edited = repo.changed_paths(base, state.tree)
        for file in present:
            inside = str(prefix / file)
            if inside not in edited and not (self.own / inside).is_symlink():
                if worktreesetup.copy_into(self.own, inside, (root / file).resolve()):
                    lent.note(repo, inside)

    def lend_untracked(self, settings: Iterable[str], plan: str | None) -> None:
        """Copies in an agent's local settings and the task's plan, where a commit lacks them."""
        listing, home = ("ls-files", "-z", "--others", "--full-name"), self.home.top()
        wanted = [f":(literal){name}" for name in settings]
        names = self.home.names(*listing, "--", *wanted) if wanted else []
        if plan:  # A task can name any file, so one that git ignores stays behind.
            with suppress(OaError):
                found = self.home.names(*listing, "--exclude-standard", "--", f":(literal){plan}")
                names += found if (self._project.root / plan).is_file() else []
        files = (n for n in names if (home / n).is_file() and not (home / n).is_symlink())
        new = [name for name in files if not os.path.lexists(self.own / name)]
        copied = [name for name in new if worktreesetup.copy_into(self.own, name, home / name)]
        lent.note(self.repo_at(self.own), *copied)

    def state(self, top: Path, base: str | None = None) -> worktreestate.State:
        """Returns the work in a checkout. Once that is merged, give the commit where it began."""
        trunk = base or f"refs/heads/{self.target}"
        return worktreestate.capture(self.repo_at(top), trunk)

    def remove(
        self, settled_tree: str, base: str | None = None, copied_head: str | None = None
    ) -> str | None:
        """Removes our worktree and the branch, if they hold nothing but what is settled.

        `settled_tree` is work that was merged, or a new worktree's files before any agent ran.
        `copied_head` is a commit whose work landed as a copy. Returns why something was kept.
        """
        self._clear_scrap()
        if (self.own / ".git").is_file():
            if reason := self._reason_to_keep(settled_tree, base, copied_head):
                return f"{self.own} is kept: {reason}."
            self._keep_what_is_only_staged(settled_tree)
            if not self.needs_set_up():  # Until then, nothing but set-up has run there.
                keeping.keep_files(self.home, self.task_id, self.own, self.new_ignored_files())
            with io_errors("remove", self.own):
                self.own.rename(self._new_scrap())  # A kill then leaves all of it, or scrap.
            self._clear_scrap()
        self._forget(self.own)
        return self.remove_branch(copied_head)

    def _keep_what_is_only_staged(self, settled_tree: str) -> None:
        repo = self.repo_at(self.own)
        staged = repo.ask("write-tree")
        if staged and staged not in (settled_tree, repo.run("rev-parse", "HEAD^{tree}")):
            commit = worktreestate.on_base(repo, "HEAD", staged)
            keeping.keep_commits(self.home, self.task_id, commit)

    def remove_branch(self, copied_head: str | None = None) -> str | None:
        """Deletes the branch if it is merged and no checkout has it. Returns why not, or None."""
        if (tip := self.home.tip(self.branch)) is None:
            return None
        if folder := self.home.worktree_of(self.branch):
            return f"{folder} is still on {self.branch}."
        if not self._has_landed(tip):
            if tip != copied_head:
                return f"{self.branch} is kept: it has commits that are not merged."
            keeping.keep_commits(self.home, self.task_id, tip)
        self.home.run("update-ref", "-d", f"refs/heads/{self.branch}", tip)
        return None

    def _has_landed(self, commit: str) -> bool:
        return self.home.is_ancestor(commit, self.newest_tip())

    def _reason_to_keep(
        self, settled_tree: str, base: str | None, copied_head: str | None
    ) -> str | None:
        repo, state = self.repo_at(self.own), self.state(self.own, base)
        is_merged = state.head == copied_head or self._has_landed(state.head)
        if state.tree != settled_tree or not is_merged:
            return "it has changes that are not merged"
        if reason := self._reason_it_is_in_use(repo):
            return reason
        if repo.run("status", "--porcelain", STAY_OUT_OF_SUBMODULES, "--", _BOARD):
            return "its own copy of .openagents/ was edited"
        for entry in repo.names("ls-files", "-z", "-v"):
            if entry[0] != "H" and os.path.lexists(self.own / entry[2:]):
                return f"git was told to overlook changes to {entry[2:]}"
        try:
            submodules.require_committed(repo)
        except OaError as error:
            return error.reason.rstrip(".")
        if name := self._submodule_with_own_commits(repo, self.home.at(self.home.top())):
            return f"only its copy of the submodule {name} has some commits"
        return None

    def _reason_it_is_in_use(self, repo: Repo) -> str | None:
        top, checkout = self.own.resolve(), worktrees.checkout_of(self._project.root)
        if (repo.git_folder() / "locked").exists():
            return "it is locked"
        for other in checkout.linked().values() if checkout else ():
            if other != top and other.is_relative_to(top) and other.is_dir():
                return f"it holds another worktree, {other}"
        ours = {os.getpid(), *(process.pid for process in processes.ancestors())}

        def others() -> list[processes.Process]:
            found = processes.working_in(str(top), or_below=True)
            return [process for process in found if process.pid not in ours]

        processes.wait_until(lambda: not others(), _TIME_TO_END)
        for process in others():
            return f"process {process.pid} still runs there ({shorten(' '.join(process.words))})"
        return None

    def _submodule_with_own_commits(self, repo: Repo, home: Repo) -> str | None:
        for name, folder in submodules.folders(repo).items():
            if submodules.is_checked_out(folder):
                ours, theirs = submodules.enter(repo, folder), home.at(home.folder / name)
                tips = ours.run("rev-list", "--no-walk", "--branches", "HEAD").split()
                if any(theirs.ask("cat-file", "-e", tip) is None for tip in tips):
                    return name
                if inner := self._submodule_with_own_commits(ours, theirs):
                    return f"{name}/{inner}"
        return None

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
        checkout = worktrees.checkout_of(self._project.root)
        if checkout is None or (folder.exists() and not even_if_there):
            return
        for name, top in checkout.linked().items():
            if top == folder.resolve():
                shutil.rmtree(checkout.common / "worktrees" / name, ignore_errors=True)
        with suppress(OSError):
            (checkout.common / "worktrees").rmdir()
