"""Approves and rejects proposals. The decision and its effect are one atomic change."""

from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError, conflict, denied, invalid
from oa_tui.core.store import person
from oa_tui.core.store.commands import milestones, tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.work import landing, notes
from oa_tui.core.work.notes import Span
from oa_tui.core.work.pulls import opening, replies
from oa_tui.core.work.pulls.opening import Wish
from oa_tui.core.work.pulls.record import PullRequest
from oa_tui.core.work.worktree import task_lock
from oa_tui.core.workers.proposals import effects, freshness, handover, inbox, integrating, seals
from oa_tui.core.workers.proposals.model import PlanStep, Proposal, Review, Subtask, WorkPlan


def approve(
    store: Store,
    text: str,
    edited: WorkPlan | None = None,
    *,
    land: bool = True,
    unseen: bool = False,
    message: str | None = None,
    wish: Wish | None = None,
) -> Proposal:
    """Checks the rules on today's board, and applies the proposal once.

    Approving work that `oa work` measured, or a favourable review of it, also tests the merged
    result, merges it and closes the task. Without `land` that is left to the worker's next move.
    `unseen`, `message` and `wish` are as for any accept.
    """
    with _deciding(store, text):
        # Taking the board's lock first finishes any decision that a crash cut short.
        proposal = store.apply(_open_proposal, text)
        person.require(store.reader, store.actor, "approve a proposal")
        subject = store.dry_run(_subject_of, proposal)
        for each in (proposal, subject):
            seals.require_as_shown(store.project, each)
        seen = _Seen(proposal, subject)
        lands = land and integrating.is_a_runners_work(subject)
        commit = None
        if lands or subject.capability != "execute":
            commit = integrating.commit_of(subject)
        if commit is None:
            decided = store.apply(_approve, seen, edited, None, lands)
            if lands:
                opening.warn_if_left_open(store, subject.task_id)
        else:
            check_rules = partial(store.dry_run, _approve, seen, edited, None, lands)
            try:
                merged = integrating.merge(
                    store, subject, commit, check_rules, unseen=unseen, message=message, wish=wish
                )
            except OaError as error:
                decided = _leave_to_a_resolver(store, seen, error, is_work=lands)
            else:
                if isinstance(merged, Span):
                    integrating.tidy(store, subject.task_id, merged)
                    decided = store.apply(_approve, seen, edited, merged, lands)
                    opening.let_go(store.project, subject.task_id)
                else:
                    decided = store.apply(_approve_as_pushed, seen, merged)
                    replies.answer_threads(store, merged)
                notes.remove(store.project, subject.task_id)
        seals.forget_shown(store.project, proposal)
        return decided


class _Seen(NamedTuple):
    """What is being approved. The files may change while the tests run."""

    proposal: Proposal
    subject: Proposal


def require_consent(store: Store, proposal: Proposal) -> None:
    """Refuses if approving a proposal would run or push what the person has not agreed to."""
    subject = store.dry_run(_subject_of, proposal)
    if integrating.commit_of(subject) is not None:
        integrating.require_consent(store, subject)


def _subject_of(draft: Draft, proposal: Proposal) -> Proposal:
    """Returns the work that approving a favourable review approves, or else the proposal itself."""
    review = proposal.typed
    if isinstance(review, Review) and review.favourable:
        return effects.under_review(draft, proposal) or proposal
    return proposal


def _leave_to_a_resolver(store: Store, seen: _Seen, error: OaError, *, is_work: bool) -> Proposal:
    """Leaves a conflict to an integration worker. Work is approved, and a move is withdrawn."""
    if (resolver := integrating.resolver(store, seen.subject, error)) is None:
        raise error  # It is another kind of failure, or no worker merges.
    news = f"{resolver} will resolve that under `oa work`, and propose the merge."
    if is_work:
        approved = store.apply(_approve, seen, None, None, False)
        store.warn(f"{error.reason} {news}")
        return approved
    withdrawn = seen.proposal.model_copy(update={"conflicted": True})
    store.apply(effects.record, withdrawn, "outdated", error.reason)
    error.remediation = news
    raise error


def start_waiting(store: Store, plan: Proposal) -> None:
    """Starts a task that could not start when this was decided, as the act of who decided it."""

    def command(draft: Draft) -> None:
        if handover.is_due(draft.board, plan):
            draft.origin = "proposal"
            draft.tags |= {"proposal": plan.id, "proposedBy": plan.worker}
            draft.tags["approvedBy"] = plan.decided_by
            handover.start(draft, plan)
            effects.save(draft, plan.model_copy(update={"waits_to_start": None}))

    store.acting_as(Actor(plan.decided_by)).apply(command)


