"""Lists who did what: from the ledger, and from edits that reached the files without it."""

import zlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import islice, takewhile
from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import count
from oa_tui.core.overview import sentback
from oa_tui.core.overview.events import Event
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.plans import provenance
from oa_tui.core.sessions.model import Session
from oa_tui.core.storage import ledger
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.tasks import fieldtimes, history
from oa_tui.core.tasks.task import WONT_DO

OUTSIDE = "outside oa"
MOST = 300
_BOOKKEEPING = "bookkeeping"
"""The kind of an edit to nothing but the fields that oa keeps for itself."""
_OWN_FIELDS = {
    "session",
    "machine",
    "tokens",
    "heldByPerson",
    "startCommit",
    "updatedAt",
    provenance.KEY,
    fieldtimes.KEY,
}
_SIDE_EFFECTS = ("todo.updated", "session.message")


class Act(NamedTuple):
    when: datetime
    who: str
    what: str
    task: str | None = None
    session: str | None = None
    stamp: datetime | None = None
    """The `updatedAt` that an edit left, which a ledger entry for it would share."""
    said: str = ""
    """The comment, result or reason that came with it."""
    change: str = ""
    """The id of the change that it was part of."""
    kind: str = ""
    """The same for like edits, which fold into one row if they were made together."""


def of_entry(entry: LedgerEntry) -> Act:
    what = _words(entry)
    if entry.undoes:
        what = f"undo: {what}"
    elif entry.redoes:
        what = f"redo: {what}"
    who, worker = entry.who, entry.proposed_by
    if worker and entry.event.startswith("task."):
        what += f", as {worker} proposed"
    elif worker and "." not in entry.event:  # The worker's own report, logged on approval.
        who = str(worker)
    act = Act(entry.ts, who, what, entry.task, entry.todo_list, change=entry.change)
    if entry.event.startswith("task."):
        act = _with_edit(act, entry.before, entry.after)
        return act._replace(said="") if entry.merged else act  # Its result was told at hand-in.
    return act._replace(kind="import") if entry.event == provenance.EVENT else act


def _words(entry: LedgerEntry) -> str:
    """Returns what an entry did, on one line. Later lines hold the output of what failed."""
    after = entry.after or {}
    if entry.archived:
        return "archived"
    if entry.desc == "closed" and entry.merged:
        return "merged"
    if entry.desc == "closed" and after.get("resolution") == WONT_DO:
        return "closed as won't do"
    if entry.desc == "started" and "dispatch" in after and entry.claim:
        return f"dispatched to {entry.claim.get('assignee')}"
    return entry.desc.strip().partition("\n")[0]


def of_entries(entries: Sequence[LedgerEntry]) -> list[Act]:
    """Returns what a person would want to read of some entries, in their order."""
    # A change to a task also tells its holder, and edits that one's list.
    of_tasks = {entry.change for entry in entries if entry.event.startswith("task.")} - {""}
    acts = (
        of_entry(e) for e in entries if e.event not in _SIDE_EFFECTS or e.change not in of_tasks
    )
    return [act for act in acts if act.kind != _BOOKKEEPING]


def _with_edit(act: Act, before: Json | None, after: Json | None) -> Act:
    """Adds what an edit of a task said, and its kind."""
    if before is None or after is None:
        return act._replace(kind=act.what)
    if (before | after).keys() <= _OWN_FIELDS:
        kind = _BOOKKEEPING
    elif "status" in after:
        kind = f"status {after['status']}"
    else:
        kind = " ".join(sorted(fieldtimes.timed(before | after)))
    said = history.said_in(before, after)
    if said.startswith(f"{sentback.OPENING} - "):
        said = said.removeprefix(f"{sentback.OPENING} - ")
    return act._replace(said=said, kind=kind)


def of_event(event: Event, now: datetime) -> Act:
    """Returns a change seen in the files. It counts only if the ledger lacks it."""
    old, new = event.before, event.after
    stamp = new.updated_at if new and (not old or old.updated_at != new.updated_at) else None
    if isinstance(session := new or old, Session):
        lists = (
            [t.to_json() for t in s.todos] if isinstance(s, Session) else [] for s in (old, new)
        )
        return Act(now, session.name, history.describe_todos(*lists), None, event.id, stamp)
    sides = event.fields()
    act = Act(now, OUTSIDE, history.describe_task(*sides), event.id, None, stamp)
    return _with_edit(act, *sides)


