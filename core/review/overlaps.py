"""Finds the files that two live worktrees have both changed, and those that would conflict."""

import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import filenames
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.model import Json
from oa_tui.core.git import setupfiles, worktreestate
from oa_tui.core.git.repo import STAY_OUT_OF_SUBMODULES, WORK, Repo
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import changes

_UNWATCHED_SECONDS, _QUIET_SECONDS = 10.0, 300.0
"""A worktree is read again this often if no hook tells of it, and this often if one does."""
_THREADS = 4
_Shared = tuple[tuple[str, ...], tuple[str, ...]]
"""The files that two worktrees have both changed, and those among them that conflict."""


class Owner(NamedTuple):
    top: str
    title: str
    task: str | None
    session: str | None
    began: str | None = None
    """The commit that its task started from."""

    def to_json(self) -> Json:
        return {"taskId": self.task, "sessionId": self.session, "worktree": self.top}


class Overlap(NamedTuple):
    own: Owner
    other: Owner
    files: tuple[str, ...]
    conflicts: tuple[str, ...]
    """Those of the files that git cannot merge."""

    def to_json(self) -> Json:
        return self.other.to_json() | {"files": list(self.files), "conflicts": list(self.conflicts)}


class _Read(NamedTuple):
    at: float
    base: str
    paths: frozenset[str]


def owners(snapshot: Snapshot) -> dict[Owner, float | None]:
    """Returns each live worktree, and when a hook last told of it. This runs no git."""
    found: dict[str, Owner] = {}
    heard: dict[str, float] = {}
    for task in snapshot.board.held:
        own = snapshot.project.worktree_for(task.id)
        if task.is_dispatched and own.is_dir():
            found[str(own)] = Owner(str(own), task.title, task.id, task.session, task.start_commit)
            if task.is_pushed:  # No one is at work there, so it needs no watching without hooks.
                heard[str(own)] = 0
    for key, session in snapshot.sessions.items():
        if (top := session.worktree) is None:
            continue
        heard[top] = max(heard.get(top, 0), session.summary.at)
        held = snapshot.task_of(session)
        is_live = session.state != "ended" and (held or session.summary.place.is_certain)
        if is_live and not _is_left_over(snapshot, top, held):
            title = snapshot.name_of(session) or session.name
            found.setdefault(top, Owner(top, title, held.id if held else None, key))
    return {owner: heard.get(top) for top, owner in found.items()}


def _is_left_over(snapshot: Snapshot, top: str, held: Task | None) -> bool:
    """Tells whether a worktree is a closed task's, and has not been put to other work since."""
    task = held or snapshot.board.tasks.get(filenames.name_of(Path(top).name))
    return task is not None and task.closed and str(snapshot.project.worktree_for(task.id)) == top


class Finder:
    """Keeps what it has read, so that only a worktree in which something happened costs git."""

    def __init__(self) -> None:
        self._reads: dict[str, _Read] = {}
        self._pairs: dict[tuple[_Read, _Read], _Shared] = {}

    def find(self, snapshot: Snapshot) -> list[Overlap]:
        """Returns each overlap twice, once from either side, with conflicts first."""
        live, branch = owners(snapshot), snapshot.config.default_branch
        if len(live) < 2:
            return []
        root = snapshot.project.root
        self._reads = {o.top: self._read(root, o, heard, branch) for o, heard in live.items()}
        known, self._pairs, found = self._pairs, {}, []
        in_order = list(live)
        with _comparing(root) as commits:
            for place, one in enumerate(in_order):
                ours = self._reads[one.top]
                later = {other: self._reads[other.top] for other in in_order[place + 1 :]}
                near = {other: read for other, read in later.items() if ours.paths & read.paths}
                new = {o.top: read for o, read in near.items() if (ours, read) not in known}
                known |= commits.compare_with_each(one.top, ours, new)
                for other, read in near.items():
                    if shared := known.get((ours, read)):
                        self._pairs[ours, read] = shared
                        if shared[0]:
                            found += [Overlap(one, other, *shared), Overlap(other, one, *shared)]
        return sorted(found, key=lambda overlap: not overlap.conflicts)

    def _read(self, root: Path, owner: Owner, heard: float | None, branch: str) -> _Read:
        last, now = self._reads.get(owner.top), time.time()
        life = _UNWATCHED_SECONDS if heard is None else _QUIET_SECONDS
        if last and now - last.at < life and (heard or 0) < last.at:
            return last
        try:
            return _read_now(root, owner, branch)
        except OaError:
            return _Read(now, "HEAD", frozenset())