def reject(store: Store, text: str, feedback: str) -> Proposal:
    def command(draft: Draft) -> Proposal:
        proposal = _open_proposal(draft, text)
        effects.drop_reviews(draft, proposal)
        return effects.record(draft, proposal, "rejected", feedback.strip() or None)

    with _deciding(store, text):
        rejected = store.apply(command)
        seals.forget_shown(store.project, rejected)
        return rejected


def _deciding(store: Store, text: str) -> AbstractContextManager[None]:
    """Allows one decision at a time on a task, so that no one rejects what another is merging."""
    store.project.require().make_local()
    task_id = store.apply(lambda draft: inbox.find(draft.reader, text)).task_id
    return task_lock(store.project, task_id)


def _open_proposal(draft: Draft, text: str) -> Proposal:
    """Returns a proposal, and refuses if it is not pending or the actor may not decide it."""
    proposal, actor = inbox.find(draft.reader, text), draft.actor
    is_worker = actor.name in draft.project.manifests()
    is_proposer = actor.name == proposal.worker and not actor.person
    if is_worker or is_proposer:
        reason = f"{actor.name or 'The proposer'} is a worker, and only a person decides proposals."
        remedy = "Wait with `oa proposals ID --wait`."
        raise denied(reason, remedy, check="person_decides")
    if proposal.status != "pending":
        by = f" by {proposal.decided_by}" if proposal.status != "outdated" else ""
        raise conflict(
            f"{proposal.id} is already {proposal.status}{by}.",
            "There is nothing more to do.",
            task_id=proposal.task_id,
            check="already_decided",
        )
    return proposal


def _approve(
    draft: Draft, seen: _Seen, edited: WorkPlan | None, merged: Span | None, lands: bool
) -> Proposal:
    proposal = _open_proposal(draft, seen.proposal.id)
    if (proposal, _subject_of(draft, proposal)) != seen:
        raise seals.changed(draft.project, proposal)
    if why := freshness.why_outdated(draft.board, proposal):
        raise conflict(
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
    commits = landing.note_landed(draft, proposal.task_id, merged) if merged else []
    return effects.carry_out(draft, proposal, merged=commits, lands=lands)


def _approve_as_pushed(draft: Draft, seen: _Seen, pull: PullRequest) -> Proposal:
    """Approves work that waits in a pull request. Its task closes when that is merged."""
    work = seen.subject
    if work.capability == "execute":
        approved, result = _approve(draft, seen, None, None, False), work.close_reason
    else:  # To carry a move out would close the task.
        approved = effects.record(draft, _open_proposal(draft, seen.proposal.id), "approved")
        result = work.result.get("reason")
    milestones.learn(draft, work.task_id, work.findings.learnings if work.findings else ())
    if not draft.task(work.task_id).in_review:
        draft.set(work.task_id, {"dispatch": {}})
        tasks.close(draft, work.task_id, result)
    if pull.pushed:  # The review page now measures the work as it does an agent's.
        draft.set(work.task_id, {"startCommit": pull.pushed.reviewed.base})
    opening.note_on_task(draft, pull)
    return approved


def ask_for_more(draft: Draft, proposal: Proposal, feedback: str) -> None:
    """Gives a worker its task back from a pull request, by rejecting what was approved."""
    if not (task := draft.task(proposal.task_id)).is_pushed:
        raise conflict(
            f"{task.assignee} has {task.label} back already, and reads feedback only as it begins.",
            "Send this once you have accepted its next round.",
            task_id=task.id,
            check="round_under_way",
        )
    effects.record(draft, handover.give_back(draft, task, proposal), "rejected", feedback)


def with_lines(plan: WorkPlan, text: str) -> WorkPlan:
    """Returns a plan with a step or subtask for each line. An unchanged line keeps its details."""
    lines = list(filter(None, map(str.strip, text.split("\n"))))
    if plan.subtasks:
        known = {subtask.title: subtask for subtask in plan.subtasks}
        return plan.model_copy(
            update={"subtasks": tuple(known.get(x) or Subtask(title=x) for x in lines)}
        )
    times = {step.action: step.estimated_time for step in plan.steps}
    steps = tuple(
        PlanStep(step=n, action=x, estimated_time=times.get(x)) for n, x in enumerate(lines, 1)
    )
    return plan.model_copy(update={"steps": steps})
