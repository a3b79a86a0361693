"""Asks the team's validators, summarizer and learner about a plan or about finished work.

None of them can stop a task by failing. The failure becomes a check that the person reads.
"""

from collections.abc import Callable
from dataclasses import dataclass

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.model import Json
from oa_tui.core.tasks.task import Task
from oa_tui.core.work.manifests.model import Manifest, Part
from oa_tui.core.workers.calls import TeamCalls
from oa_tui.core.workers.proposals.model import (
    Check,
    Findings,
    Learnings,
    Result,
    TaskSummary,
    Validation,
)
from oa_tui.core.workers.team import Team

ON_THE_PLAN, ON_THE_WORK = "move_to_current", "move_to_integration"
"""The `action` that a validator is asked about."""


@dataclass
class Opinions:
    """Collects what the team says of one plan, or of one round of work."""

    calls: TeamCalls
    team: Team
    task: Task
    about: Json
    """The plan or the execution, as the request holds it."""
    tell: Callable[[str], None]
    checks: tuple[Check, ...] = ()

    def validate(self, action: str) -> list[tuple[Manifest, Validation]]:
        """Returns each validator's verdict, and adds it to the checks."""
        verdicts = []
        for worker in self.team.every("validate", self.task):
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
        if worker := self.team.one("summarize", self.task):
            if isinstance(summary := self._ask(worker, "summarize"), TaskSummary):
                found["one_line"] = summary.one_line
        if worker := self.team.one("document_learnings", self.task):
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
