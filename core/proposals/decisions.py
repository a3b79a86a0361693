"""Approves and rejects proposals. The decision and its effect are one atomic change."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from oa_tui.core.commands import milestones, removal, tasks
from oa_tui.core.draft import Draft
from oa_tui.core.errors import OaError, invalid
from oa_tui.core.files import jsontext, lock
from oa_tui.core.git import integration
from oa_tui.core.git.repo import Repo
from oa_tui.core.models.base import Json
from oa_tui.core.models.inputs import check_fields
from oa_tui.core.proposals import inbox, standing, validation
from oa_tui.core.proposals.model import (
    Capability,
    Change,
    Execution,
    Move,
    Plan,
    Proposal,
    ProposalStatus,
    Review,
    Step,
    Subtask,
)
from oa_tui.core.store import Store
from oa_tui.core.workflows import branches


def approve(store: Store, text: str, edited: Plan | None = None) -> Proposal:
    """Checks the rules on today's board, and applies the proposal once."""
    with _deciding(store):
        # Taking the board's lock first finishes any decision that a crash cut short.
        proposal = store.apply(_open_proposal, text)
        merged: list[str] = []
        move = proposal.typed
        if isinstance(move, Move) and move.to_stage == "integration":
            merged = [_integrate(store, proposal, move, edited)]
        return store.apply(_approve, proposal.id, edited, merged)


def _integrate(store: Store, proposal: Proposal, move: Move, edited: Plan | None) -> str:
    """Merges a move's commit and pushes it where that is allowed. Returns the commit."""

    def check_rules() -> None:
        store.dry_run(_approve, proposal.id, edited, [])

    check_rules()
    task, config = store.board().task(proposal.task_id), store.reader.config()
    commit = integration.merge(
        store.project,
        move.commit or "",
        config.default_branch,
        f"Merge {branches.commit_message(task, None)}",
        # The task may change while the merge's hooks run.
        check=lambda _merged_tree: check_rules(),
    )
    if config.allow_push:
        repo = Repo(store.project.root)
        if trouble := integration.push(repo, config.default_branch, force=config.allow_force_push):
            store.warn(trouble)
    return commit


def reject(store: Store, text: str, feedback: str) -> Proposal:
    def command(draft: Draft) -> Proposal:
        proposal = _open_proposal(draft, text)
        _drop_reviews(draft, proposal)
        return record(draft, proposal, "rejected", feedback.strip() or None)

    with _deciding(store):
        return store.apply(command)


def _deciding(store: Store) -> AbstractContextManager[None]:
    """Allows one decision at a time, so that no one rejects what another is already merging."""
    store.project.require().make_local()
    return lock.locked(store.project.local / "decide.lock", lock.default_wait())


def _open_proposal(draft: Draft, text: str) -> Proposal:
    """Returns a proposal, and refuses if it is not pending or the actor may not decide it."""
    proposal, actor = inbox.find(draft.reader, text), draft.actor
    is_worker = actor.name in draft.project.manifests()
    is_proposer = actor.name == proposal.worker and not actor.person
    if is_worker or is_proposer:
        raise standing.cannot_decide(actor.name or "The proposer")
    if proposal.status != "pending":
        by = f" by {proposal.decided_by}" if proposal.status != "outdated" else ""
        raise OaError(
            "conflict",
            f"{proposal.id} is already {proposal.status}{by}.",
            "There is nothing more to do.",
            task_id=proposal.task_id,
            check="already_decided",
        )
    return proposal


def _approve(draft: Draft, text: str, edited: Plan | None, merged: Sequence[str]) -> Proposal:
    proposal = _open_proposal(draft, text)
    if why := standing.why_outdated(draft.board, proposal):
        raise OaError(
            "conflict",
            f"{proposal.id} is outdated: {why}.",
            "Reject it, or wait for the worker to propose again.",
            task_id=proposal.task_id,
            check="outdated",
        )
    if edited is not None:
        if proposal.capability != "plan" or not (edited.steps or edited.subtasks):
            raise invalid(
                "Only a plan can be edited, and it needs a step.",
                "Reject it with feedback instead.",
            )
        proposal = proposal.model_copy(update={"result": edited.to_json()})
    return carry_out(draft, proposal, merged=merged)


