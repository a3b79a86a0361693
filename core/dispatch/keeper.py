"""Keeps a number of agents busy from the ready list, until a person or a bound ends that."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from oa_tui.core.agents.tokens import rounded
from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError, conflict, invalid
from oa_tui.core.base.files import lock
from oa_tui.core.base.text import count
from oa_tui.core.dispatch import (
    claim,
    limited,
    models,
    prepare,
    restarting,
    start,
    stopping,
    workload,
)
from oa_tui.core.dispatch.bounds import Bounds
from oa_tui.core.dispatch.launchers import Launcher
from oa_tui.core.hosts.current import HOST
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import trust
from oa_tui.core.work.worktree import TaskWorktree

MOST_AGENTS = 50
MOST_FAILURES = 3
_MOST_GIVINGS = 3
"""How often one run gives a task out. An agent can erase the sign that it handed one back."""
HANDED_OVER, AT_ITS_BOUND = "dispatch.handed_over", "dispatch.bound"
_PAUSE = 1.0
_WAIT_FOR_CODE = 60.0
"""The seconds between tries of a task whose base lacks a blocker's work."""
_SOMEONE_WAS_FASTER = ("already_claimed", "busy", "start_from_open", "dependencies_ready")

Step = Callable[[], None]


class Keeper:
    def __init__(
        self,
        store: Store,
        size: int,
        agents: Sequence[Launcher],
        say: Callable[[str], object],
        bounds: Bounds | None = None,
        *,
        background: bool = False,
    ) -> None:
        """Refuses at once if no launch could work."""
        if not 1 <= size <= MOST_AGENTS:
            raise invalid(f"{size} is not a number of agents.", f"Give 1 to {MOST_AGENTS}.")
        HOST.require()
        config = trust.require(store, "set-up")
        TaskWorktree(store.project, "any", config.default_branch).default_tip()
        for launcher in agents:
            models.require(launcher, store.project.root)
        self.size, self.launched, self.bounds = size, 0, bounds or Bounds()
        self.is_paused = False
        """Whether as many reviews wait as there are agents to keep."""
        self.why_idle = ""
        """Why it launches nothing, unless that is just because its agents are busy."""
        self.why_ended = ""
        """The bound that has ended it, if one has."""
        self._store, self._say, self._background = store, say, background
        self._agents = {launcher.name: launcher for launcher in agents}
        self._since = clock.now()
        self._limited = limited.LimitedAgents()
        self._givings: Counter[str] = Counter()
        self._next_tries: dict[str, float] = {}
        """When to try again each task whose base lacked a blocker's work."""
        self._failures: dict[object, tuple[str, str]] = {}
        """The task and the cause of each failed launch."""

    def run(self, stop: threading.Event, snapshot: Callable[[], Snapshot] | None = None) -> None:
        """Launches until `stop` is set, or a bound is reached. Raises after three failed launches.

        `snapshot` returns a recent one, which spares reading the project while nothing is due.
        """
        with self._alone():
            judged = None
            while not stop.is_set() and not self.why_ended:
                recent = snapshot() if snapshot else None
                has_a_wait_ended = self._end_waits_for_code()
                may_differ = recent is not judged or has_a_wait_ended or self._limited.has_met_any
                is_due = recent is None or (may_differ and self._next(recent))
                judged = recent
                if is_due and (step := self._next(take_snapshot(self._store.reader))):
                    step()
                    judged = None
                else:
                    stop.wait(_PAUSE)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Refuses a second keeper, as both would fill the same free place."""
        busy = conflict("Another oa keeps agents busy here.", "Stop that one first.")
        self._store.project.make_local()
        with lock.locked(self._store.project.local / "keep.lock", 2 * _PAUSE, busy):
            yield

    # Deciding

    def _end_waits_for_code(self) -> bool:
        """Lets each task whose time has come be tried again. Returns whether there was one."""
        due = [task_id for task_id, at in self._next_tries.items() if at <= time.monotonic()]
        for task_id in due:
            del self._next_tries[task_id]
        return bool(due)

    def _next(self, snapshot: Snapshot) -> Step | None:
        """Returns what is to be done now. If that is nothing, says why."""
        self._collect_failures(snapshot.recent)
        self._require_few_failures()
        if self.bounds.has_spent_all(snapshot):
            return partial(self._end_at_tokens, snapshot)
        for task, session in self._limited.look(snapshot):
            if step := self._step_at_limit(snapshot, task, session):
                return step
        if self.bounds.has_given_all and not self.bounds.is_still_watching(snapshot):
            return partial(self._end, count(len(self.bounds.given), "task"))
        reviews = self.bounds.unbounded_reviews(snapshot)
        self.is_paused = reviews >= self.size
        if self.is_paused:
            self._rest([f"Paused, with {count(reviews, 'review')} waiting"])
        elif self.bounds.has_given_all:
            given = count(len(self.bounds.given), "task")
            self._rest([f"Gave out its {given}", workload.stuck(snapshot)])
        elif workload.busy_agents(snapshot).total() >= self.size:
            self._rest([workload.stuck(snapshot)])
        else:
            return self._next_launch(snapshot)
        return None

    def _next_launch(self, snapshot: Snapshot) -> Step | None:
        """Chooses among the first few tasks, so that one that fails is not tried again at once."""
        left: Counter[str] = Counter()
        found: list[tuple[Task, Launcher]] = []
        for task, why_not in workload.startable(snapshot, self._agents):
            if why_not is None and self._givings[task.id] >= _MOST_GIVINGS:
                left[f"given out {_MOST_GIVINGS} times already"] += 1
            elif why_not is None and task.id in self._next_tries:
                left["without a blocker's code"] += 1
            elif why_not is None and (launcher := self._agent_for(snapshot, task)):
                found.append((task, launcher))
            else:
                left[why_not or "waiting on a limit"] += 1
            if len(found) >= MOST_FAILURES:
                break
        if found:
            failed = Counter(task_id for task_id, _ in self._failures.values())
            return partial(self._give, snapshot, *min(found, key=lambda pair: failed[pair[0].id]))
        causes = [f"{size} {words}" for words, size in (left + workload.waits(snapshot)).items()]
        self._rest([f"Idle: {', '.join(causes) or 'no task is ready'}"])
        return None

    def _agent_for(self, snapshot: Snapshot, task: Task) -> Launcher | None:
        if not task.assignee:
            return self._least_busy(snapshot)
        return None if self._limited.holds_back(task.assignee) else self._agents[task.assignee]

    def _least_busy(self, snapshot: Snapshot) -> Launcher | None:
        busy = workload.busy_agents(snapshot)
        free = (each for each in self._agents.values() if not self._limited.holds_back(each.name))
        return min(free, key=lambda launcher: busy[launcher.name], default=None)

    def _step_at_limit(self, snapshot: Snapshot, task: Task, session: LiveSession) -> Step | None:
        """Wakes an agent whose limit is over. Until then, another named one takes its task."""
        if not self._limited.holds_back(task.assignee or ""):
            return partial(self._wake, snapshot, task, session)
        if task.assignee not in self._agents or task.went_to_its_assignee:
            return None
        if (other := self._least_busy(snapshot)) and stopping.launch_of(snapshot, session, task.id):
            return partial(self._hand_over, snapshot, task, other)
        return None

    def _rest(self, causes: list[str]) -> None:
        why = "; ".join(filter(None, [*causes, *self._limited.words()]))
        if why != self.why_idle:
            self.why_idle = why
            self._say(why or "Its agents are busy")

    # Acting

    def _give(self, snapshot: Snapshot, task: Task, launcher: Launcher) -> None:
        if self._launch(snapshot, task, launcher):
            self.bounds.given.add(task.id)
            self._givings[task.id] += 1
            self._say(f"Gave {task.label} to {launcher.name}")

    def _hand_over(self, snapshot: Snapshot, task: Task, launcher: Launcher) -> None:
        self._limited.count_try(task)
        if self._launch(snapshot, task, launcher):
            said = f"{task.assignee} met its usage limit, so {launcher.name} took over"
            self._store.apply(lambda draft: draft.note(HANDED_OVER, said, task.id))
            self._say(f"{said}: {task.label}")

    def _wake(self, snapshot: Snapshot, task: Task, session: LiveSession) -> None:
        self._limited.count_try(task)
        if not stopping.is_seen_in_launch(snapshot, session, task.id):
            cause = f"oa has not seen for itself that it started it for {task.label}."
            self._say(f"Did not wake {session.name}: {cause}")
            return
        self.bounds.follow(snapshot, task)
        try:
            limited.wake(self._store, task, session)
        except OaError as error:
            self._say(f"Could not wake {task.assignee}: {error.reason}")
        else:
            self._say(f"Woke {task.assignee} after its limit: {task.label}")

    def _launch(self, snapshot: Snapshot, task: Task, launcher: Launcher) -> bool:
        ticket, self.why_idle = None, ""
        try:
            # Again under the lock, as a change reaches the board a moment before the ledger.
            self._store.apply(lambda draft: self._collect_failures(draft.reader.recent_entries()))
            if len(self._failures) >= MOST_FAILURES:
                return False
            restarting.make_way_for(self._store, task, launcher, is_unattended=True)
            self.bounds.follow(snapshot, task)
            ticket = prepare.for_agent(self._store, task.id, launcher)
            start.in_window(self._store, ticket, background=self._background)
        except OaError as error:
            if error.check == "consent":
                raise
            if error.check == "blocker_code":
                self._next_tries[task.id] = time.monotonic() + _WAIT_FOR_CODE
                self._say(f"Put off {task.label}: {error.reason}")
            elif error.check not in _SOMEONE_WAS_FASTER:
                self._failures[ticket.id if ticket else object()] = task.id, error.reason
                self._say(f"Could not launch {task.label}: {error.reason}")
            return False
        self.launched += 1
        return True

    def _end_at_tokens(self, snapshot: Snapshot) -> None:
        """Interrupts the run's agents, or they would go on spending. Each can be told to go on."""
        for session in self.bounds.agents(snapshot):
            task_id = session.launched_for or session.task_id or ""
            if session.state in ("working", "waiting") and not session.is_at_its_prompt:
                self._interrupt(snapshot, task_id, session)
            elif session.status.limit and session.state != "ended":
                self._stop_instead(task_id, session)  # Some go on by themselves when that ends.
        self._end(f"{rounded(self.bounds.most_tokens or 0)} tokens")

    def _interrupt(self, snapshot: Snapshot, task_id: str, session: LiveSession) -> None:
        if stopping.launch_of(snapshot, session, task_id) is None:
            self._say(f"{session.name} is still running. oa has no record of starting it.")
            return
        try:
            stopping.interrupt(self._store, session.session_id)
        except OaError as error:
            if error.check != "no_turn":
                self._stop_instead(task_id, session)

    def _stop_instead(self, task_id: str, session: LiveSession) -> None:
        try:
            stopping.stop(self._store, session.session_id, launched_for=task_id)
        except OaError as error:
            self._say(f"{session.name} is still running. {error.reason}")

    def _end(self, bound: str) -> None:
        self.why_ended = said = f"Stopped keeping agents busy, at the bound of {bound}"
        with suppress(OaError):  # It has ended, whatever the ledger says.
            self._store.apply(lambda draft: draft.note(AT_ITS_BOUND, said))

    # Failed launches

    def _collect_failures(self, entries: Sequence[LedgerEntry]) -> None:
        """Adds the launches that failed after they began. Those use up no task of the bound."""
        for entry in entries:
            error = entry.error or {}
            is_ours = entry.event == claim.FAILED and entry.ts >= self._since
            if (
                is_ours
                and error.get("check") == "launch"
                and error.get("launch") not in self._failures
            ):
                self._failures[error.get("launch")] = entry.task or "", entry.desc
                self.bounds.given.discard(entry.task or "")

    def _require_few_failures(self) -> None:
        if len(self._failures) >= MOST_FAILURES:
            _, cause = list(self._failures.values())[-1]
            raise OaError(
                "io_error",
                f"Stopped keeping agents busy after {MOST_FAILURES} failed launches. {cause}",
                "Put that right, then switch it on again.",
                check="launch",
            )
