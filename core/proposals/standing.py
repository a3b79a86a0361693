"""Who may decide a proposal, and when one still stands."""

import zlib
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from oa_tui.core.board import Board
from oa_tui.core.errors import OaError
from oa_tui.core.files.jsontext import compact
from oa_tui.core.models.task import Task

if TYPE_CHECKING:
    from oa_tui.core.proposals.model import Proposal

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


def cannot_decide(worker: str) -> OaError:
    reason = f"{worker} is a worker, and only a person decides proposals."
    return OaError(
        "permission_denied", reason, "Wait with `oa proposals ID --wait`.", check="person_decides"
    )


def basis(task: Task | None, more: Iterable[str] = ()) -> dict[str, str]:
    """Priority and labels count only if named in `more`: triage should not void a plan."""
    stored = task.to_json() if task else {}
    return {key: f"{zlib.crc32(compact(stored.get(key)).encode()):08x}" for key in (*_BASIS, *more)}


def why_outdated(board: Board, proposal: "Proposal") -> str | None:
    if (task := board.tasks.get(proposal.task_id)) is None:
        return f"{proposal.task_id} is no longer on the board"
    changed = [
        key
        for key, digest in basis(task, proposal.basis).items()
        if proposal.basis.get(key, digest) != digest
    ]
    named = [key for key in changed if key not in ("closedAt", "session")] or changed
    return (
        f"the {' and '.join(named)} of {task.id} changed after it was proposed" if changed else None
    )


def standing(board: Board, proposal: "Proposal") -> str:
    return (
        "outdated"
        if proposal.status == "pending" and why_outdated(board, proposal)
        else proposal.status
    )


def may_approve_itself(proposal: "Proposal", allowed: Collection[str]) -> bool:
    """Deleted files and failed tests need a person, whatever the settings say."""
    deletes = any(
        file.get("change_type") == "deleted" for file in proposal.result.get("artifacts", ())
    )
    harmless = proposal.capability in HARMLESS and not deletes
    return (
        harmless
        and proposal.capability in allowed
        and proposal.result.get("tests_passed") is not False
    )
