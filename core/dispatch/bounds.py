"""Bounds one run of the keeper, by the tasks that it gives out and what its agents spend."""

import re

from oa_tui.core.agents import tokens
from oa_tui.core.base.errors import invalid
from oa_tui.core.base.text import shorten
from oa_tui.core.dispatch import workload
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.tasks.task import Task

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}


def read_amount(text: str, what: str) -> int:
    """Reads a number of at least one, such as `9`, `500k` or `2.5M`."""
    found = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]{1,3}(?=[kmg]))?)([kmg]?)", text.strip().lower())
    if found is None or (amount := round(float(found[1]) * _UNITS[found[2]])) < 1:
        reason = f"{shorten(text)!r} is not a number of {what}."
        raise invalid(reason, "Give one such as 9, 500k or 2M.")
    return amount


class Bounds:
    def __init__(self, most_tasks: int | None = None, most_tokens: int | None = None) -> None:
        self.most_tasks, self.most_tokens = most_tasks, most_tokens
        self.given: set[str] = set()
        """The tasks that the run has given out."""
        self._tasks: set[str] = set()
        """The tasks that the run has set an agent going on."""
        self._first: dict[str, int] = {}
        self._latest: dict[str, int] = {}
        """The tokens of each of their sessions: when the run came to its task, and now."""
        self._counter: tokens.Counter | None = None

    @property
    def has_given_all(self) -> bool:
        return self.most_tasks is not None and len(self.given) >= self.most_tasks

    def follow(self, snapshot: Snapshot, task: Task) -> None:
        """Counts what a task's agents spend from now on, even once they no longer hold it."""
        if task.id in self._tasks:
            return
        self._tasks.add(task.id)
        for key, session in snapshot.sessions.items():
            if key not in self._latest and (session.launched_for == task.id or key == task.session):
                self._first[key] = self._latest[key] = self._tokens_of(snapshot, session)

    def under_way(self, snapshot: Snapshot) -> list[Task]:
        return [task for task in snapshot.board.in_progress if task.id in self._tasks]

    def agents(self, snapshot: Snapshot) -> list[LiveSession]:
        """Returns the sessions whose tokens are the run's."""
        return [
            session
            for key, session in snapshot.sessions.items()
            if session.launched_for in self._tasks or key in self._latest
        ]

    def is_still_watching(self, snapshot: Snapshot) -> bool:
        """Whether a task is under way, or an agent could yet spend up to the bound on tokens."""
        is_spending = any(s.has_hooks and s.state == "working" for s in self.agents(snapshot))
        return bool(self.under_way(snapshot)) or (is_spending and self.most_tokens is not None)

    def spent(self, snapshot: Snapshot) -> int:
        """Returns the run's tokens, in and out. A session that has been removed still counts."""
        for session in self.agents(snapshot):
            key = session.session_id
            self._latest[key] = max(self._latest.get(key, 0), self._tokens_of(snapshot, session))
        return sum(self._latest.values()) - sum(self._first.values())

    def has_spent_all(self, snapshot: Snapshot) -> bool:
        return self.most_tokens is not None and self.spent(snapshot) >= self.most_tokens

    def unbounded_reviews(self, snapshot: Snapshot) -> int:
        """Counts the waiting reviews for which the keeper pauses: those that no bound covers.

        A bound on tokens cannot cover an agent that does not tell its tokens.
        """
        if self.most_tasks is not None:
            return 0
        if self.most_tokens is None:
            return workload.reviews_waiting(snapshot)
        own = (task for task in workload.unread(snapshot) if task.id in self._tasks)
        return sum(tokens.kept_on(task) is None for task in own)

    def _tokens_of(self, snapshot: Snapshot, session: LiveSession) -> int:
        self._counter = self._counter or tokens.Counter(snapshot.project)
        spent = self._counter.of_session(session, session.summary)
        return spent.input + spent.output if spent else 0
