"""Merges the remote's board into a draft, with the merge driver's logic.

The base is the board that both last shared. Before the merge, each side is corrected for what a
merge of three files cannot know: which claims the remote accepted, and what came here by git.
"""

import hashlib
from collections.abc import Callable, Set
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from oa_tui.core import clock
from oa_tui.core.draft import Draft
from oa_tui.core.exchange import merge, renumber
from oa_tui.core.exchange.merge import Side
from oa_tui.core.exchange.taskmerge import Version
from oa_tui.core.files.jsontext import ABSENT
from oa_tui.core.models import fieldtimes
from oa_tui.core.models.base import Json
from oa_tui.core.models.task import Task
from oa_tui.core.safecopy import log
from oa_tui.core.storage import archive, taskfile, taskline
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.sync import payload
from oa_tui.core.sync.payload import Payload

_CLAIM = (
    *("status", "assignee", "session", "startedAt", "heldByPerson", "machine"),
    *("dispatch", "review", "bookmark", "startCommit"),
)
_RENUMBERED = b'"renumberedFrom"'


@dataclass(frozen=True)
class Arrival:
    theirs: Payload
    base: Payload | None
    """None if this clone and the remote share no history."""
    committed: bytes
    """Without a base, the tasks in this checkout's HEAD."""
    unacknowledged: Payload | None
    """The base plus a claim that the remote took from here, but that was never confirmed."""
    remote_has_had: Callable[[bytes], bool]
    """Tells whether a task's line was on the remote at some time since the base."""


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
    here, base, theirs, claimed, ids_here = sides
    _withdraw(theirs, base, claimed)
    ours = _without_going_back(draft, here, base)
    for key, version in ours.items():
        if _differ(version, base.get(key)) and _differ(version, theirs.get(key)):
            if arrival.remote_has_had(version.line):  # It came by `git pull`, and is old news.
                base[key] = version
            elif key in theirs:
                ours[key] = _yielding_to_claim(base.get(key), version, theirs[key])
    ids = ids_here | {version.task.id for version in theirs.values()}
    archived = archive.find(draft.archive() or b"", ids)
    for task in archived:
        key = renumber.identity(task)
        if (key in ours) != (key in theirs) and key not in base:
            if not (left := ours.get(key) or theirs[key]).task.is_newer_than(task):
                base[key] = left
    # The remote's side goes first: of two spellings of one task, every clone then takes the same.
    lines = merge.merge_sides(base, theirs, ours, archived, draft.used_ids).lines
    _put(draft, sides, lines)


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
            task = taskline.parse_line(line)
            if not isinstance(task, Task) or renumber.identity(task) in side:
                return None
            side[renumber.identity(task)] = Version(task, line)
        sides.append(side)
    here, base, theirs = sides[:3]
    ids_here = {version.task.id for version in here.values()}
    pairs = {(key, version.task.id) for side in sides for key, version in side.items()}
    ids = {task_id for _, task_id in pairs}
    if not len(pairs) == len(ids) == len(dict(pairs)):
        return None
    if any(task_id in draft.file.tasks for task_id in ids - ids_here):
        return None
    return _Sides(here, base, theirs, sides[3] if arrival.unacknowledged else {}, ids_here)


def _unshared_lines(boards: list[bytes]) -> list[set[bytes]]:
    """Returns, for each version of the board, the lines that some other version lacks."""
    distinct = {data: set(data.split(b"\n")) for data in dict.fromkeys(boards)}
    shared = set.intersection(*distinct.values())
    if _RENUMBERED in boards[0]:  # Such a task may meet a copy of itself that has its former id.
        shared = {line for line in shared if _RENUMBERED not in line}
    return [set(map(payload.plain, distinct[data] - shared)) - {b""} for data in boards]


def _all_tasks(draft: Draft, arrival: Arrival) -> _Sides:
    their_file = _parse(draft, arrival.theirs.tasks)
    theirs = _side(their_file)
    base = _base(draft, arrival, theirs)
    if any(problem.kind != "duplicate_id" for problem in their_file.problems):
        theirs = base | theirs  # A line that cannot be read is no deletion.
    claimed = _side(_parse(draft, arrival.unacknowledged.tasks)) if arrival.unacknowledged else {}
    return _Sides(_side(draft.file), base, theirs, claimed, draft.file.tasks.keys())


