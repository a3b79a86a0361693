"""Brings a local branch up to a remote's, after work has landed there.

The live board nearly always has uncommitted changes, and teammates commit theirs. So it is joined
with the remote's by task and field, as the merge driver would, and the other files are moved.
"""

import tempfile
from pathlib import Path

from oa_tui.core.base.errors import OaError, conflict, io_errors
from oa_tui.core.git import fastforward, hooks
from oa_tui.core.git.repo import Repo
from oa_tui.core.store.commands import merging
from oa_tui.core.store.store import Store
from oa_tui.core.work import integration


def run(store: Store, branch: str, upstream: str) -> None:
    """Fast-forwards a branch to `upstream`, as last fetched. If it cannot, it warns of why."""
    try:
        with integration.turn(store.project):
            _fast_forward(store, branch, upstream)
    except OaError as error:
        store.warn(f"{branch} was not brought up to {upstream}. {error.reason} {error.remediation}")


def _fast_forward(store: Store, branch: str, upstream: str) -> None:
    repo = Repo(store.project.root)
    old, new = repo.tip(branch), repo.run("rev-parse", "--verify", f"refs/remotes/{upstream}")
    if old is None or repo.is_ancestor(new, old):
        return
    if not repo.is_ancestor(old, new):
        raise conflict("It has commits of its own.", "Pull it when you choose.")
    repo.require_no_absent_worktree(branch)
    checkout, joined = repo.worktree_of(branch), []
    if checkout:
        Repo(checkout).require_nothing_under_way()
        joined = _join_board(store, Repo(checkout), old, new)
    move = fastforward.BranchMove(branch, old, new, str(checkout) if checkout else None, joined)
    if not fastforward.run(repo, move):
        raise conflict("It moved meanwhile.", "Pull it when you choose.")
    if checkout:
        hooks.run_post_merge(hooks.folder_of(Repo(checkout)), checkout)


def _join_board(store: Store, checkout: Repo, old: str, new: str) -> list[str]:
    """Joins into the live board what `new` changes in it. Returns the files that it has joined."""
    project, top, joined = store.project, checkout.top(), []
    changed = checkout.changed_paths(old, new)
    for path in (project.archive, project.tasks):  # The board's join consults the archive.
        name = str(path.relative_to(top)) if path.is_relative_to(top) else None
        if name not in changed or not path.is_file():
            continue
        before, after = (
            checkout.attempt_bytes("cat-file", "blob", f"{c}:{name}") for c in (old, new)
        )
        if after.returncode == 0:
            with io_errors("join", path), tempfile.TemporaryDirectory(prefix="oa-join-") as folder:
                base, incoming = Path(folder, "base"), Path(folder, "incoming")
                base.write_bytes(before.stdout)
                incoming.write_bytes(after.stdout)
                merging.merge_files((base, path, incoming), path, store.actor, project.root)
            joined.append(str(name))
    return joined
