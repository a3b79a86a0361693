"""Calls the members of a team in one task's workspace, and keeps or drops what they write."""

from collections.abc import Callable
from typing import NamedTuple

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import some
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.storage import ledger
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task
from oa_tui.core.work.branches import commit_message
from oa_tui.core.work.manifests.model import Manifest
from oa_tui.core.work.running import CommandRunner
from oa_tui.core.work.sandbox import bubblewrap
from oa_tui.core.workers import package
from oa_tui.core.workers.adapter import Adapter
from oa_tui.core.workers.proposals.model import Execution, Merge, Result, TestRun
from oa_tui.core.workers.team import Team
from oa_tui.core.workers.workspace import WorkerWorkspace


class MeasuredWork(NamedTuple):
    """Holds a worker's answer, with the commit, diff and tests as we found them."""

    result: Execution | Merge
    touched: list[str]
    """The files that were in conflict, or that this call changed."""


class TeamCalls:
    """Makes the calls to a team's workers for one task."""

    def __init__(
        self,
        store: Store,
        config: ProjectConfig,
        team: Team,
        task_id: str,
        relay: Callable[[str], None],
        run_ends: float,
    ) -> None:
        self._store, self._config, self._team, self._task_id = store, config, team, task_id
        self._relay, self._run_ends = relay, run_ends
        self.workspace = WorkerWorkspace(store.project, task_id, config.default_branch)

    def ask(self, worker: Manifest, capability: str, more: Json) -> Result:
        """Calls a capability that should change no files, and keeps aside whatever it writes."""
        self._open()
        try:
            if "execution" in more:
                self._set_up(self._team.worker)
            return self._call(worker, capability, more)
        finally:
            self.workspace.tidy()

    def write(self, worker: Manifest, capability: str, task: Task, more: Json) -> MeasuredWork:
        """Calls `execute` or `merge` on the latest code, then commits and tests what it wrote."""
        if trouble := self.workspace.fetch():
            self._relay(trouble)
        workspace, holder = self._open(), self._team.worker
        tester = bubblewrap.strictest([holder, worker])
        conflicts = sorted({*workspace.catch_up(), *workspace.conflicts()})
        self._set_up(tester)
        before = workspace.repo.run("rev-parse", "HEAD")
        more = more | {"conflicts": conflicts, "last_error": self._last_error()}
        claimed = self._call(worker, capability, more)
        assert isinstance(claimed, Execution | Merge)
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

    def _test(self, tester: Manifest, claimed: Execution | Merge) -> Json:
        """Runs the project's tests. A worker's word counts only when it says that tests failed."""
        try:
            self.workspace.tidy()
            self._set_up(tester)
            remedy = "Run `oa work` again to send the failure back to the worker."
            runs = self._commands(tester).test("the worker's changes", remedy)
        finally:
            self.workspace.tidy()
        ours = [TestRun(command=run.command, passed=True, output=run.output) for run in runs]
        admitted = [run for run in claimed.tests if not run.passed]
        passed = True if ours else None
        if admitted or claimed.tests_passed is False:
            passed = False
        return {"tests": (*ours, *admitted), "tests_passed": passed}

    def _open(self) -> WorkerWorkspace:
        self.workspace.open(self._store.board())
        if any(member.limits.sandbox for member in self._team.members):
            self.workspace.drop_foreign_submodules()  # A killed run could not.
        self.workspace.tidy()
        return self.workspace

    def _set_up(self, worker: Manifest) -> None:
        self.workspace.set_up(self._commands(worker))

    def _commands(self, worker: Manifest) -> CommandRunner:
        return CommandRunner(
            self._store.project,
            self._config,
            self.workspace.top,
            worker,
            self._relay,
            self._run_ends,
            self.workspace.drop_foreign_submodules,
        )

    def _call(self, worker: Manifest, capability: str, more: Json) -> Result:
        request = {"task_id": self._task_id, "package": package.build(self._store, self._task_id)}
        try:
            return Adapter(worker, self._commands(worker)).call(capability, request | more)
        except OaError as error:
            error.details.setdefault("worker", worker.worker_id)
            raise

    def _last_error(self) -> Json | None:
        """Returns the failure that came after the task's latest proposal, if one did."""
        for entry in ledger.of_task(self._store.project.ledger, self._task_id):
            if entry.event in ("work.failed", "merge.failed", "proposal.created"):
                return entry.error
        return None
