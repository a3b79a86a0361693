"""Joins two copies of a board, task by task. It always ends without a conflict."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Set
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from oa_tui.core.base import clock, ids
from oa_tui.core.base.files import bytelines, jsontext
from oa_tui.core.storage import taskfile, taskline, tombstones
from oa_tui.core.storage.exchange import dating, join, renumber
from oa_tui.core.storage.exchange.dating import FirstSeen
from oa_tui.core.storage.exchange.renumber import Identity
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import Version
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.task import DEP_TYPES, Task

Side = dict[Identity, Version]
"""A board's tasks and tombstones, or those of them that matter."""
StartingPoints = Callable[[TaskFile, Side], Side]
"""Given an older copy and a merge's base, says which versions of tasks its writer started from."""


class MergedTasks(NamedTuple):
    """The result of merging sets of tasks."""

    versions: Side
    renumbered: list[tuple[str, str]]
    contested: list[str]
    """Tasks in which both sides changed one field."""


class MergedFile(NamedTuple):
    """The result of merging whole files."""

    data: bytes
    renumbered: list[tuple[str, str]]
    contested: list[str]


def merge(
    base: TaskFile,
    current: TaskFile,
    incoming: TaskFile,
    archived: Iterable[Task] = (),
    used: Container[str] = (),
    starting_points: StartingPoints | None = None,
) -> MergedFile:
    """Merges whole files. See `merge_sides` for `archived` and `used`."""
    was = versions(base) | tombstones_of(base)
    archived = list(archived)
    ours, theirs = (_whole(file, was, archived, starting_points) for file in (current, incoming))
    merged = merge_sides(was, ours, theirs, archived, used)
    data = _assemble(base, current, incoming, merged.versions)
    return MergedFile(data, merged.renumbered, merged.contested)


def _whole(
    file: TaskFile, base: Side, archived: list[Task], starting_points: StartingPoints | None
) -> Side:
    """Returns a file's side of a merge. An older copy is first given what it never saw."""
    side = versions(file) | tombstones_of(file)
    shared = side.keys() & base.keys()
    is_older = any(join.changed_at(side[key]) < join.changed_at(base[key]) for key in shared)
    if starting_points and (is_older or _lacks_the_newest_task(side, base, archived)):
        starts = starting_points(file, base)
        for key in shared & starts.keys():
            side[key], _ = merge_task(starts[key], side[key], base[key])
    return base | side if is_older else side


def _lacks_the_newest_task(side: Side, base: Side, archived: list[Task]) -> bool:
    """Whether the base has a task, not archived since, that is newer than all that a side has."""
    lacked = base.keys() - side.keys() - set(map(renumber.identity, archived))
    if not lacked or not side:
        return False
    latest = max(map(join.changed_at, side.values()))
    return any(join.changed_at(base[key]) > latest for key in lacked)


def merge_sides(
    base: Side,
    ours: Side,
    theirs: Side,
    archived: Iterable[Task] = (),
    used: Container[str] = (),
    first_seen: FirstSeen | None = None,
) -> MergedTasks:
    """Joins sets of tasks. The `archived` keep their ids, and no task is given a `used` one.

    The base shows what a side edited or deleted with no time. `first_seen` dates `ours`.
    """
    archived = list(archived)
    both = {
        key: merge_task(base.get(key), ours[key], theirs[key], first_seen)
        for key in ours
        if key in theirs
    }
    merged = {key: version for key, (version, _) in both.items()}
    in_archive: dict[Identity, list[Task]] = defaultdict(list)
    for task in archived:
        in_archive[renumber.identity(task)].append(task)
    for key, version in (theirs | ours).items():
        if key not in both and _outlives(version, base.get(key)):
            if staying := beside_the_archive(version, in_archive[key]):
                merged[key] = staying
    for key in both:  # An edit that outlived a deletion may have been archived since.
        for stone in filter(tombstones.is_one, (ours[key], theirs[key])):
            merged[key] = beside_the_archive(merged[key], in_archive[key]) or stone
    kept = [key for key, version in merged.items() if not tombstones.is_one(version)]
    taken = {version.task.id for side in (base, ours, theirs) for version in side.values()}
    sides = _only(ours, kept), _only(theirs, kept)
    final, renumbered = _final_ids(kept, sides, archived, renumber.NewIds(taken, used))
    if any(version.task.id != final[key] for side in sides for key, version in side.items()):
        # Each side's links have to follow its own tasks to their new ids before they are joined.
        renamed = [_renamed(side, final) for side in (base, ours, theirs)]
        for key in kept:
            was, one, other = (side.get(key) for side in renamed)
            if one and other:
                merged[key], _ = both[key] = merge_task(was, one, other, first_seen)
            else:
                alone = one or other or merged[key]
                merged[key] = beside_the_archive(alone, in_archive[key]) or alone
    for key in both:
        for stone in filter(tombstones.is_one, (ours[key], theirs[key])):
            if not tombstones.is_one(merged[key]):
                merged |= with_links_back(merged, stone)
    contested = [final[key] for key in kept if key in both and both[key][1]]
    return MergedTasks(merged, renumbered, contested)


