"""Checks and saves a new proposal."""

import hashlib
from itertools import chain, count
from typing import Any

from oa_tui.core.base import clock
from oa_tui.core.base.errors import denied, invalid, one_of
from oa_tui.core.base.files.jsontext import compact
from oa_tui.core.base.model import Json, reading, without_blanks
from oa_tui.core.git.repo import Repo, branch_for
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.inputs import check_fields
from oa_tui.core.tasks.task import Task
from oa_tui.core.work.manifests import registry
from oa_tui.core.work.manifests.model import PARTS, Manifest, part_of
from oa_tui.core.workers.proposals import effects, freshness, handover, inbox, seals, validation
from oa_tui.core.workers.proposals.model import (
    CAPABILITIES,
    Check,
    EditRequest,
    Findings,
    Learnings,
    Move,
    Proposal,
    Result,
    Review,
    WorkPlan,
)

MAX_OBJECTIONS = 3
"""How often a reviewer, or a validator, sends work back before a person has to look."""
_NAMES = list(dict.fromkeys([*CAPABILITIES, *chain(*PARTS.values())]))


def parse_result(capability: str, given: Any) -> Result:
    """Reads a capability's result, bare or inside the key that the contract wraps it in."""
    one_of("capability", capability, _NAMES)
    model, wrapper = CAPABILITIES[part_of(capability)]
    if isinstance(given, dict):
        inner = next(
            (given[k] for k in (wrapper, "result") if isinstance(given.get(k), dict)), given
        )
        given = {key: value for key, value in without_blanks(inner).items() if key != "task_id"}
    with reading(f"The {capability} result"):
        result = model.model_validate(given)
    if isinstance(result, WorkPlan) and not (result.steps or result.subtasks):
        raise invalid("A plan needs steps or subtasks.", 'Send {"steps": ["…"]}.', check="schema")
    if isinstance(result, WorkPlan):
        for subtask in result.subtasks:
            check_fields(subtask.task_fields)
    if isinstance(result, EditRequest) and not (
        check_fields(result.fields) or result.comment or result.delete
    ):
        raise invalid(
            "The change is empty.", 'Give "fields", "comment" or "delete".', check="schema"
        )
    return result


def submit(store: Store, given: Json) -> Proposal:
    """Proposes from a caller's JSON: `capability`, `task_id` and the result's own fields."""
    given = dict(given)
    capability, named = str(given.pop("capability", None)), given.pop("worker_id", None)
    one_of("capability", capability, _NAMES)
    capability = part_of(capability)
    wrapped = given.get(CAPABILITIES[capability][1])
    task_id = given.pop("task_id", None)
    if not task_id and isinstance(wrapped, dict):
        task_id = wrapped.get("task_id")
    if not task_id or not isinstance(task_id, str):
        raise invalid("task_id is missing.", "Name the task that this is about.", check="schema")
    if isinstance(named, str) and not store.actor.name:
        store = store.acting_as(store.actor._replace(name=named))
    task_id = store.resolve(task_id, to_change=True)
    if capability == "validate" and not given.keys() - {"action", "to_stage"}:
        action = str(given.get("action", "current"))
        stage = given.get("to_stage") or action.removeprefix("move_to_")
        given = validation.run(store, task_id, str(stage))
    result = parse_result(capability, given)
    if isinstance(result, Learnings) and not result.learnings:
        raise invalid("There are no learnings.", 'Send {"learnings": ["…"]}.', check="schema")
    return propose_result(store, capability, task_id, result)


def propose_result(
    store: Store,
    capability: str,
    task_id: str,
    result: Result,
    *,
    by_runner: bool = False,
    for_worker: str | None = None,
    findings: Findings | None = None,
) -> Proposal:
    """Saves a result as a proposal, or returns the same one if it was proposed before.

    With `by_runner`, what was approved before is proposed afresh, and the worker need not declare
    the capability, since the runner plans for a worker that cannot.
    """
    if isinstance(result, Move) and result.to_stage == "integration" and not result.commit:
        branch = branch_for(task_id)
        if (tip := Repo(store.project.root).require().tip(branch)) is None:
            raise invalid(
                f"There is no branch {branch} to merge.",
                'Propose "closed" instead.',
                task_id=task_id,
            )
        result = result.model_copy(update={"commit": tip})
    known = inbox.load_all(store.reader)
    made = store.apply(_propose, capability, task_id, result, by_runner, for_worker, findings)
    if f"{made.id}.json" not in known:
        seals.note_shown(store.project, made)
    return made


