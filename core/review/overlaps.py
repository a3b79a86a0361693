"""Finds the files that two live worktrees have both changed, and those that would conflict."""

import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.errors import OaError
from oa_tui.core.git import lent, worktreestate
from oa_tui.core.git.repo import STAY_OUT_OF_SUBMODULES, WORK, Repo
from oa_tui.core.models.base import Json
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.work import changes

_UNWATCHED_SECONDS, _QUIET_SECONDS = 10.0, 300.0
"""A worktree is read again this often if no hook tells of it, and this often if one does."""
_THREADS = 4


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
    for key, session in snapshot.sessions.items():
        if (top := session.worktree) is None:
            continue
        heard[top] = max(heard.get(top, 0), session.summary.at)
        held = snapshot.task_of(session)
        if session.state != "ended" and (held or session.summary.place.is_certain):
            title = snapshot.name_of(session) or session.name
            found.setdefault(top, Owner(top, title, held.id if held else None, key))
    return {owner: heard.get(top) for top, owner in found.items()}


class Finder:
    """Keeps what it has read, so that only a worktree in which something happened costs git."""

    def __init__(self) -> None:
        self._reads: dict[str, _Read] = {}
        self._pairs: dict[tuple[_Read, _Read], tuple[tuple[str, ...], tuple[str, ...]]] = {}

    def find(self, snapshot: Snapshot) -> list[Overlap]:
        """Returns each overlap twice, once from either side, with conflicts first."""
        live, branch = owners(snapshot), snapshot.config.default_branch
        if len(live) < 2:
            return []
        root = snapshot.project.root
        self._reads = {o.top: self._read(root, o, heard, branch) for o, heard in live.items()}
        known, self._pairs, found = self._pairs, {}, []
        with _comparing(root) as commits:
            for one, other in combinations(live, 2):
                pair = self._reads[one.top], self._reads[other.top]
                if pair[0].paths & pair[1].paths:
                    with suppress(OaError):  # An agent may be halfway through a git command.
                        shared = known.get(pair) or commits.compare(one.top, other.top, pair)
                        self._pairs[pair] = shared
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

    def compare(other: Owner) -> Overlap:
        with suppress(OaError):  # An agent may be halfway through a git command.
            theirs = ours._replace(base=_base(commits.repo(other.top), other, branch))
            return Overlap(own, other, *commits.compare(own.top, other.top, (ours, theirs)))
        return Overlap(own, other, (), ())

    with suppress(OaError), _comparing(root) as commits, ThreadPoolExecutor(_THREADS) as threads:
        ours = _read_now(root, own, branch)
        commits.of(own.top, ours)
        found = threads.map(compare, [other for other in live if other != own])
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
        self._made: dict[str, tuple[str, frozenset[str]]] = {}
        self._repos: dict[str, Repo] = {}

    def compare(
        self, one: str, other: str, reads: tuple[_Read, _Read]
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Returns the files that both changed, and those among them that conflict."""
        ours, our_paths = self.of(one, reads[0])
        theirs, their_paths = self.of(other, reads[1])
        shared = tuple(sorted(our_paths & their_paths))
        conflicts = changes.conflicts(self.repo(one), ours, theirs) if shared else None
        return shared, tuple(name for name in conflicts or () if name in shared)

    def of(self, top: str, read: _Read) -> tuple[str, frozenset[str]]:
        """Returns a commit with a worktree's version of some files, and which of those differ."""
        if top not in self._made:
            repo = self.repo(top)
            own = repo.checkout.private if repo.checkout else repo.git_folder()
            paths = read.paths.difference(lent.untouched(repo, own))
            tree = worktreestate.capture_only(repo, own, paths)
            changed = paths.intersection(repo.changed_paths(read.base, tree))
            self._made[top] = (
                worktreestate.on_base(repo, read.base, tree) if changed else "",
                changed,
            )
        return self._made[top]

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
