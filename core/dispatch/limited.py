"""Keeps track, for the keeper, of the agents that are at a usage limit, and wakes them after it."""

from collections import Counter
from collections.abc import Iterator

from oa_tui.core.answering import waking
from oa_tui.core.base import clock
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.sessions.usagelimits import UsageLimit
from oa_tui.core.store.commands import messages
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task

WOKEN = "dispatch.woken"
_UNKNOWN_WAIT = 1800.0
"""A limit whose end is not known is tried again after this many seconds."""
_MARGIN = 3.0
"""Some agents go on by themselves when a limit ends, and get this long to do so."""
_SHORTEST_WAIT = 15.0
_MOST_TRIES = 20
"""How often one task's agent is woken or replaced in one run."""
_CARRY_ON = "Your usage limit should be over now. Carry on with your task."


class LimitedAgents:
    def __init__(self) -> None:
        self._limits: dict[str, tuple[float, UsageLimit]] = {}
        """By agent, when it may be tried again. That outlasts the session that met the limit."""
        self._tries: Counter[str] = Counter()
        self._last_try: dict[str, float] = {}

    @property
    def has_met_any(self) -> bool:
        return bool(self._limits)

    def look(self, snapshot: Snapshot) -> list[tuple[Task, LiveSession]]:
        """Returns the dispatched tasks whose agents are at a limit, and could be tried now."""
        found, now = [], clock.now().timestamp()
        for task in snapshot.board.in_progress:
            session = snapshot.sessions.get(task.session or "")
            if task.is_dispatched and session and (limit := session.status.limit):
                over_at = (limit.until or session.status.since + _UNKNOWN_WAIT) + _MARGIN
                earlier, _ = self._limits.get(name := task.assignee or "", (0.0, limit))
                if over_at >= earlier:
                    self._limits[name] = over_at, limit
                is_rested = now - self._last_try.get(task.id, 0) >= _SHORTEST_WAIT
                if is_rested and self._tries[task.id] < _MOST_TRIES:
                    found.append((task, session))
        return found

    def holds_back(self, agent: str) -> bool:
        return agent in self._limits and clock.now().timestamp() < self._limits[agent][0]

    def words(self) -> Iterator[str]:
        for agent, (_, limit) in self._limits.items():
            if self.holds_back(agent):
                yield f"{agent} {limit.words(clock.now().timestamp())}"

    def count_try(self, task: Task) -> None:
        self._tries[task.id] += 1
        self._last_try[task.id] = clock.now().timestamp()


def wake(store: Store, task: Task, session: LiveSession) -> None:
    """Tells an agent to carry on. A message that is waiting already will do for that."""

    def tell(draft: Draft) -> None:
        messages.send(draft, session.session_id, _CARRY_ON)
        draft.note(WOKEN, f"woke {task.assignee} after its usage limit", task.id)

    if store.dry_run(messages.to_wake_for, session.session_id) is None:
        store.apply(tell)
    waking.wake(store, take_snapshot(store.reader).sessions.get(session.session_id, session))