def merge_task(
    base: Version | None, ours: Version, theirs: Version, first_seen: FirstSeen | None = None
) -> tuple[Version, bool]:
    """Joins two copies of a task, and says whether a value lost. A comment keeps each that did.

    A side that already has the result keeps its very line.
    """
    if ours.task == theirs.task:
        return ours, False
    if base:
        sides = dating.dated(ours, base, first_seen), dating.dated(theirs, base)
    else:
        sides = dating.dated_without_a_base(ours, theirs)
    for stone, other in (sides, sides[::-1]):
        if (
            tombstones.is_one(stone)
            and not tombstones.is_one(other)
            and covers(stone.task, other.task)
        ):
            return stone, False
    comments = join.comments_on_losses(*sides, _times_in(*sides) - _times_in(base, ours, theirs))
    joined = join.with_comments(join.join(*sides), comments)
    pairs = zip((ours, theirs), sides, strict=True)
    if as_good := [side for side, timed in pairs if _says_the_same(joined.task, timed.task)]:
        return max(as_good, key=lambda side: (side != base, side.line)), False
    return joined, bool(comments)


def _times_in(*copies: Version | None) -> set[datetime]:
    return {moment for copy in copies if copy for moment in fieldtimes.history(copy.task)}


def with_links_back(side: Side, stone: Version) -> Side:
    """Returns the tasks that a deletion unlinked, linked again, now that it has lost."""
    task_id, relinked = tombstones.id_of(stone), {}
    for key, version in side.items():
        if when := tombstones.unlinked_at(stone, version.task.id):
            times = fieldtimes.of_task(version.task)
            links = ({"id": task_id, "type": kind} for kind in DEP_TYPES)
            names = {fieldtimes.member_name("deps", link): link for link in links}
            lost = [name for name in names if name in times and clock.iso(times[name]) == when]
            if lost:
                deps = [*version.task.to_json()["deps"], *(names[name] for name in lost)]
                stored = fieldtimes.stamped(
                    version.task, ["deps", *lost], dating.just_after(version)
                )
                relinked[key] = version.with_fields({"deps": deps, fieldtimes.KEY: stored})
    return relinked


def _says_the_same(one: Task, other: Task) -> bool:
    has_same_times = fieldtimes.of_task(one) == fieldtimes.of_task(other)
    return has_same_times and one.to_json() == other.to_json()


def covers(removed: Task, task: Task) -> bool:
    """Tells whether whoever deleted or archived a task had seen all that a copy of it has."""
    if clock.seconds(fieldtimes.latest(task)) > clock.seconds(fieldtimes.latest(removed)):
        return False
    if fieldtimes.replaced(removed) is None:
        return True  # Earlier formats kept no history.
    return fieldtimes.has_seen(removed, fieldtimes.history(task))


def _outlives(version: Version, earlier: Version | None) -> bool:
    """Tells whether a task stays that one side lacks, with no tombstone to say when it went.

    If the base has it, it was removed as it was then, and only an edit keeps it.
    """
    if earlier is None or tombstones.is_one(version) or tombstones.is_one(earlier):
        return True
    return version.task != earlier.task and join.changed_at(version) >= join.changed_at(earlier)


def beside_the_archive(version: Version, archived: list[Task]) -> Version | None:
    """Joins a task with its archived copies. Returns None if one of them has all its changes."""
    if tombstones.is_one(version):
        return version
    if any(covers(task, version.task) for task in archived):
        return None
    records = (task.to_json() | {fieldtimes.KEY: task.changed_at} for task in archived)
    copies = [Version.of(jsontext.compact(record).encode()) for record in records]
    for copy in copies:
        version, _ = merge_task(None, version, copy)
    return version


