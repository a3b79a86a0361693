"""Joins the remote's board into a draft.

The base is the board that both last shared, and shows the edits that carry no time. The one thing
that times do not settle is a claim: the one that reached the remote first stands.
"""

from collections.abc import Callable, Set
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.files.bytelines import plain
from oa_tui.core.base.files.jsontext import ABSENT, compact
from oa_tui.core.storage import archive, taskfile, taskline, tombstones
from oa_tui.core.storage.exchange import dating, join, merge, renumber
from oa_tui.core.storage.exchange.merge import Side
from oa_tui.core.storage.safecopy import log
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import Version
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.sync import payload
from oa_tui.core.store.sync.payload import Payload
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.fieldtimes import STATE
from oa_tui.core.tasks.task import BRANCH_FIELDS, Task

_RENUMBERED = b'"renumberedFrom"'


@dataclass(frozen=True)
class Arrival:
    theirs: Payload
    base: Payload | None
    """None if this clone and the remote share no history."""
    committed: Callable[[], bytes]
    """Returns the tasks in this checkout's HEAD."""
    unacknowledged: Payload | None
    """The base plus a claim that the remote took from here, but that was never confirmed."""


class _Sides(NamedTuple):
    """Holds the tasks that a merge has to judge."""

    here: Side
    base: Side
    theirs: Side
    claimed: Side
    """The board with the unacknowledged claim, if there is one."""
    ids_here: Set[str]


def merge_in(draft: Draft, arrival: Arrival) -> None:
    draft.origin = "sync"
    if added := payload.archive_lacks(draft.archive() or b"", arrival.theirs.archive):
        draft.add_to_archive(added)
    payload.require_sound(draft.file)
    sides = _differing_tasks(draft, arrival) or _all_tasks(draft, arrival)
    _, base, theirs, claimed, ids_here = sides
    _withdraw(theirs, base, claimed)
    archived = archive.find(draft.archive() or b"", ids_here | _ids(theirs) | _ids(base))
    ours = _with_what_is_missing(draft, sides, archived)
    committed = cache(arrival.committed)

    def first_seen(edited: Version) -> datetime | None:
        return None if edited.line in committed() else draft.now

    for key, version in ours.items():
        if key in base:  # The times have to be in the line, as the line is what travels.
            version = ours[key] = dating.dated(version, base[key], first_seen)
        if key in theirs and _must_yield(version.task, theirs[key].task, base.get(key)):
            ours[key] = _yielding(version, theirs[key].task)
    # The remote's side goes first: of two spellings of one task, every clone then takes the same.
    _put(draft, sides, merge.merge_sides(base, theirs, ours, archived, draft.used_ids).versions)


def _ids(side: Side) -> set[str]:
    return {version.task.id for version in side.values()}


def _differing_tasks(draft: Draft, arrival: Arrival) -> _Sides | None:
    """Leaves out the lines that are the same on every side, and so never parses them.

    Returns None if those may matter: a line is damaged, or an id is disputed or has changed.
    """
    if arrival.base is None or draft.file.problems:
        return None
    boards = [draft.file.data or b"", arrival.base.tasks, arrival.theirs.tasks]
    if arrival.unacknowledged:
        boards.append(arrival.unacknowledged.tasks)
    sides: list[Side] = []
    for lines in _unshared_lines(boards):
        side: Side = {}
        for line in sorted(lines):
            task = taskline.parse_any(line)
            if not isinstance(task, Task) or renumber.identity(task) in side:
                return None
            side[renumber.identity(task)] = Version(task, line)
        sides.append(side)
    here, base, theirs = sides[:3]
    ids_here = {version.task.id for version in here.values() if not tombstones.is_one(version)}
    pairs = {(key, tombstones.id_of(version)) for side in sides for key, version in side.items()}
    ids = {task_id for _, task_id in pairs}
    if not len(pairs) == len(ids) == len(dict(pairs)):
        return None
    if any(task_id in draft.file.tasks for task_id in ids - ids_here):
        return None
    for task_id in ids_here:  # Someone may have put it back beside a tombstone that all share.
        if compact(taskline.DELETED + task_id).encode() in boards[0]:
            return None
    return _Sides(here, base, theirs, sides[3] if arrival.unacknowledged else {}, ids_here)


def _unshared_lines(boards: list[bytes]) -> list[set[bytes]]:
    """Returns, for each version of the board, the lines that some other version lacks."""
    distinct = {data: set(data.split(b"\n")) for data in dict.fromkeys(boards)}
    shared = set.intersection(*distinct.values())
    if _RENUMBERED in boards[0]:  # Such a task may meet a copy of itself that has its former id.
        shared = {line for line in shared if _RENUMBERED not in line}
    return [set(map(plain, distinct[data] - shared)) - {b""} for data in boards]


def _all_tasks(draft: Draft, arrival: Arrival) -> _Sides:
    their_file = _parse(draft, arrival.theirs.tasks)
    theirs = _side(their_file)
    base = _base(draft, arrival, theirs)
    if any(problem.kind != "duplicate_id" for problem in their_file.problems):
        theirs = base | theirs  # A line that cannot be read is no deletion.
    claimed = _side(_parse(draft, arrival.unacknowledged.tasks)) if arrival.unacknowledged else {}
    return _Sides(_side(draft.file), base, theirs, claimed, draft.file.tasks.keys())


