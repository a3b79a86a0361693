"""A three-way merge of task files, by task and field. It always ends without a conflict."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from oa_tui.core import clock, ids
from oa_tui.core.exchange import renumber
from oa_tui.core.exchange.renumber import Identity
from oa_tui.core.files import jsontext, taskfile, taskline
from oa_tui.core.files.jsontext import ABSENT, compact
from oa_tui.core.files.taskfile import TaskFile
from oa_tui.core.models.base import Json
from oa_tui.core.models.task import Task

_SETS = ("labels", "deps", "commits", "comments", "learnings")
_CLAIM = ("assignee", "session", "startedAt", "heldByPerson")
_BOOKKEEPING = ("id", "createdAt", "updatedAt", "closedAt", "startedAt", "heldByPerson")


class Outcome(NamedTuple):
    data: bytes
    renumbered: list[tuple[str, str]]
    contested: list[str]
    """Tasks in which both sides changed one field."""


class _Version(NamedTuple):
    task: Task
    line: bytes

    @property
    def record(self) -> Json:
        record: Json = jsontext.loads(self.line.strip())
        return record

    def with_fields(self, fields: Json) -> "_Version":
        if not fields:
            return self
        line = jsontext.splice(self.line.strip(), fields)
        task = taskline.parse_line(line)
        return _Version(task if isinstance(task, Task) else self.task, line)


_Side = dict[Identity, _Version]


def merge(base: TaskFile, current: TaskFile, incoming: TaskFile) -> Outcome:
    sides = [_versions(file) for file in (base, current, incoming)]
    kept = [key for key in sides[1] | sides[2] if _survives(*(side.get(key) for side in sides))]
    final, renumbered = _final_ids(kept, sides)
    old, ours, theirs = (_renamed(side, final) for side in sides)
    merged, contested = {}, []
    for key in kept:
        merged[key], disputed = _merge_task(old.get(key), ours.get(key), theirs.get(key))
        contested += [final[key]] * disputed
    return Outcome(_assemble(base, current, incoming, merged), renumbered, contested)


def _versions(file: TaskFile) -> _Side:
    side: _Side = {}
    for task, line in zip(file.entries, file.lines(), strict=True):
        if isinstance(task, Task):
            rival = side.get(key := renumber.identity(task))
            if rival is None or taskfile.precedence(task) >= taskfile.precedence(rival.task):
                side[key] = _Version(task, line.removeprefix(jsontext.BOM).removesuffix(b"\r"))
    return side


def _survives(old: _Version | None, ours: _Version | None, theirs: _Version | None) -> bool:
    """A deletion holds unless the other side edited the task."""
    left = ours or theirs
    return bool(ours and theirs) or not old or (left is not None and left.task != old.task)


def _final_ids(
    kept: list[Identity], sides: list[_Side]
) -> tuple[dict[Identity, str], list[tuple[str, str]]]:
    """Of tasks that want one id the oldest keeps it, so both directions of a merge agree."""
    latest = {
        key: max((s[key].task for s in sides[1:] if key in s), key=lambda t: (t.id != key[0], t.id))
        for key in kept
    }
    taken = {version.task.id for side in sides for version in side.values()}
    final: dict[Identity, str] = {}
    owners: set[str] = set()
    renumbered = []
    for key in sorted(kept, key=lambda key: (ids.get_depth(key[0]), key[1], key[0])):
        task = latest[key]
        final[key] = task.id
        if task.id in owners:
            side = next(side for side in sides[1:] if key in side)
            final[key] = renumber.new_id(task, taken, _renames(side, final))
            renumbered.append((task.id, final[key]))
        owners.add(final[key])
        taken.add(final[key])
    return final, renumbered


def _renames(side: _Side, final: dict[Identity, str]) -> dict[str, str]:
    names = {v.task.id: final[key] for key, v in side.items() if key in final}
    staying = {v.task.id for key, v in side.items() if final.get(key) == v.task.id}
    return {old: new for old, new in names.items() if old not in staying}


def _renamed(side: _Side, final: dict[Identity, str]) -> _Side:
    renames = _renames(side, final)
    return {
        key: version.with_fields(renumber.followed(version.task, version.record, own, renames))
        if (own := final.get(key, version.task.id)) != version.task.id or renames
        else version
        for key, version in side.items()
    }


def _merge_task(
    old: _Version | None, ours: _Version | None, theirs: _Version | None
) -> tuple[bytes, bool]:
    """The merged line, and whether a value lost."""
    if not (ours and theirs):
        only = ours or theirs
        assert only is not None
        return only.line, False
    if ours.task == theirs.task or (old and theirs.task == old.task):
        return ours.line, False
    if old and ours.task == old.task:
        return theirs.line, False
    older, newer = sorted((ours, theirs), key=lambda v: (taskfile.precedence(v.task), v.line))
    was, lose, win = (v.task.to_json() if v else {} for v in (old, older, newer))
    stored, fields, lost = older.record, {}, {}
    for key in lose | win:
        if key in _SETS:
            united = _unite(key, *(_members(v, key) for v in (old, newer, older)))
            if united != list(_members(newer, key).values()):
                fields[key] = united
        elif lose.get(key) not in (win.get(key), was.get(key)):
            if win.get(key) == was.get(key):
                fields[key] = stored.get(key, ABSENT)
            elif key not in _BOOKKEEPING:
                lost[key] = lose.get(key)
    if _claim(was) != _claim(win) != _claim(lose) != _claim(was):
        # Half of each side's claim would name a holder that never existed.
        for key in _CLAIM:
            if fields.pop(key, ABSENT) is not ABSENT and key not in _BOOKKEEPING:
                lost[key] = lose.get(key)
    if "status" in lost and not newer.task.closed:
        # What came with the losing status goes with it.
        fields.pop("closedAt", None)
        if "closeReason" in fields:
            lost["closeReason"] = lose.get("closeReason")
            del fields["closeReason"]
    if lost:
        comments = fields.get("comments", list(_members(newer, "comments").values()))
        notes = [note for note in _notes(lost, newer.task) if note not in comments]
        fields["comments"] = [*comments, *notes]
    return newer.with_fields(fields).line, bool(lost)


def _claim(record: Json) -> list[Any]:
    return [record.get("assignee"), record.get("session")]


def _members(version: _Version | None, key: str) -> dict[str, Any]:
    """A list's stored items, each under what it means however it is spelt."""
    if version is None:
        return {}
    parsed = version.task.to_json().get(key) or []
    stored = version.record.get(key)
    stored = stored if isinstance(stored, list) else parsed
    names = (compact([item["id"], item["type"]] if key == "deps" else item) for item in parsed)
    return dict(zip(names, stored, strict=True))


