"""Takes one task through a worker's phases, from its plan to its integration.

Where it stands is read from the board and the proposals each time, so a run that was killed
resumes with no state of its own.
"""

from collections.abc import Callable
from typing import Literal

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.store.sync.status import held_elsewhere
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task
from oa_tui.core.work.manifests.model import Manifest, runner_session
from oa_tui.core.workers.calls import ON_THE_PLAN, ON_THE_WORK, Opinions, TeamCalls, objection
from oa_tui.core.workers.progress import Progress
from oa_tui.core.workers.proposals import decisions, freshness, handover, inbox, seals, submitting
from oa_tui.core.workers.proposals.model import (
    ChecklistItem,
    Execution,
    Findings,
    Move,
    PlanStep,
    Proposal,
    Result,
    Validation,
    WorkPlan,
)
from oa_tui.core.workers.team import Team

JobState = Literal["moved", "waiting", "later", "pushed", "done"]
"""Where a job stands. At `waiting` it waits for a person, and at `later` for other tasks.

At `pushed` it waits in a pull request, from which the task may come back.
"""


def actor_for(worker: Manifest) -> Actor:
    return Actor(worker.worker_id, runner_session(worker.worker_id))


class TaskJob:
    """One worker's work on one task. Each `advance` takes it a phase further."""

    def __init__(
        self,
        store: Store,
        config: ProjectConfig,
        team: Team,
        task_id: str,
        run_ends: float,
        say: Callable[[str], None],
    ) -> None:
        self.store, self.task_id = store.acting_as(actor_for(team.worker)), task_id
        self._team, self._worker = team, team.worker
        self._progress = Progress(self.store, task_id, say)
        self._calls = TeamCalls(self.store, config, team, task_id, self._progress.relay, run_ends)
        self._unreviewed: set[str] = set()

    def advance(self) -> JobState:
        """Does the next thing that needs no person."""
        # Under the lock, as a decision is written to two files.
        task, history = self.store.apply(self._look)
        mine = list(filter(self._is_a_phase, history))
        last = mine[-1] if mine else None
        if task is None or task.status not in ("open", "in_progress") or self._is_anothers(task):
            return self._leave(task)
        if last and last.status == "pending":
            return self._review(task, last, history) if last.capability == "execute" else "waiting"
        if self.store.board().unfinished_children(task.id):
            return self._leave(task)
        plans = [p for p in mine if (p.capability, p.status) == ("plan", "approved")]
        if task.status == "open":
            return self._begin(task, last)
        if last is None or not plans or plans[-1].result.get("subtasks"):
            return self._plan(task, _feedback(last))
        work = next((p for p in reversed(mine) if p.capability == "execute"), None)
        if work and work.status == "approved":
            if last is work or (_is_the_mergers(last) and self._team.one("merge", task)):
                return self._move(task, work, last)
        objections = sum(p.capability == "validate" for p in mine[mine.index(plans[-1]) :])
        plan = WorkPlan.model_validate(plans[-1].result)
        return self._execute(task, plan, _feedback(last), objections)

    def _look(self, draft: Draft) -> tuple[Task | None, list[Proposal]]:
        """Returns the task and its proposals, each with its status as of now."""
        board, stored = draft.board, inbox.of_task(draft.reader, self.task_id)
        # A file that only says it was approved must not set a worker going.
        history = [
            p for p in stored if not self._is_a_phase(p) or seals.has_true_status(draft.project, p)
        ]
        current = [
            p.model_copy(update={"status": freshness.current_status(board, p)}) for p in history
        ]
        return board.tasks.get(self.task_id), current

    def _is_a_phase(self, proposal: Proposal) -> bool:
        """Tells whether a proposal decides what this worker does next."""
        if proposal.capability == "validate":
            # Only a validation that sent the work back is for anyone.
            return proposal.for_worker == self._worker.worker_id
        if proposal.capability not in ("plan", "execute", "propose_move", "merge"):
            return False
        is_own = proposal.session == self.store.actor.session
        return is_own or proposal.for_worker == self._worker.worker_id

    def _is_anothers(self, task: Task) -> bool:
        if task.status == "in_progress":
            if held_elsewhere(self.store.project, task):
                return True  # A worker has the same session on every machine.
            return not self.store.actor.is_behind(task.assignee, task.session)
        return task.priority == 0 or task.assignee not in (None, self._worker.worker_id)

    def _begin(self, task: Task, last: Proposal | None) -> JobState:
        """Starts an open task on a plan that had to wait, or else has it planned."""
        board = self.store.board()
        if not ready.can_start(board, task):
            self._leave(task)
            return "later"
        if last and not self._worker.can("execute") and handover.has_steps_for(board, last):
            return self._leave(task)
        if last and handover.is_due(board, last):
            decisions.start_waiting(self.store, last)
            return "moved"
        return self._plan(task, _feedback(last))

    def _plan(self, task: Task, feedback: str | None) -> JobState:
        self._progress.show_plan(task, ())
        plan: Result = WorkPlan(steps=(PlanStep(step=1, action=task.title),))
        if planner := self._team.planner(task):
            capability = planner.capability_for("plan") or "plan"
            plan = self._calls.ask(planner, capability, {"feedback": feedback})
        assert isinstance(plan, WorkPlan)
        self._progress.show_plan(task, plan.steps)
        asked = Opinions(self._calls, task, {"plan": plan.to_json()}, self._progress.tell)
        for validator, verdict in asked.validate(ON_THE_PLAN):
            self._propose(task, "validate", verdict, validator)
        findings = Findings(checks=asked.checks)
        return self._propose(task, "plan", plan, planner, findings, goes_on=True)

    def _execute(
        self, task: Task, plan: WorkPlan, feedback: str | None, objections: int
    ) -> JobState:
        worker = self._worker
        if not worker.can("execute"):
            reason = f"{worker.worker_id} cannot execute."
            raise invalid(reason, "Release the task to another worker.")
        self._progress.show_plan(task, plan.steps, at=1)
        request = {"plan": plan.to_json(), "feedback": feedback}
        self._progress.follows_steps = True
        try:
            work = self._calls.write(worker, "execute", task, request).result
        finally:
            self._progress.follows_steps = False
        work = work.model_copy(update={"artifacts": self._calls.workspace.artifacts()})
        self._progress.show_plan(task, plan.steps, at=len(plan.steps) + 1)
        about = {"plan": plan.to_json(), "execution": work.to_json()}
        asked = Opinions(self._calls, task, about, self._progress.tell)
        for validator, verdict in asked.validate(ON_THE_WORK):
            if verdict.result == "fail" and objections < submitting.MAX_OBJECTIONS:
                return self._propose(task, "validate", verdict, validator, goes_on=True)
            self._propose(task, "validate", verdict, validator)
        return self._propose(task, "execute", work, findings=asked.on_finished_work())

    def _review(self, task: Task, work: Proposal, history: list[Proposal]) -> JobState:
        """Has pending work reviewed, once, if anyone can."""
        reviewer = self._team.one("review", task)
        is_done = any(p.capability == "review" and p.created_at > work.created_at for p in history)
        if reviewer is None or is_done or work.id in self._unreviewed:
            return "waiting"
        try:
            review = self._calls.ask(reviewer, "review", {"execution": work.result})
        except OaError as error:
            if reviewer.worker_type == "review_worker":
                raise
            self._progress.tell(f"{reviewer.worker_id} could not review: {error.reason}")
            self._unreviewed.add(work.id)
            return "waiting"
        if inbox.find(self.store.reader, work.id).status != "pending":
            return "moved"
        return self._propose(task, "review", review, reviewer)

    def _move(self, task: Task, work: Proposal, last: Proposal) -> JobState:
        """Proposes what follows approved work that is not merged: the merge, or the close."""
        done = Execution.model_validate(work.result)
        checklist = [ChecklistItem(item=f"Work approved by {work.decided_by}", checked=True)]
        merger = self._team.one("merge", task) if done.artifacts else None
        if merger:
            move = self._merged_by(merger, task, work, last)
        else:
            move = self._own_move(done)
            checklist += [
                ChecklistItem(item=f"`{run.command}` passes", checked=run.passed)
                for run in (done.tests if work.measured else ())
            ]
        if done.tests_passed is False:
            checklist.append(ChecklistItem(item="The worker says that its tests pass"))
        reason = move.reason or work.close_reason
        move = move.model_copy(
            update={"reason": reason, "checklist": (*checklist, *move.checklist)}
        )
        findings = Findings(one_line=work.summary_line)
        capability = "merge" if merger else "propose_move"
        return self._propose(task, capability, move, merger, findings, goes_on=True)

    def _merged_by(self, merger: Manifest, task: Task, work: Proposal, last: Proposal) -> Move:
        self._progress.show("working")
        request = {"execution": work.result, "feedback": _feedback(last)}
        move, touched = self._calls.write(merger, "merge", task, request)
        assert isinstance(move, Move)
        resolved = sorted({*touched, *last.result.get("resolved", ())})
        return move.model_copy(update={"resolved": tuple(resolved)})

    def _own_move(self, done: Execution) -> Move:
        stage = "integration" if done.artifacts else "closed"
        move: Result = Move.model_validate({"to_stage": stage})
        if self._worker.can("propose_move"):
            request = {"execution": done.to_json(), "to_stage": stage}
            move = self._calls.ask(self._worker, "propose_move", request)
        assert isinstance(move, Move)
        return move.model_copy(update={"commit": done.commit})

    def _leave(self, task: Task | None) -> JobState:
        if task is None or task.closed or task.status == "open":
            self._calls.workspace.remove()
        self._progress.show("idle")
        self._progress.tell(f"{task.status if task else 'gone'}")
        return "pushed" if task and task.is_pushed else "done"

    def fail(self, error: OaError) -> None:
        """Records a failure where a person sees it, and where the next try finds it."""
        error.task_id = self.task_id
        self._progress.show_failure(error)

    def _propose(
        self,
        task: Task,
        capability: str,
        result: Result,
        by: Manifest | None = None,
        findings: Findings | None = None,
        *,
        goes_on: bool = False,
    ) -> JobState:
        """Proposes as a member of the team. With `goes_on`, this worker acts on the outcome."""
        store = self.store.acting_as(actor_for(by or self._worker))
        if freshness.basis(store.board().tasks.get(task.id)) != freshness.basis(task):
            self._progress.tell(f"changed meanwhile, so that {capability} is not proposed")
            return "moved"
        is_implied = store.actor == self.store.actor and capability != "validate"
        proposal = submitting.propose_result(
            store,
            capability,
            task.id,
            result,
            by_runner=True,
            for_worker=self._worker.worker_id if goes_on and not is_implied else None,
            findings=findings,
        )
        self._progress.tell(f"{proposal.worker} proposed a {proposal.gist} ({proposal.id})")
        if capability != "validate":
            self._progress.show("idle")
        return "moved"


def _feedback(last: Proposal | None) -> str | None:
    """Returns why a person or a validator sent the last thing back."""
    if last and isinstance(verdict := last.typed, Validation):
        return objection(verdict)
    return last.feedback if last and last.status != "approved" else None


def _is_the_mergers(last: Proposal) -> bool:
    """Tells whether the merging worker goes next: after a conflict, or a rejected fix of one."""
    if last.given_back:  # A pull request objects to the work, not to how it was merged.
        return False
    return bool(last.conflicted or (last.status == "rejected" and last.result.get("resolved")))