def _put(draft: Draft, sides: _Sides, joined: Side) -> None:
    for stone in tombstones.of_file(draft.file) if joined else ():
        if joined.get(renumber.identity(stone.task), stone) != stone:
            draft.dropped_tombstones.add(stone.line)
    staying = set()
    for key, version in joined.items():
        if tombstones.is_one(version):
            if version != sides.here.get(key):
                draft.tombstones[tombstones.id_of(version)] = version.line
            continue
        staying.add(version.task.id)
        if version != sides.here.get(key) or version.task != draft.file.tasks.get(version.task.id):
            draft.put(version.line)
    for task_id in sorted(sides.ids_here - staying):
        draft.remove(task_id)


def _parse(draft: Draft, data: bytes) -> TaskFile:
    return taskfile.parse("The remote's board", data, draft.file).require_readable()


def _side(file: TaskFile) -> Side:
    versions = (merge.versions(file) | merge.tombstones_of(file)).items()
    return {key: Version(task, plain(line)) for key, (task, line) in versions}


def _base(draft: Draft, arrival: Arrival, theirs: Side) -> Side:
    """Returns the base of a join. A clone's first round takes it from the committed board."""
    if arrival.base:
        return _side(_parse(draft, arrival.base.tasks))
    committed = _side(taskfile.parse(draft.file.name, arrival.committed(), draft.file))
    return {
        key: version
        for key, version in committed.items()
        if key in theirs and not version.task.is_newer_than(theirs[key].task)
    }


def _with_what_is_missing(draft: Draft, sides: _Sides, archived: list[Task]) -> Side:
    """Returns this clone's side, with a tombstone for each task that someone removed by hand.

    A task that went with an older file or with another board was not removed, so it is put back.
    """
    ours, live, shared = dict(sides.here), draft.live, sides.theirs | sides.base
    missing = shared.keys() - ours.keys() - set(map(renumber.identity, archived))
    removals = log.tombstones(live.tombstones) if missing else {}
    for key in missing:
        task, removal = shared[key].task, removals.get(shared[key].task.id)
        was_removed = removal is not None and removal.number > 0 and removal.covers(task)
        known = live.known.tasks.get(task.id) if live.known else None
        if known and renumber.identity(known) == key and not task.is_newer_than(known):
            was_removed = True  # It has only just gone, so no write has logged that yet.
        if was_removed and not live.replaced:
            ours[key] = tombstones.make(task, fieldtimes.latest(task) or draft.now)
        elif key in sides.base:
            ours[key] = sides.base[key]
    return ours


def _start_of(task: Task) -> tuple[object, ...]:
    """Returns what tells one claim from the next, even if its session is replaced."""
    return task.started_at, task.machine


def _claim_of(task: Task) -> tuple[object, ...]:
    return task.status, task.holder, *_start_of(task)


def _must_yield(mine: Task, held: Task, base: Version | None) -> bool:
    """Tells whether a claim reached the remote before a claim or a release that did not see it."""
    claimed_at = fieldtimes.of_task(held).get("status")
    if base is None or mine.closed or not (held.status == "in_progress" or held.in_review):
        return False
    if claimed_at and fieldtimes.has_seen(mine, [claimed_at]):
        return False  # That claim came by git, and someone here has acted on it.
    is_new = _start_of(held) not in (_start_of(base.task), _start_of(mine))
    return is_new and _claim_of(mine) != _claim_of(base.task)


def _yielding(ours: Version, held: Task) -> Version:
    """Marks a task's status as overruled, so that it loses on every route. A comment keeps it."""
    mine, times = ours.task, fieldtimes.of_task(ours.task)
    if (moment := times.get("status")) is None or fieldtimes.of_task(held).get("status") == moment:
        return ours
    lost = mine.status + (f", held by {mine.held_by}" if mine.holder else "")
    text = f"A sync kept the claim of {held.held_by}, which came first. The other side had: {lost}"
    mark = fieldtimes.OVERRULED + clock.iso(moment)
    marked = ours.with_fields({fieldtimes.KEY: fieldtimes.stamped(mine, [mark], moment)})
    return join.with_comments(marked, [join.comment("oa sync", text, moment)])


def _withdraw(theirs: Side, base: Side, claimed: Side) -> None:
    """Takes a claim back out of the remote's side, unless someone has acted on it since."""
    for key, version in claimed.items():
        now = theirs.get(key)
        if now is None or version == base.get(key) or tombstones.is_one(version):
            continue
        if _claim_of(now.task) != _claim_of(version.task):
            continue
        sent, current = version.record, now.record
        if key in base:
            before = base[key].record
        else:  # A task that was created in progress stays, and is open.
            claim = (*STATE, *BRANCH_FIELDS)
            before = {k: v for k, v in sent.items() if k not in claim or v is None} | {
                "status": "open"
            }
        fields = {
            name: before.get(name, ABSENT)
            for name in before | sent
            if before.get(name) != sent.get(name) and sent.get(name) == current.get(name)
        }
        moment = dating.just_after(now)
        names = fieldtimes.differing(now.task, now.with_fields(fields).task, fields)
        fields["updatedAt"] = clock.iso(moment)
        fields[fieldtimes.KEY] = fieldtimes.stamped(now.task, names, moment)
        theirs[key] = now.with_fields(fields)