def _unite(key: str, old: dict[str, Any], one: dict[str, Any], other: dict[str, Any]) -> list[Any]:
    """Whatever either side added, less whatever either side removed."""
    items = [v for k, v in (one | other | one).items() if k not in old or (k in one and k in other)]
    if key == "comments" and all(isinstance(item, dict) for item in items):
        items.sort(key=lambda comment: str(comment.get("createdAt")))
    return items


def _notes(lost: Json, winner: Task) -> Iterable[Json]:
    when = clock.iso(winner.updated_at or winner.created_at or datetime.fromtimestamp(0, UTC))
    for key, value in lost.items():
        shown = value if isinstance(value, str) else compact(value)
        text = f"A merge kept the newer {key}. The other side had: {shown}"
        name = hashlib.sha256(f"{when}{text}".encode(errors="replace")).hexdigest()[:8]
        yield {"id": f"c-{name}", "text": text, "author": "oa merge", "createdAt": when}


def _assemble(
    base: TaskFile, current: TaskFile, incoming: TaskFile, merged: dict[Identity, bytes]
) -> bytes:
    """The current file's order, then what is new. Unreadable lines merge as a set."""
    was, ours, theirs = (
        {line.strip() for e, line in zip(f.entries, f.lines(), strict=True) if isinstance(e, str)}
        for f in (base, current, incoming)
    )
    ending = b"\r\n" if current.lines()[0].endswith(b"\r") else b"\n"
    lines = []
    for file, unwanted in ((current, was - theirs), (incoming, was | ours)):
        for entry, line in zip(file.entries, file.lines(), strict=True):
            if isinstance(entry, Task):
                lines.append(merged.pop(renumber.identity(entry), b""))
            elif entry and entry != taskline.CONFLICT and line.strip() not in unwanted:
                lines.append(line.removesuffix(b"\r"))
    return b"".join(line + ending for line in lines if line)
