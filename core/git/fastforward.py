"""Moves a branch forward, with the checkout that has it: all of the way, or not at all.

`git merge --ff-only` obeys settings that stash, overwrites ignored files, and leaves the checkout
half written if it is killed. So the steps are taken here:

1. Lock the index, check that no edit is in the way, and write a journal.
2. Write the files, on a copy of the index.
3. Move the branch, unless someone else has. This is the moment at which it has happened.
4. Install the copy of the index, and remove the journal.

They run in a process of their own, which Ctrl+C or a kill of oa does not reach. If that process
dies too, `recover` finishes or undoes its work from the journal.
"""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base.errors import OaError, conflict, io_errors
from oa_tui.core.base.files import atomic, lock
from oa_tui.core.base.text import shorten
from oa_tui.core.git import checkoutfiles, checkoutlock, environment
from oa_tui.core.git.checkoutlock import LockedIndex
from oa_tui.core.git.repo import NO_HOOKS, Repo

_JOURNAL = "oa-fast-forward.json"


class BranchMove(NamedTuple):
    """A fast-forward to make: a branch, and the commits that it moves from and to."""

    branch: str
    old: str
    new: str
    checkout: str | None
    """The top folder of the checkout that has the branch, if one has."""
    joined: Sequence[str] = ()
    """Files that hold the new commit's changes already, among others. They are left as they are."""


def run(repo: Repo, move: BranchMove) -> bool:
    """Makes a move. Returns False, with nothing changed, if the branch is no longer as it says."""
    with io_errors("run", Path(sys.executable)):
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(repo.folder), json.dumps(move)],
            env=environment.for_children(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    try:
        answer, errors = child.communicate()
    except KeyboardInterrupt:
        child.communicate()
        raise
    if child.returncode:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        recover(repo)
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2] or "it was killed"
        reason = f"The fast-forward of {move.branch} was cut short: {shorten(cause, 600)}."
        raise OaError("io_error", reason, "Try again.", check="git")
    outcome = json.loads(answer)
    if isinstance(outcome, dict):
        raise OaError(**outcome)
    return bool(outcome)


def recover(repo: Repo) -> None:
    """Waits for a move that is under way, and finishes or undoes one that was killed."""
    with _turn(repo):
        pass


@contextmanager
def _turn(repo: Repo) -> Iterator[Path]:
    """Holds the repository's lock on moves, with no earlier move left over. Yields the journal."""
    journal = repo.common_folder() / _JOURNAL
    turn = lock.locked(journal.with_suffix(".lock"), lock.default_wait())
    with turn, io_errors("write", journal):
        if killed := _read(journal):
            _clean_up_after(repo, killed)
        checkoutlock.remove_stale_index_locks(journal.parent)
        journal.unlink(missing_ok=True)
        yield journal


def _read(journal: Path) -> BranchMove | None:
    """Reads the journal. One that is cut short was being written, so nothing else was yet."""
    try:
        return BranchMove(*json.loads(journal.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _clean_up_after(repo: Repo, move: BranchMove) -> None:
    checkout = None
    if move.checkout and Path(move.checkout, ".git").exists():
        checkout = Repo(Path(move.checkout))
    # Git's lock on a branch holds the commit that it is moving to, which tells that it is ours.
    branch_lock = repo.common_folder() / "refs" / "heads" / f"{move.branch}.lock"
    if branch_lock.is_file() and branch_lock.read_bytes().strip() == move.new.encode():
        if checkout:
            (checkout.git_folder() / "HEAD.lock").unlink(missing_ok=True)
        branch_lock.unlink()
    if checkout:
        with _locked(checkout) as index:
            _follow_head(index, move)


@contextmanager
def _locked(checkout: Repo) -> Iterator[LockedIndex]:
    plain = Repo(checkout.folder, (*NO_HOOKS, "submodule.recurse=false"))
    with checkoutlock.held(plain), checkoutlock.index_held(plain) as index:
        yield index


def _follow_head(index: LockedIndex, move: BranchMove) -> None:
    """Makes the index and the files agree with HEAD, whether or not the branch has moved."""
    index.copy_afresh()
    head = index.repo.head()
    if head == move.old:
        checkoutfiles.take_back(index.repo, move.old, move.new, move.joined)
    elif head == move.new:
        # This fails if the user has staged those files anew, and then their index stands.
        if index.repo.ask("read-tree", "-m", "-i", move.old, move.new) is not None:
            index.install_copy()


def _make(repo: Repo, move: BranchMove) -> bool:
    with _turn(repo) as journal:
        if move.checkout:
            return _make_in_checkout(Repo(Path(move.checkout)), move, journal)
        _require_no_rebase(repo, move.branch)
        if repo.worktree_of(move.branch):
            return False
        atomic.write_synced(journal, json.dumps(move).encode())
        moved = _move_branch(repo, move)
        journal.unlink()
        return moved


def _make_in_checkout(checkout: Repo, move: BranchMove, journal: Path) -> bool:
    with _locked(checkout) as index:
        if (checkout.branch(), checkout.head()) != (move.branch, move.old):
            return False
        checkout.require_nothing_under_way()
        checkoutfiles.require_no_edit_in_the_way(index.repo, move.old, move.new, move.joined)
        atomic.write_synced(journal, json.dumps(move).encode())
        try:
            checkoutfiles.write(index.repo, move.old, move.new)
            moved = _move_branch(checkout, move)
        finally:
            # `git switch -c` needs no index, so HEAD may have left the branch after all.
            if checkout.head() == move.new:
                index.install_copy()
            else:
                _follow_head(index, move)
            journal.unlink()
    if moved:
        # post-merge hooks compare with it to see what came in.
        Repo(checkout.folder, NO_HOOKS).attempt("update-ref", "ORIG_HEAD", move.old)
    return moved


def _move_branch(repo: Repo, move: BranchMove) -> bool:
    ref = f"refs/heads/{move.branch}"
    try:
        repo.run("update-ref", "-m", "oa: merge", ref, move.new, move.old)
    except OaError:
        if repo.tip(move.branch) == move.old:
            raise
        return False
    return True


def _require_no_rebase(repo: Repo, branch: str) -> None:
    """Refuses a branch that is being rebased, as `rebase --abort` would drop our merge."""
    common = repo.common_folder()
    for pattern in ("rebase-*/head-name", "worktrees/*/rebase-*/head-name"):
        for record in common.glob(pattern):
            if record.read_bytes().strip() == os.fsencode(f"refs/heads/{branch}"):
                reason = f"A rebase of {branch} is under way."
                raise conflict(reason, "Finish it first.", check="git")


def _main(folder: str, move: str) -> None:
    try:
        print(json.dumps(_make(Repo(Path(folder)), BranchMove(*json.loads(move)))))
    except OaError as error:
        print(json.dumps(error.to_json()))


if __name__ == "__main__":
    _main(*sys.argv[1:])
