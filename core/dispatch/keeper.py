"""Keeps a number of agents busy from the ready list, for as long as a person has it on."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from oa_tui.core.base import clock
from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError, conflict, invalid
from oa_tui.core.base.files import lock
from oa_tui.core.base.text import count
from oa_tui.core.dispatch import claim, prepare, start
from oa_tui.core.dispatch.launchers import Launcher
from oa_tui.core.hosts.current import HOST
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot
from oa_tui.core.overview.stale import held_elsewhere
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import trust
from oa_tui.core.work.worktree import TaskWorktree

MOST_AGENTS = 50
MOST_FAILURES = 3
_PAUSE = 1.0
_SOMEONE_WAS_FASTER = ("already_claimed", "busy", "start_from_open", "dependencies_ready")


class Keeper:
    def __init__(
        self, store: Store, size: int, agents: Sequence[Launcher], say: Callable[[str], object]
    ) -> None:
        """Refuses at once if no launch could work."""
        if not 1 <= size <= MOST_AGENTS:
            raise invalid(f"{size} is not a number of agents.", f"Give 1 to {MOST_AGENTS}.")
        HOST.require()
        config = trust.require(store, "set-up")
        TaskWorktree(store.project, "any", config.default_branch).default_tip()
        self.size, self.launched = size, 0
        self.is_paused = False
        """Whether as many reviews wait as there are agents to keep."""
        self._store, self._agents, self._say = store, agents, say
        self._since = clock.now()
        self._failures: dict[object, tuple[str, str]] = {}
        """The task and the cause of each failed launch."""

    def run(self, stop: threading.Event, snapshot: Callable[[], Snapshot] | None = None) -> None:
        """Launches until `stop` is set. Raises after three failed launches.

        `snapshot` returns a recent one, which spares reading the project while nothing is due.
        """
        with self._alone():
            judged = None
            while not stop.is_set():
                recent = snapshot() if snapshot else None
                is_due = recent is None or (recent is not judged and self._next(recent))
                judged = recent
                if is_due and (choice := self._next(take_snapshot(self._store.reader))):
                    self._launch(*choice)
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

    def _next(self, snapshot: Snapshot) -> tuple[Task, Launcher] | None:
        self._collect_failures(snapshot.recent)
        self._require_few_failures()
        was_paused, self.is_paused = self.is_paused, reviews_waiting(snapshot) >= self.size
        if self.is_paused and not was_paused:
            self._say(f"Paused, with {count(reviews_waiting(snapshot), 'review')} waiting")
        elif was_paused and not self.is_paused:
            self._say("Launching again")
        busy = busy_agents(snapshot)
        if self.is_paused or busy.total() >= self.size:
            return None
        launcher = min(self._agents, key=lambda launcher: busy[launcher.name])
        failed = Counter(task_id for task_id, _ in self._failures.values())
        tasks = _candidates(snapshot, launcher)
        task = min(tasks, key=lambda task: failed[task.id], default=None)
        return (task, launcher) if task else None

    def _launch(self, task: Task, launcher: Launcher) -> None:
        ticket = None
        try:
            # Again under the lock, as a change reaches the board a moment before the ledger.
            self._store.apply(lambda draft: self._collect_failures(draft.reader.recent_entries()))
            if len(self._failures) >= MOST_FAILURES:
                return
            ticket = prepare.for_agent(self._store, task.id, launcher)
            start.in_window(self._store, ticket)
        except OaError as error:
            if error.check == "consent":
                raise
            if error.check not in _SOMEONE_WAS_FASTER:
                self._failures[ticket.id if ticket else object()] = task.id, error.reason
                self._say(f"Could not launch {task.label}: {error.reason}")
        else:
            self.launched += 1
            self._say(f"Gave {task.label} to {launcher.name}")

    def _collect_failures(self, entries: Sequence[LedgerEntry]) -> None:
        """Adds the launches that failed after they began."""
        for entry in entries:
            if entry.event == claim.FAILED and entry.ts >= self._since and entry.error:
                self._failures[entry.error.get("launch")] = entry.task or "", entry.desc

    def _require_few_failures(self) -> None:
        if len(self._failures) >= MOST_FAILURES:
            _, cause = list(self._failures.values())[-1]
            raise OaError(
                "io_error",
                f"Stopped keeping agents busy after {MOST_FAILURES} failed launches. {cause}",
                "Put that right, then switch it on again.",
                check="launch",
            )


def reviews_waiting(snapshot: Snapshot) -> int:
    workers = [p for p in snapshot.inbox.values() if p.capability == "execute"]
    unread = (task for task in snapshot.board.in_review if not task.is_pushed)
    here = [task for task in unread if not held_elsewhere(snapshot, task)]
    return len(here) + len(workers)


def busy_agents(snapshot: Snapshot) -> Counter[str]:
    """Counts by name the agents that hold a task or are in a turn, whoever started them.

    A slow agent keeps its place, and so does one that died with a dispatched task, until a person
    has dealt with it.
    """
    busy: Counter[str] = Counter()
    for task in snapshot.board.in_progress:
        if held_elsewhere(snapshot, task):
            continue
        if task.is_dispatched and not _was_interrupted(snapshot, task):
            busy[task.assignee or ""] += 1
    for session in snapshot.sessions.values():
        held = snapshot.task_of(session)
        if session.parent_id or session.state == "ended" or (held and held.is_dispatched):
            continue
        is_alive = session.summary.place.is_certain or session.process is not None
        silence = clock.now().timestamp() - clock.seconds(session.updated_at)
        if is_alive or silence < 60 * snapshot.config.stale_minutes:
            if session.state in ("working", "waiting") or (held and held.status == "in_progress"):
                busy[session.name] += 1
    return busy


def _was_interrupted(snapshot: Snapshot, task: Task) -> bool:
    """Whether oa was killed between claiming a task and opening its window."""
    session = snapshot.sessions.get(task.session or "")
    if session is None or not session.is_silent_launch:
        return False
    return session.state == "ended" and session.pane is None


def _candidates(snapshot: Snapshot, launcher: Launcher) -> list[Task]:
    """Returns the first few tasks to launch. P0 is left to people."""
    board, agent = snapshot.board, Actor(launcher.name)
    found = [task for task in board.in_progress if _was_interrupted(snapshot, task)]
    for task in board.unfinished:
        if len(found) >= MOST_FAILURES:
            break
        if task.priority != 0 and ready.is_free_for(task, agent) and ready.can_start(board, task):
            found.append(task)
    return found
