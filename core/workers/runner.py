"""Implements `oa work`: gives one worker its tasks, one at a time, within the run's limits."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Literal

from oa_tui.core.errors import OaError, invalid
from oa_tui.core.files import lock
from oa_tui.core.files.names import file_name
from oa_tui.core.git.repo import Repo
from oa_tui.core.manifests import registry
from oa_tui.core.manifests.model import Manifest
from oa_tui.core.manifests.registry import Registry
from oa_tui.core.models.base import Json
from oa_tui.core.proposals import inbox, proposalfile, standing
from oa_tui.core.rules import ready
from oa_tui.core.store import Store
from oa_tui.core.workers import sandbox, trust, workspace
from oa_tui.core.workers.job import Job, actor_for

_POLL = 0.25

StopReason = Literal[
    "", "maxRuntimeMinutes", "maxTasksPerRun", "nothing to do", "waiting for a person", "a failure"
]
"""Why a run ended. It is empty while the run goes on."""


@dataclass
class Report:
    finished: list[str] = field(default_factory=list)
    failures: list[OaError] = field(default_factory=list)
    waiting: str | None = None
    stopped: StopReason = ""

    def to_json(self) -> Json:
        failure = self.failures[0].to_json() if self.failures else {}
        errors = [error.to_json() for error in self.failures]
        return failure | {
            "finished": self.finished,
            "waiting": self.waiting,
            "stopped": self.stopped,
            "errors": errors,
        }


class Runner:
    """Drives one worker. It reads manifests and commands once, so it runs only what was agreed."""

    def __init__(self, store: Store, worker_id: str | None, say: Callable[[str], None]) -> None:
        self._store, self._say = store, say
        self._config = store.reader.config()
        self._registry = registry.load(store.project)
        self.worker = _choose(self._registry, worker_id)
        reviewers = self._registry.runnable("review")
        self._reviewers = [
            w for w in reviewers if w.worker_type == "review_worker" and w is not self.worker
        ]
        self.commands = trust.describe(self._config, [self.worker, *self._reviewers])
        Repo(store.project.root).require()
        if any(worker.limits.sandbox for worker in (self.worker, *self._reviewers)):
            sandbox.require()

    def run(self, *, once: bool, only: str | None = None) -> Report:
        project, name = self._store.project, self.worker.worker_id
        if not trust.is_granted(project, name, self.commands):
            reason = f"These commands from the repository have not been agreed to:\n{self.commands}"
            raise OaError(
                "permission_denied",
                reason,
                "Run `oa work` in a terminal, or add --yes.",
                check="trust",
            )
        project.make_local()
        (project.local / "work").mkdir(exist_ok=True)
        busy = OaError("conflict", f"Another `oa work` is driving {name}.", "Stop that one first.")
        with lock.locked(project.local / "work" / f"{name}.lock", 0, busy):
            self._sweep()
            return self._loop(once=once, only=only)

    def _sweep(self) -> None:
        """Removes the workspaces of tasks that were finished while no runner was watching."""
        project, tasks = self._store.project, self._store.board().tasks
        for task_id in {proposal.task_id for proposal in inbox.everything(self._store.reader)}:
            if workspace.place(project, task_id).exists():
                with ExitStack() as locks:
                    finished = task_id not in tasks or tasks[task_id].closed
                    if finished and self._take([task_id], locks):
                        workspace.Workspace(project, task_id, self._config.default_branch).remove()

    def _loop(self, *, once: bool, only: str | None) -> Report:
        report, ends = Report(), time.monotonic() + self._config.max_runtime_minutes * 60
        seen: set[str] = set()
        while not report.stopped:
            with ExitStack() as locks:
                if time.monotonic() >= ends:
                    report.stopped = "maxRuntimeMinutes"
                elif len(seen) >= self._config.max_tasks_per_run:
                    report.stopped = "maxTasksPerRun"
                elif task_id := self._take(self._tasks(seen, only), locks):
                    seen.add(task_id)
                    self._drive(task_id, report, ends, once=once)
                elif once or (only and seen):
                    report.stopped = "nothing to do"
                else:
                    time.sleep(_POLL * 4)
        return report

    def _take(self, task_ids: list[str], locks: ExitStack) -> str | None:
        """Locks and returns the first task that no other runner has, as each has one workspace."""
        for task_id in task_ids:
            path = self._store.project.local / "work" / file_name(task_id, ".task-lock")
            try:
                locks.enter_context(lock.locked(path, 0))
            except OaError as error:
                if error.check != "lock":
                    raise
            else:
                return task_id
        return None

    def _drive(self, task_id: str, report: Report, ends: float, *, once: bool) -> None:
        job = Job(self._store, self._config, self.worker, self._reviewers, task_id, ends, self._say)
        try:
            while time.monotonic() < ends:
                reached = job.advance()
                if reached == "done":
                    report.finished.append(job.task_id)
                    return
                if reached == "waiting":
                    if once:
                        report.waiting, report.stopped = job.task_id, "waiting for a person"
                        return
                    self._until_something_changes(ends)
            report.waiting = job.task_id
        except OaError as error:
            job.fail(error)
            report.failures.append(error)
            # Its claim stands, so a person has to look before the worker can take another.
            if any(task.id == job.task_id for task in self._store.board().in_progress):
                report.stopped = "a failure"

    def _until_something_changes(self, ends: float) -> None:
        reader = self._store.reader
        before = (reader.tasks(), proposalfile.load_all(reader))
        give_up = min(ends, time.monotonic() + 5)
        while time.monotonic() < give_up:
            if (reader.tasks(), proposalfile.load_all(reader)) != before:
                return
            time.sleep(_POLL)

    def _tasks(self, seen: set[str], only: str | None) -> list[str]:
        """Lists the tasks to try: those the worker holds, those it proposed on, then others."""
        board, actor = self._store.board(), actor_for(self.worker)
        others = [w for w in self._registry.workers.values() if w.command]
        pending = [
            p for p in inbox.listing(self._store) if standing.standing(board, p) == "pending"
        ]
        begun = {p.task_id for p in pending if p.session == actor.session}
        planned = {p.task_id for p in pending if p.capability == "plan"} - begun
        held = [t for t in board.in_progress if actor.is_behind(t.assignee, t.session)]
        free = [
            t
            for t in board.unfinished
            if ready.can_start(board, t)
            and self.worker in registry.best_for(others, t)
            and (t.assignee or t.id not in planned)
        ]
        tasks = [task.id for task in (*held, *sorted(free, key=lambda task: task.id not in begun))]
        if only and only not in tasks and not seen:
            reason = f"{board.task(only).label} is not a task that {actor.name} can take now."
            raise invalid(
                reason,
                "It must be ready, not P0, and assigned to the worker or of its kind.",
                task_id=only,
            )
        return [key for key in tasks if key not in seen and only in (None, key)]


def _choose(known: Registry, worker_id: str | None) -> Manifest:
    if worker_id is None:
        worker_id = _only_candidate(known)
    worker = known.get(worker_id)
    if worker.status != "active" or not worker.command:
        cause = "has no command" if worker.status == "active" else f"is {worker.status}"
        raise invalid(f"The worker {worker_id} {cause}.", "Change its manifest.")
    return worker


def _only_candidate(known: Registry) -> str:
    """Returns the one worker that could run, else a broken one, whose fault is then reported."""
    candidates = [w.worker_id for w in known.runnable("execute") or known.runnable("plan")]
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        reason = f"Several workers could run: {', '.join(candidates)}."
    elif known.problems:
        return min(known.problems)
    else:
        reason = "No active worker has a command."
    raise invalid(reason, "Name one, as in `oa work NAME`; `oa workers add` registers one.")
