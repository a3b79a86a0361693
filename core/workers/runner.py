"""Implements `oa work`: gives one worker its tasks, one at a time, within the run's limits."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from oa_tui.core.base.checkouts import FOLDER
from oa_tui.core.base.errors import OaError, conflict, invalid
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import lock
from oa_tui.core.base.model import Json
from oa_tui.core.base.processes import wait_until
from oa_tui.core.git.repo import Repo
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions.failures import of as failures_of
from oa_tui.core.sessions.status import State
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import trust
from oa_tui.core.work.manifests import registry
from oa_tui.core.work.manifests.model import Manifest, runner_session
from oa_tui.core.work.manifests.registry import Registry
from oa_tui.core.work.sandbox import bubblewrap
from oa_tui.core.work.worktree import place_in_format_2
from oa_tui.core.workers import progress, runs
from oa_tui.core.workers.job import JobState, TaskJob, actor_for
from oa_tui.core.workers.proposals import freshness, handover, inbox
from oa_tui.core.workers.team import Team
from oa_tui.core.workers.workspace import WorkerWorkspace

_POLL = 0.25

StopReason = Literal[
    "",
    "maxRuntimeMinutes",
    "maxTasksPerRun",
    "nothing to do",
    "waiting for a person",
    "a failure",
    "asked to stop",
]
"""Why a run ended. It is empty while the run goes on."""


@dataclass
class RunReport:
    """What a run of `oa work` finished, what failed, and why it stopped."""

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
        self._registry = registry.load(store.project)
        self.worker = _choose(self._registry, worker_id)
        self._team = Team(self._registry, self.worker)
        Repo(store.project.root).require()
        self._require_safe_to_run()

    def require_consent(self) -> None:
        """Refuses unless the person has answered for the whole team. It then runs as agreed."""
        project = self._store.project
        self._config = trust.before_work(self._store, "work", self._team.members)
        for member in self._team.members:
            self._registry.workers[member.worker_id] = trust.as_agreed(project, member)
        self.worker = self._registry.workers[self.worker.worker_id]
        self._team = Team(self._registry, self.worker)
        self._require_safe_to_run()

    def _require_safe_to_run(self) -> None:
        for member in self._team.members:
            if member.limits.sandbox:
                bubblewrap.require()
            else:
                _require_out_of_agents_reach(self._store.project, member)

    def run(self, *, once: bool, only: str | None = None) -> RunReport:
        project, name, report = self._store.project, self.worker.worker_id, RunReport()
        self.require_consent()
        if not self.worker.takes_tasks:
            self._say(f"{name} neither plans nor executes. The run of a worker that does calls it.")
        project.make_local()
        busy = conflict(f"Another `oa work` is driving {name}.", "Stop that one first.")
        with lock.locked(project.local / "work" / f"{name}.lock", 0, busy):
            try:
                if not once:
                    self._show("idle")
                with runs.recorded(project, name):
                    self._sweep()
                    self._loop(report, once=once, only=only)
            except runs.StopAsked:
                report.stopped = "asked to stop"
                self._show("ended")
        return report

    def _show(self, state: State) -> None:
        session, store = runner_session(self.worker.worker_id), self._store
        fields = progress.state_fields(state)
        store.acting_as(actor_for(self.worker)).apply(
            lambda draft: draft.set_session(session, fields, "mirror")
        )

    def _sweep(self) -> None:
        """Removes the workspaces of tasks that were finished while no runner was watching."""
        project, tasks = self._store.project, self._store.board().tasks
        for task_id in {proposal.task_id for proposal in inbox.everything(self._store.reader)}:
            places = project.worktree_for(task_id), place_in_format_2(project, task_id)
            finished = task_id not in tasks or tasks[task_id].closed
            with ExitStack() as locks:
                if finished and any(map(Path.exists, places)) and self._take([task_id], locks):
                    WorkerWorkspace(project, task_id, self._config.default_branch).remove()

    def _loop(self, report: RunReport, *, once: bool, only: str | None) -> None:
        ends = time.monotonic() + self._config.max_runtime_minutes * 60
        seen: set[str] = set()
        failed: set[str] = set()
        pushed: set[str] = set()
        while not report.stopped:
            if sent_back := pushed and pushed & self._to_work_on():
                seen, pushed = seen - sent_back, pushed - sent_back
            if retried := failed and failed - self._still_failed():
                seen, failed = seen - retried, failed - retried
            with ExitStack() as locks:
                if time.monotonic() >= ends:
                    report.stopped = "maxRuntimeMinutes"
                elif len(seen) >= self._config.max_tasks_per_run:
                    report.stopped = "maxTasksPerRun"
                elif task_id := self._take(self._tasks(seen, only), locks):
                    reached = self._drive(task_id, report, ends, once=once)
                    if reached != "later" or only:
                        seen.add(task_id)
                    if reached is None:
                        failed.add(task_id)
                    elif reached == "pushed":
                        pushed.add(task_id)
                elif once or (only and seen):
                    report.stopped = "nothing to do"
                else:
                    time.sleep(_POLL * 4)

    def _to_work_on(self) -> set[str]:
        return {task.id for task in self._store.board().unfinished if not task.in_review}

    def _still_failed(self) -> set[str]:
        """Returns the tasks whose failure no one has cleared by asking for another try."""
        session = self._store.dry_run(Draft.session, runner_session(self.worker.worker_id))
        return {failure.task_id for failure in failures_of(session)}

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

    def _drive(
        self, task_id: str, report: RunReport, ends: float, *, once: bool
    ) -> JobState | None:
        """Takes a task as far as it goes. Returns where that is, or None after a failure."""
        job = TaskJob(self._store, self._config, self._team, task_id, ends, self._say)
        try:
            while time.monotonic() < ends:
                reached = job.advance()
                if reached in ("done", "pushed") and task_id not in report.finished:
                    report.finished.append(task_id)
                if reached in ("done", "pushed", "later"):
                    return reached
                if reached == "waiting":
                    if once:
                        report.stopped = "waiting for a person"
                        break
                    self._until_something_changes(ends)
        except OaError as error:
            job.fail(error)
            report.failures.append(error)
            # Its claim stands, so a person has to look before the worker can take another.
            if any(task.id == task_id for task in self._store.board().in_progress):
                report.stopped = "a failure"
            return None
        report.waiting = task_id
        return "waiting"

    def _until_something_changes(self, ends: float) -> None:
        reader = self._store.reader
        before = (reader.tasks(), inbox.load_all(reader))
        seconds = min(5, ends - time.monotonic())
        wait_until(lambda: (reader.tasks(), inbox.load_all(reader)) != before, seconds, _POLL)

    def _tasks(self, seen: set[str], only: str | None) -> list[str]:
        """Lists the tasks to try: those the worker holds, those it proposed on, then others."""
        board, actor = self._store.board(), actor_for(self.worker)
        proposals = inbox.everything(self._store.reader)
        pending = [p for p in proposals if freshness.current_status(board, p) == "pending"]
        begun = {
            p.task_id for p in pending if p.session == actor.session or p.for_worker == actor.name
        }
        begun |= {p.task_id for p in proposals if handover.is_due(board, p)}
        planned = {p.task_id for p in pending if p.capability == "plan"} - begun
        if not self.worker.can("execute"):
            planned |= {p.task_id for p in proposals if handover.has_steps_for(board, p)}
        held = [t for t in board.in_progress if actor.is_behind(t.assignee, t.session)]
        free = [
            t
            for t in board.unfinished
            if ready.can_start(board, t)
            and self._takes(t, is_named=t.id == only or t.id in begun)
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

    def _takes(self, task: Task, *, is_named: bool) -> bool:
        """Tells whether a ready task is this worker's to take.

        A worker that only plans also takes one that is named, or whose executor cannot plan.
        """
        worker = self.worker
        best = registry.best_for((w for w in self._registry.workers.values() if w.command), task)
        if worker in best:
            return True
        if worker.can("execute") or not worker.can("plan") or not worker.suits(task):
            return False
        if task.priority == 0 or task.assignee:
            return False
        return is_named or (bool(best) and not any(other.can("plan") for other in best))


def _require_out_of_agents_reach(project: Project, worker: Manifest) -> None:
    """Refuses a program that a sandboxed agent could rewrite, to have it run as the user."""
    for word in worker.command:
        path = project.root / word
        is_there = os.path.isfile(path) and path.resolve().is_relative_to(project.folder.resolve())
        if (is_there or f"{FOLDER}/" in word) and not word.endswith((".jsonl", ".json")):
            raise invalid(
                f"{worker.worker_id} runs {word}, and any agent may write in {project.folder}.",
                "Move that file out of .openagents/, and name its new place in the manifest.",
                check="manifest",
            )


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