def _put(draft: Draft, sides: _Sides, lines: dict[renumber.Identity, bytes]) -> None:
    here = sides.here
    staying = set()
    for key, line in lines.items():
        if key in here and here[key].line == line:
            staying.add(here[key].task.id)
        else:
            staying.add(draft.put(line).id)
    for task_id in sorted(sides.ids_here - staying):
        draft.remove(task_id)


def _parse(draft: Draft, data: bytes) -> TaskFile:
    file = taskfile.parse("The remote's board", data, draft.file)
    if file.failure:
        raise file.failure
    return file


def _side(file: TaskFile) -> Side:
    versions = merge.versions(file).items()
    return {key: Version(task, payload.plain(line)) for key, (task, line) in versions}


def _differ(one: Version, other: Version | None) -> bool:
    return other is None or one.line != other.line


def _base(draft: Draft, arrival: Arrival, theirs: Side) -> Side:
    """A clone's first round goes by the committed board, for the tasks that the remote has too."""
    if arrival.base:
        return _side(_parse(draft, arrival.base.tasks))
    committed = _side(taskfile.parse(draft.file.name, arrival.committed, draft.file))
    return {
        key: version
        for key, version in committed.items()
        if key in theirs and not version.task.is_newer_than(theirs[key].task)
    }


def _without_going_back(draft: Draft, here: Side, base: Side) -> Side:
    """Returns this clone's side, in which an older file or another board has undone nothing."""
    ours, live = dict(here), draft.live
    stones = log.tombstones(live.tombstones) if base.keys() - here.keys() else {}
    for key, shared in base.items():
        task = shared.task
        if key in here:
            if task.is_newer_than(here[key].task):
                ours[key] = shared
            continue
        stone = stones.get(task.id)
        was_removed = stone is not None and stone.number > 0 and stone.covers(task)
        just_removed = live.known is not None and task.id in live.known.tasks
        if live.replaced or not (was_removed or just_removed):
            ours[key] = shared
    return ours


def _start_of(task: Task) -> tuple[object, ...]:
    """Returns what tells one claim from the next, even if its session is replaced."""
    return task.started_at, task.extra("machine")


def _claim_of(task: Task) -> tuple[object, ...]:
    return task.status, task.holder, *_start_of(task)


def _yielding_to_claim(base: Version | None, ours: Version, theirs: Version) -> Version:
    """A claim that reached the remote stands against a claim or a release made without seeing it.

    A comment keeps what gave way.
    """
    mine, held = ours.task, theirs.task
    if base is None or mine.closed or not (held.status == "in_progress" or held.in_review):
        return ours
    is_new = _start_of(held) not in (_start_of(base.task), _start_of(mine))
    if not is_new or _claim_of(mine) == _claim_of(base.task):
        return ours
    record, winning = ours.record, theirs.record
    fields: Json = {key: winning.get(key, ABSENT) for key in _CLAIM}
    lost = mine.status + (f", held by {mine.held_by}" if mine.holder else "")
    text = f"A sync kept the claim of {held.held_by}, which came first. The other side had: {lost}"
    when = clock.iso(mine.updated_at or clock.now())
    name = hashlib.sha256(f"{when}{text}".encode(errors="replace")).hexdigest()[:8]
    comment = {"id": f"c-{name}", "text": text, "author": "oa sync", "createdAt": when}
    earlier = record.get("comments")
    return ours.with_fields(
        fields | {"comments": [*(earlier if isinstance(earlier, list) else ()), comment]}
    )


def _withdraw(theirs: Side, base: Side, claimed: Side) -> None:
    """Takes a claim back out of the remote's side, unless someone has acted on it since."""
    for key, version in claimed.items():
        now = theirs.get(key)
        if (
            now
            and _differ(version, base.get(key))
            and _claim_of(now.task) == _claim_of(version.task)
        ):
            sent, current = version.record, now.record
            if key in base:
                before = base[key].record
            else:  # A task that was created in progress stays, and is open.
                before = {k: v for k, v in sent.items() if k not in _CLAIM} | {"status": "open"}
            fields = {
                name: before.get(name, ABSENT)
                for name in before | sent
                if before.get(name) != sent.get(name) and sent.get(name) == current.get(name)
            }
            moment = (now.task.updated_at or clock.now()) + timedelta(milliseconds=1)
            times = fieldtimes.of_task(now.task) | dict.fromkeys(fieldtimes.timed(fields), moment)
            fields |= {
                "updatedAt": clock.iso(moment),
                fieldtimes.KEY: fieldtimes.stored_form(times),
            }
            theirs[key] = now.with_fields(fields)
