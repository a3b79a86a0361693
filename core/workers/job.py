"""Takes one task through a worker's phases, from its plan to its integration.

Where it stands is read from the board and the proposals each time, so a run that was killed
resumes with no state of its own.
"""

from collections.abc import Callable
from typing import Literal

from oa_tui.core.actor import Actor
from oa_tui.core.draft import Draft
from oa_tui.core.errors import OaError, invalid
from oa_tui.core.manifests.model import Manifest
from oa_tui.core.models.base import Json
from oa_tui.core.models.config import ProjectConfig
from oa_tui.core.models.task import Task
from oa_tui.core.proposals import inbox, standing, submitting
from oa_tui.core.proposals.model import ChecklistItem, Execution, Move, Plan, Proposal, Result, Step
from oa_tui.core.storage import ledger
from oa_tui.core.store import Store
from oa_tui.core.text import headline, some
from oa_tui.core.workers import package
from oa_tui.core.workers.adapter import Adapter
from oa_tui.core.workers.progress import Progress
from oa_tui.core.workers.workspace import Workspace
from oa_tui.core.workflows.branches import commit_message

Standing = Literal["moved", "waiting", "done"]


def actor_for(worker: Manifest) -> Actor:
    return Actor(worker.worker_id, f"worker-{worker.worker_id}")


