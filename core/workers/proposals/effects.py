"""Carries out an approved proposal, and records decisions, within the caller's draft."""

from collections.abc import Sequence

from oa_tui.core.base.files import jsontext
from oa_tui.core.base.model import Json
from oa_tui.core.store.commands import milestones, removal, tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.inputs import check_fields
from oa_tui.core.workers.proposals import freshness, handover, inbox, seals, validation
from oa_tui.core.workers.proposals.model import (
    Capability,
    EditRequest,
    Execution,
    Findings,
    Learnings,
    Move,
    Proposal,
    ProposalStatus,
    Review,
    WorkPlan,
)


def carry_out(
    draft: Draft,
    proposal: Proposal,
    by: str | None = None,
    merged: Sequence[str] = (),
    *,
    lands: bool = False,
) -> Proposal:
    """Makes the change that a proposal asks for, and records it as approved.

    With `lands`, approved work also closes its task. The caller has merged it.
    """
    task_id, is_through_a_review, by = proposal.task_id, by is not None, by or draft.actor.name
    credit: Json = {"proposal": proposal.id, "proposedBy": proposal.worker, "approvedBy": by}
    if proposal.capability not in freshness.HARMLESS or lands:
        draft.origin = "proposal"
        # A review shares its draft with the work's entries, and each keeps its own credit.
        if proposal.capability != "review" and not is_through_a_review:
            draft.tags |= credit
    holder = {"assignee": proposal.worker, "session": proposal.session}
    match result := proposal.typed:
        case WorkPlan():
            proposal = handover.carry_out(draft, proposal, result)
        case Move() if validation.status_of(result.to_stage) == "closed":
            history = inbox.of_task(draft.reader, task_id)
            done = [p for p in history if (p.capability, p.status) == ("execute", "approved")]
            _close(draft, task_id, result.reason, done[-1].findings if done else None, merged)
        case Learnings():
            milestones.learn(draft, task_id, result.learnings)
        case Move():
            tasks.move(draft, task_id, validation.status_of(result.to_stage), holder)
        case EditRequest():
            _change(draft, proposal, result)
        case Review() if work := under_review(draft, proposal):
            if result.favourable:
                carry_out(draft, work, by, merged, lands=lands)
            else:
                said = [*result.issues, *result.suggestions, result.recommendation or ""]
                feedback = "\n".join(said).strip() or "The review asks for changes."
                record(draft, work, "rejected", feedback, proposal.worker)
            return record(draft, proposal, "approved", by=by)
        case Execution():
            drop_reviews(draft, proposal)
            if all(event.event != "implemented" for event in result.proposed_events):
                draft.note("implemented", result.summary or "implemented", task_id, **credit)
            if lands:
                _close(draft, task_id, proposal.close_reason, proposal.findings, merged)
    for event in getattr(result, "proposed_events", ()):
        draft.note(event.event, event.desc, task_id, **credit)
    return record(draft, proposal, "approved", by=by)


def _close(
    draft: Draft, task_id: str, reason: str | None, found: Findings | None, merged: Sequence[str]
) -> None:
    """Closes a task, with the learnings that were approved along with its work."""
    found = found or Findings()
    for text in found.learnings:
        draft.note("learned", text, task_id, learner=found.learner)
    milestones.finish(draft, task_id, reason, found.learnings, merged)


def _change(draft: Draft, proposal: Proposal, change: EditRequest) -> None:
    fields = check_fields(change.fields)
    if fields.get("status") == "in_progress":
        holder = {"assignee": proposal.worker, "session": proposal.session}
        tasks.move(draft, proposal.task_id, fields.pop("status"), holder)
    tasks.update(draft, proposal.task_id, fields)
    if change.comment:
        tasks.comment(draft, proposal.task_id, change.comment, proposal.worker)
    if change.delete:
        removal.delete(draft, proposal.task_id)


def _pending(draft: Draft, task_id: str, capability: Capability) -> list[Proposal]:
    found = (p for p in inbox.of_task(draft.reader, task_id) if p.capability == capability)
    return [p for p in found if freshness.current_status(draft.before, p) == "pending"]


def under_review(draft: Draft, review: Proposal) -> Proposal | None:
    """Returns the execution that a review is about, if any. No one reviews their own."""
    if review.capability != "review":
        return None
    for work in reversed(_pending(draft, review.task_id, "execute")):
        if work.worker != review.worker and work.created_at <= review.created_at:
            return work
    return None


def drop_reviews(draft: Draft, work: Proposal) -> None:
    """Marks as outdated the pending reviews of an execution that is being decided."""
    if work.capability != "execute":
        return
    outdated = {"status": "outdated", "feedback": "The work was decided."}
    for review in _pending(draft, work.task_id, "review"):
        save(draft, review.model_copy(update=outdated))


def record(
    draft: Draft,
    proposal: Proposal,
    status: ProposalStatus,
    feedback: str | None = None,
    by: str | None = None,
) -> Proposal:
    """Saves a decision in the proposal's file and in the ledger."""
    by, worker = by or draft.actor.name, proposal.worker
    decision: Json = {"status": status, "decided_by": by, "decided_at": draft.now}
    credit: Json = {"proposal": proposal.id, "proposedBy": worker}
    if status != "outdated":
        credit[f"{status}By"] = by
    if status == "approved":
        # So that proposing the same again, with nothing changed since, finds this one.
        decision["basis"] = freshness.basis(draft.board.tasks.get(proposal.task_id), proposal.basis)
    decided = proposal.model_copy(update=decision | {"feedback": feedback})
    said = f"{status} {worker or 'someone'}'s {proposal.gist}"
    if feedback:
        said += f": {feedback}"
    draft.note(f"proposal.{status}", said, proposal.task_id, **credit)
    seals.note_decision(draft, decided)
    save(draft, decided)
    return decided


def save(draft: Draft, proposal: Proposal) -> None:
    draft.write(
        draft.project.proposals / f"{proposal.id}.json", jsontext.pretty(proposal.to_json())
    )