def _only(side: Side, keys: list[Identity]) -> Side:
    return {key: side[key] for key in keys if key in side and not tombstones.is_one(side[key])}


def versions(file: TaskFile, only: Set[str] | None = None) -> Side:
    """Returns the newest copy of each task in a file, or of those with these ids."""
    side: Side = {}
    for task, line in file.with_ids(file.tasks.keys() if only is None else only):
        key = renumber.identity(task)
        rival = side.get(key)
        if rival is None or _completeness(task) >= _completeness(rival.task):
            side[key] = Version(task, line.removeprefix(jsontext.BOM).removesuffix(b"\r"))
    return side


def _completeness(task: Task) -> tuple[object, ...]:
    """Ranks copies of a task. Of two that were archived, the later has seen more changes."""
    return taskfile.precedence(task), len(fieldtimes.history(task))


def tombstones_of(file: TaskFile, only: Set[bytes] | None = None) -> Side:
    """Returns a file's tombstones, or those on these lines. Someone may have put a task back."""
    side: Side = {}
    found = tombstones.parse(tombstones.lines_in(file) if only is None else only)
    for stone in sorted(found, key=join.changed_at):
        key, task = renumber.identity(stone.task), file.tasks.get(tombstones.id_of(stone))
        side[key] = stone
        if task and renumber.identity(task) == key:
            back = Version(task, bytelines.plain(file.line_of(task.id)))
            if file.conflicted:  # Then git has put the two side by side, and no person.
                side[key], _ = merge_task(None, stone, back)
            else:
                side[key] = dating.put_back(back, stone)
    return side


def _final_ids(
    kept: list[Identity], sides: tuple[Side, Side], archived: Iterable[Task], new: renumber.NewIds
) -> tuple[dict[Identity, str], list[tuple[str, str]]]:
    """Returns each task's id after the merge, and the old and new id of each that lost its own.

    Of tasks that want one id the oldest keeps it, so both directions of a merge agree.
    """
    owners = {task.id: renumber.identity(task) for task in archived}
    final: dict[Identity, str] = {}
    renumbered = []
    in_order = sorted(kept, key=lambda key: (ids.get_depth(key[0]), key[1], key[0]))
    # Parents go first, so that a child can follow its parent's new id.
    for _, level in groupby(in_order, lambda key: ids.get_depth(key[0])):
        renames: list[dict[str, str]] = []
        for key in level:
            copies = [side[key].task for side in sides if key in side]
            task = max(copies, key=lambda copy: (copy.id != key[0], copy.id))
            final[key] = task.id
            if owners.setdefault(task.id, key) != key:
                renames = renames or [_renames(side, final) for side in sides]
                final[key] = new.take(task, renames[0] if key in sides[0] else renames[1])
                renumbered.append((task.id, final[key]))
    return final, renumbered


def _renames(side: Side, final: dict[Identity, str]) -> dict[str, str]:
    side = _only(side, list(final))
    names = {v.task.id: final[key] for key, v in side.items()}
    staying = {v.task.id for key, v in side.items() if final.get(key) == v.task.id}
    return {old: new for old, new in names.items() if old not in staying}


def _renamed(side: Side, final: dict[Identity, str]) -> Side:
    renames, result = _renames(side, final), dict(side)
    for key, version in side.items():
        own_id = final.get(key, version.task.id)
        if (renames or own_id != version.task.id) and not tombstones.is_one(version):
            fields = renumber.followed(version.task, version.record, own_id, renames)
            result[key] = version.with_fields(fields)
    return result


def _assemble(base: TaskFile, current: TaskFile, incoming: TaskFile, merged: Side) -> bytes:
    """Joins lines in the current file's order, then new ones. Unreadable lines merge as a set."""
    was, ours, theirs = (
        {line.strip() for e, line in zip(f.entries, f.lines(), strict=True) if isinstance(e, str)}
        for f in (base, current, incoming)
    )
    lines, unplaced = [], {key: version.line for key, version in merged.items()}
    for file, unwanted in ((current, was - theirs), (incoming, was | ours)):
        for entry, line in zip(file.entries, file.lines(), strict=True):
            if isinstance(held := entry or taskline.parse_any(line), Task):
                lines.append(unplaced.pop(renumber.identity(held), b""))
            elif entry and entry != taskline.CONFLICT and line.strip() not in unwanted:
                lines.append(line.removesuffix(b"\r"))
    data = b"".join(line + current.line_ending for line in lines if line)
    return tombstones.without(data, set())
