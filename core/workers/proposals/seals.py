"""Vouches for what `oa work` measured, what the person was shown, and what was decided.

A proposal's file has to be writable by a sandboxed worker, so by itself it proves none of these.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError, conflict
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk, jsontext
from oa_tui.core.project.paths import Project
from oa_tui.core.store.draft import Draft
from oa_tui.core.workers.proposals.model import Proposal

_CONTENT = ("id", "capability", "task_id", "worker", "session", "for_worker", "result", "findings")


def _digest(proposal: Proposal) -> str:
    """Returns a hash of all that a proposal asks and says, without the decision on it."""
    record = proposal.to_json()
    content = jsontext.compact([record.get(key) for key in _CONTENT])
    return hashlib.sha256(content.encode()).hexdigest()


def note_measured(draft: Draft, proposal: Proposal) -> None:
    draft.vouchers.append(("measured", (_digest(proposal),)))


def is_measured(root: Path, proposal: Proposal) -> bool:
    return authority.is_vouched(root, "measured", _digest(proposal))


def note_decision(draft: Draft, proposal: Proposal) -> None:
    """Vouches for a decision. One that is made within a sandbox gets no voucher."""
    if authority.is_in_reach(draft.project.root):
        draft.vouchers.append(("decision", _decision(proposal)))


def has_true_status(project: Project, proposal: Proposal) -> bool:
    """Tells whether a proposal is pending, or was really decided as its file says."""
    if proposal.status == "pending":
        return True
    return authority.is_vouched(project.root, "decision", *_decision(proposal))


def _decision(proposal: Proposal) -> tuple[str, ...]:
    return _digest(proposal), proposal.status, proposal.decided_by or "", proposal.feedback or ""


def note_shown(project: Project, proposal: Proposal) -> None:
    """Binds an approval to a pending proposal as it is now. Within a sandbox it does nothing."""
    if proposal.status == "pending" and authority.is_in_reach(project.root):
        path = authority.to_write(project.root, "shown") / file_name(proposal.id, "")
        atomic.replace(path, _digest(proposal).encode())


def forget_shown(project: Project, proposal: Proposal) -> None:
    with suppress(OSError):
        _shown_record(project, proposal).unlink()


def require_as_shown(project: Project, proposal: Proposal) -> None:
    shown = disk.read(_shown_record(project, proposal), disk.MAX_SMALL)
    if shown is not None and shown != _digest(proposal).encode():
        raise changed(project, proposal)


def changed(project: Project, proposal: Proposal) -> OaError:
    return conflict(
        f"{project.proposals / proposal.id}.json has changed since it was proposed or shown.",
        "Open it again to see what it asks now, or reject it.",
        task_id=proposal.task_id,
        check="outdated",
    )


def _shown_record(project: Project, proposal: Proposal) -> Path:
    return authority.to_read(project.root, "shown") / file_name(proposal.id, "")
