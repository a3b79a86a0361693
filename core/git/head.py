"""Says which branch a checkout is on, how its HEAD has moved, and whether it is mid-merge.

Every write to the board asks, so refs that git keeps as plain files are read without starting git.
Only in a repository with a reftable is git asked.
"""

from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base.checkouts import Checkout
from oa_tui.core.base.files import disk
from oa_tui.core.git import activity


class Moves(NamedTuple):
    reasons: list[str]
    """What git logged for each, such as `commit: Fix it`."""
    last_ns: int
    """When HEAD last moved."""


def has_reftable(checkout: Checkout) -> bool:
    """Tells whether git keeps the refs in one table, so that they cannot be read as files."""
    return (checkout.private / "reftable").is_dir()


def log_file(checkout: Checkout) -> Path:
    """Returns a file that changes whenever git moves HEAD."""
    name = "reftable/tables.list" if has_reftable(checkout) else "logs/HEAD"
    return checkout.private / name


def branch(checkout: Checkout) -> str | None:
    """Returns the full name of the branch that is checked out."""
    if has_reftable(checkout):
        return _ask(checkout, "symbolic-ref", "--quiet", "HEAD")
    return checkout.branch_in_file


def is_surely_not_out(checkout: Checkout, name: str) -> bool:
    """Tells from git's files alone that no checkout of the repository is on a branch."""
    folders = [checkout.common, *(checkout.common / "worktrees").glob("*")]
    heads = (checkout._replace(private=folder) for folder in folders)
    return not any(
        has_reftable(each)
        or (each.private / "HEAD").is_symlink()
        or each.branch_in_file == f"refs/heads/{name}"
        for each in heads
    )


def is_mid_operation(checkout: Checkout) -> bool:
    """Tells whether a merge, a rebase or the like has begun and is neither finished nor aborted."""
    if activity.is_rebasing(checkout.private):
        return True
    return bool(activity.operations_under_way(checkout.private, partial(_ask, checkout)))


def log_size(checkout: Checkout) -> int:
    """Returns a number that grows whenever git moves HEAD."""
    if has_reftable(checkout):
        return int(_ask(checkout, "rev-list", "--walk-reflogs", "--count", "HEAD", "--") or 0)
    return disk.size(log_file(checkout))


def moves_since(checkout: Checkout, size: int) -> Moves:
    """Returns the moves that HEAD has made since its log had this size."""
    last_ns = disk.modified_ns(log_file(checkout))
    if not has_reftable(checkout):
        try:
            lines = log_file(checkout).read_bytes()[size:].splitlines()
        except OSError:
            lines = []
        return Moves([line.partition(b"\t")[2].decode(errors="replace") for line in lines], last_ns)
    limit = f"--max-count={max(0, log_size(checkout) - size)}"
    shape = ("--no-show-signature", "--date=unix", "--format=%gd %gs")
    listed = _ask(checkout, "log", "--walk-reflogs", limit, *shape, "HEAD", "--")
    entries = [line.partition("} ") for line in listed.split("\n")] if listed else []
    if entries:  # The table is also written for other refs, and the log knows only the second.
        last_ns = min(last_ns, (int(entries[0][0].partition("{")[2]) + 1) * 10**9)
    return Moves([reason for _, _, reason in entries], last_ns)


def _ask(checkout: Checkout, *question: str) -> str | None:
    """Returns `Repo.ask`'s answer about a reftable, which is kept until that table changes."""
    return _answer(checkout, question, disk.signature(log_file(checkout)))


@lru_cache(256)
def _answer(checkout: Checkout, question: tuple[str, ...], _table: disk.Signature) -> str | None:
    from oa_tui.core.git.repo import NO_HOOKS, Repo  # Most repositories never need it.

    return Repo(checkout.top, NO_HOOKS, checkout=checkout).ask(*question)
