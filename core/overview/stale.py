"""Finds claims that have shown no sign of life. They are flagged for a person, never taken."""

import math
from datetime import datetime

from oa_tui.core.base import clock
from oa_tui.core.base.actor import Actor, login_name
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.plans import provenance
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.core.tasks.task import Task

CLOCK_SKEW = 300
"""A time further ahead than this many seconds is a wrong clock's, and no sign of life."""


def silences(snapshot: Snapshot, now: datetime, minutes: float | None = None) -> dict[str, float]:
    """Returns each stale claim's task id, and for how many seconds its holder has been silent."""
    limit = 60 * (minutes or snapshot.config.stale_minutes)
    person = login_name()
    claims = [t for t in snapshot.board.in_progress if not _is_excused(snapshot, t, person)]
    if not claims:
        return {}
    horizon = now.timestamp() + CLOCK_SKEW
    heard = _last_heard(snapshot, horizon)
    entries: dict[str | None, list[LedgerEntry]] = {}
    for entry in snapshot.recent:
        entries.setdefault(entry.task, []).append(entry)
    quiet = {}
    for task in claims:
        session = snapshot.session_of(task)
        last_sign = heard.get(task.holder or "", -math.inf)
        for moment in (
            _last_own_edit(task, entries.get(task.id, [])),
            task.started_at,
            session.updated_at if session else None,
        ):
            if moment and last_sign < (sign := moment.timestamp()) <= horizon:
                last_sign = sign
        silence = now.timestamp() - last_sign
        if silence >= limit or _has_ended(snapshot, task):
            quiet[task.id] = silence
    return quiet


def describe(snapshot: Snapshot, task: Task, silence: float) -> str:
    """Returns why a claim is stale, such as `no sign of ann for 2h`."""
    holder = task.assignee or task.session or "work"
    if _has_ended(snapshot, task):
        return f"the session of {holder} has ended"
    length = "at any believable time" if math.isinf(silence) else f"for {clock.span(silence)}"
    return f"no sign of {holder} {length}"


def held_elsewhere(snapshot: Snapshot, task: Task) -> str | None:
    """Returns the name of the other machine that holds a task on a synced board, if one does."""
    if task.machine is None:
        return None
    from oa_tui.core.store.sync import status

    return status.held_elsewhere(snapshot.project, task)


def _has_ended(snapshot: Snapshot, task: Task) -> bool:
    """Whether its holder is gone. One that was cleared is about to be followed by another."""
    session = snapshot.sessions.get(task.session or "")
    if session is None or session.state != "ended" or session.status.cleared:
        return False
    # Someone may still use the id from a shell, and a claim made since is theirs.
    return session.summary.turn != "ended" or clock.seconds(task.started_at) <= session.summary.at


def _is_excused(snapshot: Snapshot, task: Task, person: str) -> bool:
    """Whether it is a person's own claim, waits on a person, or is another machine's to judge."""
    if task.held_by_person or (not task.session and task.assignee == person):
        return True
    if not task.session and provenance.has_its_imported_status(task):
        return True  # It was claimed in another tool, where we see no signs of life.
    return snapshot.waits_on_person(task) or held_elsewhere(snapshot, task) is not None


def _last_own_edit(task: Task, entries: list[LedgerEntry]) -> datetime | None:
    """Returns when a task last changed, apart from what its entries show was someone else's."""
    stamp = task.updated_at or task.created_at
    for entry in entries:
        if entry.before and entry.after and stamp:
            is_holder = Actor(entry.user, entry.session).is_behind(task.assignee, task.session)
            by_another = entry.person or (entry.user is not None and not is_holder)
            if by_another and entry.after.get("updatedAt") == clock.iso(stamp):
                stamp = _time(entry.before.get("updatedAt"))
    return stamp


def _time(value: object) -> datetime | None:
    try:
        return clock.parse(str(value))
    except ValueError:
        return None


def _last_heard(snapshot: Snapshot, horizon: float) -> dict[str, float]:
    """Returns when each name or session last did something itself."""
    own_acts = (e for e in snapshot.recent if not e.person and e.event != "todo.updated")
    signs = [(entry.ts, entry.session, entry.user) for entry in own_acts]
    for session in snapshot.sessions.values():
        if session.updated_at:
            signs.append((session.updated_at, session.session_id, session.agent))
    for task in snapshot.board.in_progress:
        if task.started_at:
            signs.append((task.started_at, task.session, task.assignee))
    heard: dict[str, float] = {}
    for moment, *names in signs:
        for name in filter(None, names):
            if moment.timestamp() <= horizon:
                heard[name] = max(heard.get(name, 0), moment.timestamp())
    return heard
