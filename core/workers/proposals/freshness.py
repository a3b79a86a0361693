"""Says whether a proposal still fits its task, and whether it may be approved with no person."""

import zlib
from collections.abc import Collection, Iterable

from oa_tui.core.base.files.jsontext import compact
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.task import Task
from oa_tui.core.workers.proposals.model import Proposal, ProposalStatus

HARMLESS = ("validate", "summarize", "review", "execute")
"""The capabilities whose approval moves no task, and so may be automatic."""

_BASIS = (
    "title",
    "description",
    "acceptanceCriteria",
    "design",
    "status",
    "assignee",
    "session",
    "deps",
    "parentId",
    "closedAt",
)


def basis(task: Task | None, more: Iterable[str] = ()) -> dict[str, str]:
    """Returns a digest of each task field that a proposal rests on.

    Priority and labels count only if named in `more`, as triage should not void a plan.
    """
    stored = task.to_json() if task else {}
    return {key: f"{zlib.crc32(compact(stored.get(key)).encode()):08x}" for key in (*_BASIS, *more)}


def why_outdated(board: Board, proposal: Proposal) -> str | None:
    """Says how the task has changed since the proposal, or returns None if it has not."""
    if (task := board.tasks.get(proposal.task_id)) is None:
        return f"{proposal.task_id} is no longer on the board"
    changed = [
        key
        for key, digest in basis(task, proposal.basis).items()
        if proposal.basis.get(key, digest) != digest
    ]
    if not changed:
        return None
    named = [key for key in changed if key not in ("closedAt", "session")] or changed
    return f"the {' and '.join(named)} of {task.id} changed after it was proposed"


def current_status(board: Board, proposal: Proposal) -> ProposalStatus:
    """Returns a proposal's status as of now: a pending one is outdated once its task changes."""
    if proposal.status == "pending" and why_outdated(board, proposal):
        return "outdated"
    return proposal.status


def may_approve_itself(proposal: Proposal, allowed: Collection[str]) -> bool:
    """Tells whether a proposal needs no person. A deleted file or a failure always needs one."""
    if proposal.capability not in HARMLESS or proposal.capability not in allowed:
        return False
    if any(file.get("change_type") == "deleted" for file in proposal.result.get("artifacts", ())):
        return False
    if proposal.findings and any(check.status == "fail" for check in proposal.findings.checks):
        return False
    if not all(run["passed"] for run in proposal.result.get("tests", ())):
        return False
    return proposal.result.get("tests_passed") is not False
