"""Calls the members of a team in one task's workspace: for their work, and for their opinions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import some
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.storage import ledger
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task
from oa_tui.core.work.branches import commit_message
from oa_tui.core.work.manifests.model import Manifest, Part
from oa_tui.core.work.running import CommandRunner
from oa_tui.core.work.sandbox import bubblewrap
from oa_tui.core.workers import package
from oa_tui.core.workers.adapter import Adapter
from oa_tui.core.workers.proposals.model import (
    Check,
    Execution,
    Findings,
    Learnings,
    MergeMove,
    Result,
    TaskSummary,
    TestResult,
    Validation,
)
from oa_tui.core.workers.team import Team
from oa_tui.core.workers.workspace import WorkerWorkspace

ON_THE_PLAN, ON_THE_WORK = "move_to_current", "move_to_integration"
"""The `action` that a validator is asked about."""


class MeasuredWork(NamedTuple):
    """Holds a worker's answer, with the commit, diff and tests as we found them."""

    result: Execution | MergeMove
    touched: list[str]
    """The files that were in conflict, or that this call changed."""


@dataclass
class TeamCalls:
    """Makes the calls to a team's workers for one task."""

    store: Store
    config: ProjectConfig
    team: Team
    task_id: str
    relay: Callable[[str], None]
    run_ends: float

    def __post_init__(self) -> None:
        project, branch = self.store.project, self.config.default_branch
        self.workspace = WorkerWorkspace(project, self.task_id, branch)

    def ask(self, worker: Manifest, capability: str, more: Json) -> Result:
        """Calls a capability that should change no files, and keeps aside whatever it writes."""
        self._open()
        try:
            if "execution" in more:
                self.workspace.set_up(self._commands(self.team.worker))
            return self._call(worker, capability, more)
        finally:
            self.workspace.tidy()

    def write(self, worker: Manifest, capability: str, task: Task, more: Json) -> MeasuredWork:
        """Calls `execute` or `merge` on the latest code, then commits and tests what it wrote."""
        if trouble := self.workspace.fetch():
            self.relay(trouble)
        workspace, holder = self._open(), self.team.worker
        tester = bubblewrap.strictest([holder, worker])
        conflicts = sorted({*workspace.catch_up(), *workspace.conflicts()})
        self.workspace.set_up(self._commands(tester))
        before = workspace.repo.run("rev-parse", "HEAD")
        more = more | {"conflicts": conflicts, "last_error": self._last_error()}
        claimed = self._call(worker, capability, more)
        assert isinstance(claimed, Execution | MergeMove)
        if isinstance(claimed, Execution) and claimed.status != "completed":
            reason = f"The worker's status is {claimed.status}: {claimed.summary}"
            raise invalid(reason, "Run `oa work` to try again.")
        workspace.check(holder.limits)
        if left := workspace.conflicts():
            reason = f"{worker.worker_id} left conflict markers in {some(left)}."
            raise invalid(reason, "Run `oa work` to try again.", check="conflict_markers")
        commit = workspace.commit(commit_message(task, claimed.summary))
        measured = self._test(tester, claimed) | {"commit": commit, "diff": workspace.diff()}
        touched = sorted({*conflicts, *workspace.changed_since(before)})
        return MeasuredWork(claimed.model_copy(update=measured), touched)

    def _test(self, tester: Manifest, claimed: Execution | MergeMove) -> Json:
        """Runs the project's tests. A worker's word counts only when it says that tests failed."""
        try:
            self.workspace.tidy()
            self.workspace.set_up(self._commands(tester))
            remedy = "Run `oa work` again to send the failure back to the worker."
            runs = self._commands(tester).test("the worker's changes", remedy)
        finally:
            self.workspace.tidy()
        ours = [TestResult(command=run.command, passed=True, output=run.output) for run in runs]
        admitted = [run for run in claimed.tests if not run.passed]
        passed = True if ours else None
        if admitted or claimed.tests_passed is False:
            passed = False
        return {"tests": (*ours, *admitted), "tests_passed": passed}

    def _open(self) -> WorkerWorkspace:
        self.workspace.open(self.store.board())
        if any(member.limits.sandbox for member in self.team.members):
            self.workspace.drop_foreign_submodules()  # A killed run could not.
        self.workspace.tidy()
        return self.workspace

    def _commands(self, worker: Manifest) -> CommandRunner:
        return CommandRunner(
            self.store.project,
            self.config,
            self.workspace.top,
            worker,
            self.relay,
            self.run_ends,
            self.workspace.drop_foreign_submodules,
        )

    def _call(self, worker: Manifest, capability: str, more: Json) -> Result:
        request = {"task_id": self.task_id, "package": package.build(self.store, self.task_id)}
        try:
            return Adapter(worker, self._commands(worker)).call(capability, request | more)
        except OaError as error:
            error.details.setdefault("worker", worker.worker_id)
            raise

    def _last_error(self) -> Json | None:
        """Returns the failure that came after the task's latest proposal, if one did."""
        for entry in ledger.of_task(self.store.project.ledger, self.task_id):
            if entry.event in ("work.failed", "merge.failed", "proposal.created"):
                return entry.error
        return None


@dataclass
class Opinions:
    """Collects what the team says of one plan, or of one round of work.

    No member can stop a task by failing here. The failure becomes a check that the person reads.
    """

    calls: TeamCalls
    task: Task
    about: Json
    """The plan or the execution, as the request holds it."""
    tell: Callable[[str], None]
    checks: tuple[Check, ...] = ()

    def validate(self, action: str) -> list[tuple[Manifest, Validation]]:
        """Returns each validator's verdict, and adds it to the checks."""
        verdicts = []
        for worker in self.calls.team.every("validate", self.task):
            verdict = self._ask(worker, "validate", {"action": action})
            if isinstance(verdict, Validation):
                verdicts.append((worker, verdict.model_copy(update={"action": action})))
                reason = objection(verdict) if verdict.result == "fail" else verdict.recommendation
                self.checks += (
                    Check(check=worker.worker_id, status=verdict.result, reason=reason),
                )
        return verdicts

    def on_finished_work(self) -> Findings:
        """Asks for the summary and the learnings, and returns them with the checks so far."""
        found: Json = {}
        if worker := self.calls.team.one("summarize", self.task):
            if isinstance(summary := self._ask(worker, "summarize"), TaskSummary):
                found["one_line"] = summary.one_line
        if worker := self.calls.team.one("document_learnings", self.task):
            learnt = self._ask(worker, "document_learnings")
            if isinstance(learnt, Learnings) and learnt.learnings:
                found |= {"learnings": learnt.learnings, "learner": worker.worker_id}
        return Findings(checks=self.checks, **found)

    def _ask(self, worker: Manifest, part: Part, more: Json | None = None) -> Result | None:
        capability = worker.capability_for(part) or part
        try:
            return self.calls.ask(worker, capability, self.about | (more or {}))
        except OaError as error:
            reason = f"Its {capability} failed: {error.reason}"
            self.tell(f"{worker.worker_id}: {reason}")
            # Work that a validation worker could not check must not be approved by rule.
            is_its_job = part == "validate" and not worker.can("execute")
            check = Check(
                check=worker.worker_id, status="fail" if is_its_job else "warn", reason=reason
            )
            self.checks += (check,)
            return None


def objection(verdict: Validation) -> str:
    """Words a failed validation as feedback."""
    failed = (check for check in verdict.checks if check.status == "fail")
    lines = [" ".join(filter(None, (f"{c.check}:", c.reason, c.remediation))) for c in failed]
    return "\n".join([*lines, verdict.recommendation or ""]).strip() or "The validation failed."
