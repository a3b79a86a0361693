"""Who did what: the ledger, and the edits that reached the files without it."""

import zlib
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import islice, takewhile
from typing import NamedTuple

from oa_tui.core import clock, history
from oa_tui.core.models.task import Task
from oa_tui.core.overview.events import Event
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.sessions.model import Session
from oa_tui.core.storage import ledger
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.core.storage.taskfile import TaskFile

OUTSIDE = "outside oa"
MOST = 300


class Act(NamedTuple):
    when: datetime
    who: str
    what: str
    task: str | None = None
    session: str | None = None
    stamp: datetime | None = None
    """The `updatedAt` that an edit left, which a ledger entry for it would share."""


def of_entry(entry: LedgerEntry) -> Act:
    what = "archived" if entry.archived else entry.desc
    if entry.undoes:
        what = f"undo: {what}"
    elif entry.redoes:
        what = f"redo: {what}"
    who, worker = entry.who, entry.proposed_by
    if worker and entry.event.startswith("task."):
        what += f", as {worker} proposed"
    elif worker and "." not in entry.event:  # The worker's own report, logged on approval.
        who = str(worker)
    return Act(entry.ts, who, what, entry.task, entry.todo_list)


def of_event(event: Event, now: datetime) -> Act:
    """A change as seen in the files. It counts only if the ledger turns out not to have it."""
    old, new = event.before, event.after
    stamp = new.updated_at if new and (not old or old.updated_at != new.updated_at) else None
    if isinstance(session := new or old, Session):
        lists = (
            [t.to_json() for t in s.todos] if isinstance(s, Session) else [] for s in (old, new)
        )
        return Act(now, session.name, history.describe_todos(*lists), None, event.id, stamp)
    return Act(now, OUTSIDE, history.describe_task(*event.fields()), event.id, None, stamp)


def unlogged(acts: Iterable[Act], entries: Iterable[LedgerEntry]) -> list[Act]:
    stamps, deletions = set(), []
    for entry in entries:
        stamps.add(clock.iso(entry.ts))
        stamps.add(str((entry.after or {}).get("updatedAt")))
        deletions += [entry.ts] * (entry.event == "task.deleted")
    latest_deletion = clock.seconds(max(deletions, default=None))
    return [
        act
        for act in acts
        if not (act.stamp and clock.iso(act.stamp) in stamps)
        and not (act.what == "deleted" and abs(act.when.timestamp() - latest_deletion) < 5)
    ][-MOST:]


def feed(snapshot: Snapshot, outside: Iterable[Act]) -> list[Act]:
    """Newest first."""
    acts = [*map(of_entry, snapshot.recent), *reversed(list(outside))]
    return sorted(acts, key=lambda act: act.when, reverse=True)[:MOST]


def fingerprints(file: TaskFile) -> dict[str, int]:
    """Enough of a board to tell later which tasks have changed."""
    lines = zip(file.entries, file.each_line(), strict=False)
    return {task.id: zlib.crc32(line.strip()) for task, line in lines if isinstance(task, Task)}


def while_closed(snapshot: Snapshot, then: Mapping[str, int], looked: datetime) -> list[Act]:
    """The edits that bypassed oa since the board had these fingerprints."""
    now, tasks = fingerprints(snapshot.file), snapshot.board.tasks
    changed = [key for key in now | dict(then) if now.get(key) != then.get(key)]
    if not changed or snapshot.file.failure:
        return []
    entries = islice(ledger.newest_first(snapshot.project.ledger), 20_000)
    logged = {
        e.task: e
        for e in reversed(list(takewhile(lambda e: e.ts >= looked, entries)))
        if e.event.startswith("task.")
    }
    acts = []
    for key in changed[-MOST * 10 :]:
        task, entry = tasks.get(key), logged.get(key)
        stamp = task.updated_at if task else None
        if entry is None or (entry.after or {}).get("updatedAt") != (stamp and clock.iso(stamp)):
            what = "deleted" if task is None else "changed" if key in then else "created"
            acts.append(
                Act(
                    stamp if stamp and looked < stamp < clock.now() else clock.now(),
                    OUTSIDE,
                    what,
                    key,
                )
            )
    return acts[-MOST:]