def with_lines(plan: Plan, text: str) -> Plan:
    """Returns a plan with a step or subtask for each line. An unchanged line keeps its details."""
    lines = list(filter(None, map(str.strip, text.split("\n"))))
    if plan.subtasks:
        known = {subtask.title: subtask for subtask in plan.subtasks}
        return plan.model_copy(
            update={"subtasks": tuple(known.get(x) or Subtask(title=x) for x in lines)}
        )
    times = {step.action: step.estimated_time for step in plan.steps}
    steps = tuple(
        Step(step=n, action=x, estimated_time=times.get(x)) for n, x in enumerate(lines, 1)
    )
    return plan.model_copy(update={"steps": steps})


def carry_out(
    draft: Draft, proposal: Proposal, by: str | None = None, merged: Sequence[str] = ()
) -> Proposal:
    """Makes the change that a proposal asks for, and records it as approved."""
    task_id, by = proposal.task_id, by or draft.actor.name
    credit: Json = {"proposal": proposal.id, "proposedBy": proposal.worker, "approvedBy": by}
    # The others change no task, and may share their draft with a second proposal's entries.
    if proposal.capability not in standing.HARMLESS:
        draft.origin = "proposal"
        draft.tags |= credit
    holder = {"assignee": proposal.worker, "session": proposal.session}
    match result := proposal.typed:
        case Plan() if result.subtasks:
            for subtask in result.subtasks:
                tasks.create(draft, subtask.to_json() | {"parentId": task_id})
        case Plan():
            tasks.move(draft, task_id, "in_progress", holder)
        case Move() if validation.status_of(result.to_stage) == "closed":
            milestones.finish(draft, task_id, result.reason, commits=merged)
        case Move():
            tasks.move(draft, task_id, validation.status_of(result.to_stage), holder)
        case Change():
            _change(draft, proposal, result)
        case Review() if work := under_review(draft, proposal):
            if result.favourable:
                carry_out(draft, work, by)
            else:
                said = [*result.issues, *result.suggestions, result.recommendation or ""]
                feedback = "\n".join(said).strip() or "The review asks for changes."
                record(draft, work, "rejected", feedback, proposal.worker)
            return record(draft, proposal, "approved", by=by)
        case Execution():
            _drop_reviews(draft, proposal)
            if all(event.event != "implemented" for event in result.proposed_events):
                draft.note("implemented", result.summary or "implemented", task_id, **credit)
    for event in getattr(result, "proposed_events", ()):
        draft.note(event.event, event.desc, task_id, **credit)
    return record(draft, proposal, "approved", by=by)


def _change(draft: Draft, proposal: Proposal, change: Change) -> None:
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
    found = (
        p
        for p in inbox.everything(draft.reader)
        if (p.task_id, p.capability) == (task_id, capability)
    )
    return [p for p in found if standing.standing(draft.before, p) == "pending"]


def under_review(draft: Draft, review: Proposal) -> Proposal | None:
    """Returns the execution that a review is about, if any. No one reviews their own."""
    if review.capability != "review":
        return None
    for work in reversed(_pending(draft, review.task_id, "execute")):
        if work.worker != review.worker and work.created_at <= review.created_at:
            return work
    return None


def _drop_reviews(draft: Draft, work: Proposal) -> None:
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
        decision["basis"] = standing.basis(draft.board.tasks.get(proposal.task_id), proposal.basis)
    decided = proposal.model_copy(update=decision | {"feedback": feedback})
    said = f"{status} {worker or 'someone'}'s {proposal.gist}"
    if feedback:
        said += f": {feedback}"
    draft.note(f"proposal.{status}", said, proposal.task_id, **credit)
    save(draft, decided)
    return decided


def save(draft: Draft, proposal: Proposal) -> None:
    draft.write(
        draft.project.proposals / f"{proposal.id}.json", jsontext.pretty(proposal.to_json())
    )
