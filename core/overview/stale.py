"""Claims that have shown no sign of life. They are flagged for a person, never taken."""

import math
from datetime import datetime

from oa_tui.core import clock
from oa_tui.core.actor import login_name
from oa_tui.core.models.task import Task
from oa_tui.core.overview.snapshot import Snapshot

_CLOCK_SKEW = 300
"""A time further ahead than this many seconds is a wrong clock's, and no sign of life."""


def describe(seconds: float) -> str:
    """Returns a silence in words, such as `for 2h`."""
    return "at any believable time" if math.isinf(seconds) else f"for {clock.span(seconds)}"


def silences(snapshot: Snapshot, now: datetime, minutes: float | None = None) -> dict[str, float]:
    """Each stale claim's task id, and for how many seconds its holder has been silent."""
    limit = 60 * (minutes or snapshot.config.stale_minutes)
    person = login_name()
    claims = [t for t in snapshot.board.in_progress if not _is_excused(snapshot, t, person)]
    if not claims:
        return {}
    horizon = now.timestamp() + _CLOCK_SKEW
    heard = _last_heard(snapshot, horizon)
    quiet = {}
    for task in claims:
        session = snapshot.session_of(task)
        times = (
            task.updated_at or task.created_at,
            task.started_at,
            session.updated_at if session else None,
        )
        signs = [*map(clock.seconds, times), heard.get(task.holder or "", -math.inf)]
        last = max(sign for sign in signs if sign <= horizon)
        if now.timestamp() - last >= limit:
            quiet[task.id] = now.timestamp() - last
    return quiet


def _is_excused(snapshot: Snapshot, task: Task, person: str) -> bool:
    """A person's own claim, or one that waits on a person."""
    if task.held_by_person or (not task.session and task.assignee == person):
        return True
    return snapshot.waits_on_person(task)


def _last_heard(snapshot: Snapshot, horizon: float) -> dict[str, float]:
    signs = [(entry.ts, entry.session, entry.user) for entry in snapshot.recent]
    signs += [
        (s.updated_at, s.session_id, s.agent) for s in snapshot.sessions.values() if s.updated_at
    ]
    signs += [
        (t.started_at, t.session, t.assignee) for t in snapshot.board.in_progress if t.started_at
    ]
    heard: dict[str, float] = {}
    for moment, *names in signs:
        for name in filter(None, names):
            if moment.timestamp() <= horizon:
                heard[name] = max(heard.get(name, 0), moment.timestamp())
    return heard
