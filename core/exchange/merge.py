"""Merges three versions of a task file, task by task. It always ends without a conflict."""

from collections.abc import Container, Iterable, Set
from itertools import groupby
from typing import NamedTuple

from oa_tui.core import ids
from oa_tui.core.exchange import renumber, taskmerge
from oa_tui.core.exchange.renumber import Identity
from oa_tui.core.exchange.taskmerge import Version
from oa_tui.core.files import jsontext
from oa_tui.core.models.task import Task
from oa_tui.core.storage import taskfile, taskline
from oa_tui.core.storage.taskfile import TaskFile

Side = dict[Identity, Version]


class Merged(NamedTuple):
    lines: dict[Identity, bytes]
    renumbered: list[tuple[str, str]]
    contested: list[str]
    """Tasks in which both sides changed one field."""


class Outcome(NamedTuple):
    data: bytes
    renumbered: list[tuple[str, str]]
    contested: list[str]


def merge(
    base: TaskFile,
    current: TaskFile,
    incoming: TaskFile,
    archived: Iterable[Task] = (),
    used: Container[str] = (),
) -> Outcome:
    """Merges whole files. See `merge_sides` for `archived` and `used`."""
    merged = merge_sides(versions(base), versions(current), versions(incoming), archived, used)
    data = _assemble(base, current, incoming, merged.lines)
    return Outcome(data, merged.renumbered, merged.contested)


def merge_sides(
    base: Side, ours: Side, theirs: Side, archived: Iterable[Task] = (), used: Container[str] = ()
) -> Merged:
    """Merges sets of tasks. The `archived` keep their ids, and no task is given a `used` one."""
    kept = [
        key for key in ours | theirs if _survives(base.get(key), ours.get(key), theirs.get(key))
    ]
    taken = {version.task.id for side in (base, ours, theirs) for version in side.values()}
    final, renumbered = _final_ids(kept, (ours, theirs), archived, renumber.NewIds(taken, used))
    base, ours, theirs = (_renamed(side, final) for side in (base, ours, theirs))
    lines, contested = {}, []
    for key in kept:
        if key in ours and key in theirs:
            lines[key], disputed = taskmerge.merge(base.get(key), ours[key], theirs[key])
            if disputed:
                contested.append(final[key])
        else:
            lines[key] = (ours.get(key) or theirs[key]).line
    return Merged(lines, renumbered, contested)


def versions(file: TaskFile, only: Set[str] | None = None) -> Side:
    """Returns the newest copy of each task in a file, or of those with these ids."""
    side: Side = {}
    for task, line in file.with_ids(file.tasks.keys() if only is None else only):
        key = renumber.identity(task)
        rival = side.get(key)
        if rival is None or taskfile.precedence(task) >= taskfile.precedence(rival.task):
            side[key] = Version(task, line.removeprefix(jsontext.BOM).removesuffix(b"\r"))
    return side


def _survives(base: Version | None, ours: Version | None, theirs: Version | None) -> bool:
    """Tells whether a task stays. A deletion holds unless the other side edited the task."""
    if base is None or (ours and theirs):
        return True
    left = ours or theirs
    return left is not None and left.task != base.task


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
    names = {v.task.id: final[key] for key, v in side.items() if key in final}
    staying = {v.task.id for key, v in side.items() if final.get(key) == v.task.id}
    return {old: new for old, new in names.items() if old not in staying}


def _renamed(side: Side, final: dict[Identity, str]) -> Side:
    renames, result = _renames(side, final), dict(side)
    for key, version in side.items():
        own_id = final.get(key, version.task.id)
        if renames or own_id != version.task.id:
            fields = renumber.followed(version.task, version.record, own_id, renames)
            result[key] = version.with_fields(fields)
    return result


def _assemble(
    base: TaskFile, current: TaskFile, incoming: TaskFile, merged: dict[Identity, bytes]
) -> bytes:
    """Joins lines in the current file's order, then new ones. Unreadable lines merge as a set."""
    was, ours, theirs = (
        {line.strip() for e, line in zip(f.entries, f.lines(), strict=True) if isinstance(e, str)}
        for f in (base, current, incoming)
    )
    lines = []
    for file, unwanted in ((current, was - theirs), (incoming, was | ours)):
        for entry, line in zip(file.entries, file.lines(), strict=True):
            if isinstance(entry, Task):
                lines.append(merged.pop(renumber.identity(entry), b""))
            elif entry and entry != taskline.CONFLICT and line.strip() not in unwanted:
                lines.append(line.removesuffix(b"\r"))
    return b"".join(line + current.line_ending for line in lines if line)