def unlogged(acts: Iterable[Act], entries: Iterable[LedgerEntry]) -> list[Act]:
    stamps: set[str] = set()
    # These leave no stamp of their own, so they are known by their time.
    latest: dict[str, float] = {}
    # Nor does an edit to another's list, which would pass for that agent's own.
    lists: dict[tuple[str | None, str], float] = {}
    for entry in entries:
        if entry.todo_list:
            lists.setdefault((entry.todo_list, entry.desc), entry.ts.timestamp())
        stamps.add(clock.iso(entry.ts))
        stamps.add(str((entry.after or {}).get("updatedAt")))
        if what := {"task.deleted": "deleted", provenance.EVENT: "created"}.get(entry.event):
            latest[what] = max(latest.get(what, 0), entry.ts.timestamp())
    return [
        act
        for act in acts
        if not (act.stamp and clock.iso(act.stamp) in stamps)
        and abs(act.when.timestamp() - latest.get(act.what, 0)) >= 5
        and abs(act.when.timestamp() - lists.get((act.session, act.what), 0)) >= 5
    ][-MOST:]


def feed(snapshot: Snapshot, outside: Iterable[Act]) -> list[Act]:
    """Returns the rows of the activity feed, newest first."""
    others = [act for act in outside if act.kind != _BOOKKEEPING]
    acts = [*of_entries(snapshot.recent), *reversed(others)]
    return sorted(acts, key=lambda act: act.when, reverse=True)[:MOST]


def fingerprints(file: TaskFile) -> dict[str, int]:
    """Returns enough of a board to tell later which tasks have changed."""
    lines = zip(file.ids, file.each_line(), strict=False)
    return {task_id: zlib.crc32(line.strip()) for task_id, line in lines if task_id}


def while_closed(snapshot: Snapshot, then: Mapping[str, int], looked: datetime) -> list[Act]:
    """Returns the edits that bypassed oa since the board had these fingerprints."""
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
    acts, found_at = [], clock.now()
    for key in changed[-MOST * 10 :]:
        task, entry = tasks.get(key), logged.get(key)
        stamp = task.updated_at if task else None
        if entry is None or (entry.after or {}).get("updatedAt") != (stamp and clock.iso(stamp)):
            what = "deleted" if task is None else "changed" if key in then else "created"
            when = stamp if stamp and looked < stamp < found_at else found_at
            acts.append(Act(when, OUTSIDE, what, key, kind=what))
    return acts[-MOST:]


class Row(NamedTuple):
    act: Act
    """The latest of its acts, reworded to stand for them all."""
    tasks: list[str]
    """The tasks that it is about."""


def fold(acts: Sequence[Act], looked: datetime | None = None) -> list[Row]:
    """Folds a feed, so that a bulk edit, or a run of TODO ticks, takes one row.

    The newest comes first. What came after `looked` stays apart from what came before.
    """
    imports = {act.change for act in acts if act.kind == "import"}
    groups: dict[Hashable, list[Act]] = {}
    runs: dict[str, int] = {}
    for position, act in enumerate(acts):
        key: Hashable = position
        if act.session:
            key = act.session, act.who, runs.get(act.who), looked is not None and act.when > looked
        else:
            runs[act.who] = position  # Whatever else its author did ends a run of ticks.
            if act.change in imports:
                key = act.change
            elif act.kind:
                key = act.change or (act.when, act.who), act.kind
        groups.setdefault(key, []).append(act)
    oldest = acts[-1] if len(acts) >= MOST else None
    return [_row(group, is_cut=group[-1] is oldest) for group in groups.values()]


def _row(group: list[Act], *, is_cut: bool) -> Row:
    """Words a group. One that `is_cut` may have had more acts than the feed holds."""
    act, tasks = group[0], [each.task for each in reversed(group) if each.task]
    at_least = "at least " if is_cut else ""
    if len(group) == 1 or act.kind == "import":
        return Row(act, tasks)
    if act.session:
        more = count(len(group) - 1, "earlier TODO edit")
        return Row(act._replace(what=f"{act.what}, and {at_least}{more}"), [])
    said = act.said if all(each.said == act.said for each in group) else ""
    what = f"{_in_common([each.what for each in group])} · {at_least}{count(len(group), 'task')}"
    return Row(act._replace(what=what, said=said), tasks)


def _in_common(descriptions: list[str]) -> str:
    """Returns the words that all share, such as `priority → 0` for any priority before."""
    others = [set(description.split()) for description in set(descriptions)]
    shared = [word for word in descriptions[0].split() if all(word in words for words in others)]
    return " ".join(shared).removesuffix(" →") or "changed"