def of_task(snapshot: Snapshot, task_id: str) -> list[Overlap]:
    """Returns one task's overlaps. In other worktrees it reads only the files that this changed."""
    live, root, branch = owners(snapshot), snapshot.project.root, snapshot.config.default_branch
    own = next((owner for owner in live if owner.task == task_id), None)
    if own is None or len(live) < 2:
        return []

    def commit_of(other: Owner) -> str | None:
        with suppress(OaError):  # An agent may be halfway through a git command.
            base = heads.get(other.top)
            if base is None or base != other.began:  # It has made commits.
                base = _base(commits.repo(other.top), other, branch)
            return commits.of(other.top, ours._replace(base=base))
        return None

    with suppress(OaError), _comparing(root) as commits, ThreadPoolExecutor(_THREADS) as threads:
        ours, others = _read_now(root, own, branch), [other for other in live if other != own]
        listing = commits.repo(own.top).run("worktree", "list", "--porcelain")
        heads: dict[str, str] = dict(re.findall(r"(?m)^worktree (.*)\nHEAD (\w+)$", listing))
        made = zip(others, threads.map(commit_of, others), strict=True)
        theirs = {other: commit for other, commit in made if commit}
        results = commits.compare(own.top, ours, list(theirs.values()))
        found = (Overlap(own, o, *shared) for o, shared in zip(theirs, results, strict=True))
        return sorted((each for each in found if each.files), key=lambda each: not each.conflicts)
    return []


def _base(repo: Repo, owner: Owner, branch: str) -> str:
    """Returns where the work begins: at its start, or at what it has merged of the branch since."""
    began = [owner.began] if re.fullmatch("[0-9a-f]{40,64}", owner.began or "") else []
    return repo.ask("merge-base", "HEAD", f"refs/heads/{branch}", *filter(None, began)) or "HEAD"


def _read_now(root: Path, owner: Owner, branch: str) -> _Read:
    now, repo = time.time(), worktreestate.repo_at(root, Path(owner.top))
    base = _base(repo, owner, branch)
    paths = repo.names("diff-index", "-z", "--name-only", STAY_OUT_OF_SUBMODULES, base, "--", *WORK)
    paths += repo.names("ls-files", "-z", "--others", "--exclude-standard", "--", *WORK)
    return _Read(now, base, frozenset(paths))


@contextmanager
def _comparing(root: Path) -> Iterator["_Commits"]:
    # What is compared goes in a folder of ours, so that the repository does not fill with it.
    with tempfile.TemporaryDirectory(prefix="oa-objects-") as objects:
        yield _Commits(root, objects)


class _Commits:
    """Makes a commit of each worktree's files, as its HEAD lacks what is uncommitted."""

    def __init__(self, root: Path, objects: str) -> None:
        self._root, self._objects = root, objects
        self._made: dict[str, str] = {}
        self._repos: dict[str, Repo] = {}

    def compare_with_each(
        self, top: str, read: _Read, others: dict[str, _Read]
    ) -> dict[tuple[_Read, _Read], _Shared]:
        """Compares a worktree with others, except those that are midway through a git command."""
        made: dict[_Read, str] = {}
        for other, its_read in others.items():
            with suppress(OaError):
                made[its_read] = self.of(other, its_read)
        if made:
            with suppress(OaError):
                results = zip(made, self.compare(top, read, list(made.values())), strict=True)
                return {(read, its_read): shared for its_read, shared in results}
        return {}

    def compare(self, top: str, read: _Read, others: list[str]) -> list[_Shared]:
        """Compares one worktree with commits of others."""
        repo, ours = self.repo(top), self.of(top, read)
        changed = repo.changed_by_each([ours, *others])
        own = changed[ours] & self._work_in(top, read)
        shared = {other: tuple(sorted(own & changed[other])) for other in others}
        overlapping = [other for other, files in shared.items() if files]
        found = changes.conflicts_with_each(repo, ours, overlapping) if overlapping else []
        conflicts = dict(zip(overlapping, found, strict=True))
        return [
            (shared[other], tuple(n for n in shared[other] if n in conflicts[other]))
            for other in others
        ]

    def of(self, top: str, read: _Read) -> str:
        """Returns a commit that changes the base to a worktree's version of some files."""
        if top not in self._made:
            repo = self.repo(top)
            tree = worktreestate.capture_only(repo, _git_folder(repo), self._work_in(top, read))
            self._made[top] = worktreestate.on_base(repo, read.base, tree)
        return self._made[top]

    def _work_in(self, top: str, read: _Read) -> frozenset[str]:
        repo = self.repo(top)
        return read.paths.difference(setupfiles.not_work(repo, _git_folder(repo)))

    def repo(self, top: str) -> Repo:
        if top not in self._repos:
            repo = worktreestate.repo_at(self._root, Path(top))
            real = str(
                (repo.checkout.common if repo.checkout else repo.common_folder()) / "objects"
            )
            quoted = '"' + real.replace("\\", "\\\\").replace('"', '\\"') + '"'
            self._repos[top] = repo.with_variables(
                {"GIT_OBJECT_DIRECTORY": self._objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted}
            )
        return self._repos[top]


def _git_folder(repo: Repo) -> Path:
    return repo.checkout.private if repo.checkout else repo.git_folder()