class Job:
    def __init__(
        self,
        store: Store,
        config: ProjectConfig,
        worker: Manifest,
        reviewers: list[Manifest],
        task_id: str,
        run_ends: float,
        say: Callable[[str], None],
    ) -> None:
        self.store, self.task_id = store.acting_as(actor_for(worker)), task_id
        self._config, self._worker, self._reviewers = config, worker, reviewers
        self._run_ends, self._progress = run_ends, Progress(self.store, task_id, say)
        self._workspace = Workspace(store.project, task_id, config.default_branch)

    def advance(self) -> Standing:
        """Does the next thing that needs no person."""
        # Under the lock, as a decision is written to two files.
        task, history = self.store.apply(self._look)
        mine = [p for p in history if p.session == self.store.actor.session]
        last = mine[-1] if mine else None
        if task is None or task.status not in ("open", "in_progress") or self._is_anothers(task):
            return self._leave(task)
        if last and last.status == "pending":
            if last.capability == "execute" and (reviewer := self._reviewer(task, last, history)):
                return self._review(task, reviewer, last)
            return "waiting"
        if self.store.board().unfinished_children(task.id):
            return self._leave(task)
        plans = [p for p in mine if (p.capability, p.status) == ("plan", "approved")]
        plan = plans[-1] if plans and not plans[-1].result.get("subtasks") else None
        feedback = last.feedback if last and last.status != "approved" else None
        if task.status == "open" or plan is None:
            return self._plan(task, feedback)
        if last and (last.capability, last.status) == ("execute", "approved"):
            return self._move(task, last)
        return self._execute(task, Plan.model_validate(plan.result), feedback)

    def _look(self, draft: Draft) -> tuple[Task | None, list[Proposal]]:
        """Returns the task and its proposals, each with its status as of now."""
        board = draft.board
        history = [p for p in inbox.everything(draft.reader) if p.task_id == self.task_id]
        current = [p.model_copy(update={"status": standing.standing(board, p)}) for p in history]
        return board.tasks.get(self.task_id), current

    def _is_anothers(self, task: Task) -> bool:
        if task.status == "in_progress":
            return not self.store.actor.is_behind(task.assignee, task.session)
        return task.priority == 0 or task.assignee not in (None, self._worker.worker_id)

    def _plan(self, task: Task, feedback: str | None) -> Standing:
        self._progress.show_plan(task, ())
        plan: Result = Plan(steps=(Step(step=1, action=task.title),))
        if self._worker.can("plan"):
            plan = self._ask(self._worker, "plan", {"feedback": feedback})
        assert isinstance(plan, Plan)
        self._progress.show_plan(task, plan.steps)
        return self._propose(task, "plan", plan)

    def _execute(self, task: Task, plan: Plan, feedback: str | None) -> Standing:
        if not self._worker.can("execute"):
            raise invalid(
                f"{self._worker.worker_id} cannot execute.", "Release the task to another worker."
            )
        self._progress.show_plan(task, plan.steps, at=1)
        adapter, workspace = self._adapter(self._worker), self._workspace
        workspace.catch_up()
        request = {"plan": plan.to_json(), "feedback": feedback, "last_error": self._last_error()}
        self._progress.follows_steps = True
        try:
            claimed = adapter.call(
                "execute", self._request(request | {"conflicts": workspace.conflicts()})
            )
        finally:
            self._progress.follows_steps = False
        assert isinstance(claimed, Execution)
        if claimed.status != "completed":
            raise invalid(
                f"The worker's status is {claimed.status}: {claimed.summary}",
                "Run `oa work` to try again.",
            )
        workspace.check(self._worker.limits)
        if conflicts := workspace.conflicts():
            reason = f"The worker left conflict markers in {some(conflicts)}."
            raise invalid(reason, "Run `oa work` to try again.", check="conflict_markers")
        commit = workspace.repo.commit_work(commit_message(task, claimed.summary))
        try:
            workspace.tidy()
            tests = adapter.test()
        finally:
            workspace.tidy()
        measured: Json = {"artifacts": workspace.artifacts(), "diff": workspace.diff()}
        measured |= {"commit": commit, "tests": tests, "tests_passed": True if tests else None}
        self._progress.show_plan(task, plan.steps, at=len(plan.steps) + 1)
        return self._propose(task, "execute", claimed.model_copy(update=measured))

    def _reviewer(self, task: Task, work: Proposal, history: list[Proposal]) -> Manifest | None:
        if any(p.capability == "review" and p.created_at > work.created_at for p in history):
            return None
        return next((reviewer for reviewer in self._reviewers if reviewer.suits(task)), None)

    def _review(self, task: Task, reviewer: Manifest, work: Proposal) -> Standing:
        review = self._ask(reviewer, "review", {"execution": work.result})
        return self._propose(task, "review", review, reviewer)

    def _move(self, task: Task, work: Proposal) -> Standing:
        done = Execution.model_validate(work.result)
        stage = "integration" if done.artifacts else "closed"
        checklist = [ChecklistItem(item=f"Work approved by {work.decided_by}", checked=True)]
        checklist += [
            ChecklistItem(item=f"`{run.command}` passes", checked=run.passed) for run in done.tests
        ]
        move: Result = Move.model_validate({"to_stage": stage})
        if self._worker.can("propose_move"):
            move = self._ask(
                self._worker, "propose_move", {"execution": work.result, "to_stage": stage}
            )
        assert isinstance(move, Move)
        ours = {"commit": done.commit, "reason": move.reason or headline(done.summary) or None}
        return self._propose(
            task,
            "propose_move",
            move.model_copy(update=ours | {"checklist": (*checklist, *move.checklist)}),
        )

    def _leave(self, task: Task | None) -> Standing:
        if task is None or task.closed or task.status == "open":
            self._workspace.remove()
        self._progress.show("idle")
        self._progress.tell(f"{task.status if task else 'gone'}")
        return "done"

    def fail(self, error: OaError) -> None:
        """Records a failure where a person sees it, and where the next try finds it."""
        error.task_id = self.task_id
        self._progress.tell(f"{error.error}: {error.reason}")
        self.store.apply(
            lambda draft: draft.note(
                "work.failed", error.reason, self.task_id, error=error.to_json()
            )
        )
        self._progress.show("stalled")

    def _last_error(self) -> Json | None:
        for entry in ledger.of_task(self.store.project.ledger, self.task_id):
            if entry.event in ("work.failed", "proposal.created"):
                error: Json | None = entry.error
                return error
        return None

    def _adapter(self, worker: Manifest) -> Adapter:
        return Adapter(
            self.store.project,
            self._config,
            worker,
            self._workspace.open(),
            self._progress.relay,
            self._run_ends,
        )

    def _request(self, more: Json) -> Json:
        return {"task_id": self.task_id, "package": package.build(self.store, self.task_id)} | more

    def _ask(self, worker: Manifest, capability: str, more: Json) -> Result:
        """Calls a capability that should change no files, and drops whatever it writes."""
        adapter = self._adapter(worker)
        try:
            return adapter.call(capability, self._request(more))
        finally:
            self._workspace.tidy()

    def _propose(
        self, task: Task, capability: str, result: Result, by: Manifest | None = None
    ) -> Standing:
        store = self.store.acting_as(actor_for(by or self._worker))
        if standing.basis(store.board().tasks.get(task.id)) != standing.basis(task):
            self._progress.tell(f"changed meanwhile, so that {capability} is not proposed")
            return "moved"
        proposal = submitting.propose_result(store, capability, task.id, result, by_runner=True)
        self._progress.tell(f"{proposal.worker} proposed a {proposal.gist} ({proposal.id})")
        self._progress.show("idle")
        return "moved"