def _propose(
    draft: Draft,
    capability: str,
    task_id: str,
    result: Result,
    by_runner: bool,
    for_worker: str | None,
    findings: Findings | None,
) -> Proposal:
    task, worker = draft.task(task_id), draft.actor.name
    _check_capability(draft, None if by_runner else capability)
    record = result.to_json()
    digest = hashlib.sha256(
        compact([worker, capability, task_id, _asked(record)]).encode()
    ).hexdigest()
    earlier = inbox.of_task(draft.reader, task_id)
    same = [p for p in earlier if p.id.startswith(f"p-{digest[:8]}")]
    if same and not freshness.why_outdated(draft.board, same[-1]):
        last = same[-1]
        is_waiting = (last.status, last.session) == ("pending", draft.actor.session)
        if by_runner and is_waiting and last.measured and last.for_worker == for_worker:
            return last
        if not by_runner and last.status in ("pending", "approved"):
            return last
    for old in earlier:
        if old.worker == worker and old.status == "pending":
            if why := freshness.why_outdated(draft.board, old):
                effects.record(draft, old, "outdated", f"Outdated: {why}.")
    if isinstance(result, Move):
        report = validation.checked(draft, task_id, result.to_stage)
        record |= {
            "from_stage": task.status,
            "validation_result": report["result"],
            "checks": report["checks"],
        }
        record["requires_human_approval"] = True
    if isinstance(result, WorkPlan):
        findings = _with_warnings(draft, task, result, findings or Findings())
    proposal = Proposal(
        id=_unused_id(draft, f"p-{digest[:8]}"),
        capability=capability,  # type: ignore[arg-type]
        task_id=task_id,
        worker=worker,
        session=draft.actor.session,
        created_at=clock.after(earlier[-1].created_at if earlier else None, draft.now),
        result=record,
        basis=freshness.basis(task, result.fields if isinstance(result, EditRequest) else ()),
        for_worker=for_worker,
        findings=None if findings == Findings() else findings,
    )
    if by_runner:
        seals.note_measured(draft, proposal)
    effects.save(draft, proposal)
    draft.note("proposal.created", f"proposed a {proposal.gist}", task_id, proposal=proposal.id)
    if by_runner and capability == "validate":
        # The person reads it on the plan or the work that it is about.
        return effects.carry_out(draft, proposal, by="auto")
    return _decided_by_rule(draft, proposal, earlier)


def _with_warnings(draft: Draft, task: Task, plan: WorkPlan, findings: Findings) -> Findings:
    """Adds what a person should know of the task before approving a plan for it."""
    checks = [Check.model_validate(validation.criteria_check(task))]
    for needed in plan.dependencies_needed:
        if handover.needed_id(draft, task, needed) is None:
            reason = f"{needed.task_id} names no other task, so it will not be linked."
            checks.append(Check(check="dependencies_needed", status="warn", reason=reason))
    warnings = (check for check in checks if check.status != "pass")
    return findings.model_copy(update={"checks": (*findings.checks, *warnings)})


def _unused_id(draft: Draft, stem: str) -> str:
    taken, names = inbox.load_all(draft.reader), (f"{stem}-{n}" for n in count(2))
    return next(name for name in chain([stem], names) if f"{name}.json" not in taken)


def _asked(record: Json) -> Json:
    """Returns what the worker asked for, without the fields of a move that oa fills in."""
    if "to_stage" not in record:
        return record
    filled_in = ("from_stage", "validation_result", "requires_human_approval")
    return {key: value for key, value in record.items() if key not in filled_in}


def _check_capability(draft: Draft, capability: str | None) -> None:
    name = draft.actor.name
    if name not in draft.project.manifests():
        return
    manifest = registry.load(draft.project).get(name or "")
    # Any worker may ask for a move or a change, as it has no other way to one.
    if manifest.status != "active":
        cause = f"is {manifest.status}"
    elif capability and not capability.startswith("propose_") and not _has(manifest, capability):
        cause = f"does not declare {capability}"
    else:
        return
    reason = f"The worker {name} {cause}."
    raise denied(reason, "Change its manifest.", check="capability")


def _has(manifest: Manifest, capability: str) -> bool:
    return any(manifest.can(name) for name in _NAMES if part_of(name) == capability)


def _decided_by_rule(draft: Draft, proposal: Proposal, earlier: list[Proposal]) -> Proposal:
    """Approves a new proposal if it needs no person, and otherwise returns it as it is."""
    allowed, capability = draft.reader.config().auto_approve, proposal.capability
    if capability in draft.reader.written_config().auto_approve:
        if capability not in freshness.HARMLESS:
            draft.warnings.append(f"autoApprove lists {capability}, which always needs a person.")
        elif capability not in allowed:
            draft.warnings.append(
                f"autoApprove lists {capability}, but no person has agreed to it."
            )
    automatic, review = freshness.may_approve_itself(proposal, allowed), proposal.typed
    if isinstance(review, Review) and (work := effects.under_review(draft, proposal)):
        if proposal.worker not in draft.project.manifests():
            automatic = False
        elif review.favourable:
            automatic = automatic and freshness.may_approve_itself(work, ["execute"])
        else:
            # Sending work back changes nothing, but two workers must not go round for ever.
            automatic = sum(p.capability == "review" for p in earlier) < MAX_OBJECTIONS
    return effects.carry_out(draft, proposal, by="auto") if automatic else proposal
