"""Approves and rejects proposals. The decision and its effect are one atomic change."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from oa_tui.core.draft import Draft
from oa_tui.core.errors import OaError, invalid
from oa_tui.core.files import lock
from oa_tui.core.git import integration
from oa_tui.core.git.repo import Repo
from oa_tui.core.proposals import effects, inbox, standing
from oa_tui.core.proposals.model import (
    Move,
    Plan,
    Proposal,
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
        effects.drop_reviews(draft, proposal)
        return effects.record(draft, proposal, "rejected", feedback.strip() or None)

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
    return effects.carry_out(draft, proposal, merged=merged)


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
