"""Carries out an approved plan: links what it needs, and gives the task to whoever executes."""

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files.jsontext import ABSENT
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.rules import claims, ready
from oa_tui.core.tasks.task import Task
from oa_tui.core.work.manifests import registry
from oa_tui.core.work.manifests.model import Manifest, runner_session
from oa_tui.core.workers import runs
from oa_tui.core.workers.proposals import freshness
from oa_tui.core.workers.proposals.model import NeededTask, Proposal, WorkPlan


def carry_out(draft: Draft, proposal: Proposal, plan: WorkPlan) -> Proposal:
    """Applies a plan. Returns its proposal, with who got the task and whether that has to wait."""
    task_id = proposal.task_id
    waits = _link_needed(draft, draft.task(task_id), plan)
    if plan.subtasks:
        for subtask in plan.subtasks:
            tasks.create(draft, subtask.task_fields | {"parentId": task_id})
        return proposal
    task, workers = draft.task(task_id), registry.load(draft.project).workers
    planner = workers.get(proposal.worker or "")
    is_holder = task.status == "in_progress" and task.assignee == proposal.worker
    if planner and not planner.can("execute") and not is_holder:
        if executor := _executor(draft, task, proposal, list(workers.values())):
            return _hand_to(draft, executor, proposal, plan, waits=waits)
        if planner.command:  # One that `oa work` runs could do nothing with the claim.
            _leave_steps(draft, task, plan)
            if task.assignee == planner.worker_id:
                tasks.update(draft, task_id, {"assignee": None})
            return proposal.model_copy(update={"for_worker": None})
    if waits and task.status == "open":
        return _wait(draft, proposal, proposal.worker)
    start(draft, proposal)
    return proposal


def give_back(draft: Draft, task: Task, work: Proposal) -> Proposal:
    """Returns a task to its worker. It waits, as a plan would, if the worker's run has moved on."""
    work = work.model_copy(update={"given_back": True})
    worker = registry.load(draft.project).workers.get(task.assignee or "")
    if worker and task.session == runner_session(worker.worker_id):
        if _is_busy(draft, worker) or runs.process_of(draft.project, worker.worker_id):
            tasks.move(draft, task.id, "open")
            work = _wait(draft, work, worker.worker_id)
            return work.model_copy(update={"basis": freshness.basis(draft.task(task.id))})
    draft.set(task.id, {"status": "in_progress", "dispatch": ABSENT, "review": ABSENT})
    return work


def start(draft: Draft, plan: Proposal) -> None:
    holder = {"assignee": plan.worker, "session": plan.session}
    if plan.for_worker:
        executor = registry.load(draft.project).get(plan.for_worker)
        session = runner_session(plan.for_worker) if executor.command else None
        holder = {"assignee": plan.for_worker, "session": session}
    tasks.move(draft, plan.task_id, "in_progress", holder)


def is_due(board: Board, plan: Proposal) -> bool:
    """Tells whether a plan that had to wait can start now, on a task that is as it was approved."""
    if not plan.waits_to_start or freshness.why_outdated(board, plan):
        return False
    return ready.can_start(board, board.task(plan.task_id))


def has_steps_for(board: Board, proposal: Proposal) -> bool:
    """Tells whether this is an approved plan of steps, for a task that has not changed since."""
    is_plan = (proposal.capability, proposal.status) == ("plan", "approved")
    if not is_plan or proposal.result.get("subtasks"):
        return False
    return not freshness.why_outdated(board, proposal)


def needed_id(draft: Draft, task: Task, needed: NeededTask) -> str | None:
    """Returns the id of the other task that a plan says it needs, if there is one."""
    try:
        found = draft.resolve(needed.task_id)
    except OaError:
        return None
    return None if found == task.id else found


def _link_needed(draft: Draft, task: Task, plan: WorkPlan) -> bool:
    """Has a task depend on what its plan needs. Returns whether any of that is unfinished."""
    waits = False
    for needed in plan.dependencies_needed:
        if (other := needed_id(draft, task, needed)) is None:
            if not draft.actor.person:  # The dashboard shows this with the plan.
                draft.warnings.append(f"The plan needs {needed.task_id}, which is no other task.")
        elif other not in draft.board.blockers(draft.task(task.id)):
            tasks.add_dependency(draft, task.id, other)
            waits = waits or not draft.board.is_closed(other)
    return waits


def _executor(
    draft: Draft, task: Task, proposal: Proposal, workers: list[Manifest]
) -> Manifest | None:
    """Returns the assignee, else the worker that asked for the plan, else one that fits."""
    able = [worker for worker in workers if worker.status == "active" and worker.can("execute")]
    assignee = None if task.assignee == proposal.worker else task.assignee
    named = [w for w in able if w.worker_id == (assignee or proposal.for_worker)]
    if task.priority == 0 or (assignee and not named):
        return None
    fitting = named or registry.closest_to(task, able)
    return min(fitting, key=lambda worker: _is_busy(draft, worker), default=None)


def _is_busy(draft: Draft, worker: Manifest) -> bool:
    holder = runner_session(worker.worker_id) if worker.command else worker.worker_id
    held = claims.by_holder(draft.board).get(holder, [])
    return len(held) >= draft.reader.agents().limit(worker.worker_id)


def _hand_to(
    draft: Draft, executor: Manifest, proposal: Proposal, plan: WorkPlan, *, waits: bool
) -> Proposal:
    proposal = proposal.model_copy(update={"for_worker": executor.worker_id})
    task = draft.task(proposal.task_id)
    if not executor.command:
        _leave_steps(draft, task, plan)
    if task.status == "open" and (waits or _is_busy(draft, executor)):
        return _wait(draft, proposal, executor.worker_id)
    start(draft, proposal)
    return proposal


def _wait(draft: Draft, proposal: Proposal, assignee: str | None) -> Proposal:
    tasks.update(draft, proposal.task_id, {"assignee": assignee})
    return proposal.model_copy(update={"waits_to_start": True})


def _leave_steps(draft: Draft, task: Task, plan: WorkPlan) -> None:
    """Puts a plan's steps on its task, where whoever claims it finds them."""
    known = {step["content"] for step in task.steps}
    fresh = [step.action for step in plan.steps if step.action not in known]
    if not task.has_foreign_steps:
        steps = [{"content": action, "status": "pending"} for action in fresh]
        draft.set(task.id, {"steps": [*task.steps, *steps]})
