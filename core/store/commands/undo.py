"""Undoes and redoes a person's own edits.

The ledger is the only record, so both last across restarts. An undo is itself a change, tagged
with the one that it takes back, and a redo is the undo of an undo.
"""

from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Literal, NamedTuple

from oa_tui.core.base.errors import OaError, conflict
from oa_tui.core.base.files.jsontext import ABSENT, compact
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import count
from oa_tui.core.storage import ledger
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.core.store.commands import config, removal, todos, transfer
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.abridge import Abridged, earlier_value
from oa_tui.core.tasks.history import describe_task, describe_todos, difference

_REACH = ledger.WHOLE
_LARGE = 1000
_SETTINGS_EVENTS = ("config.updated", transfer.AGENTS_EVENT)
_COUNTED = (
    *("task.", "todo.", "undo.", "proposal.approved", "proposal.rejected", "board.repaired"),
    *_SETTINGS_EVENTS,
)


class Reversal(NamedTuple):
    """What an undo or a redo took back, in words, and the task that it was about."""

    what: str
    task: str | None


def undo(draft: Draft, *, skip: bool = False) -> Reversal | None:
    """Takes back the latest edit. `skip` gives up on it instead, to reach those before it."""
    undone = set()
    for change in _changes(draft):
        if target := change[0].undoes:
            undone.add(target)
        elif change[0].change not in undone and change[0].event != "undo.skipped":
            return _reverse(draft, change, "undoes", skip=skip)
    return None


def redo(draft: Draft, *, skip: bool = False) -> Reversal | None:
    """Takes back the latest undo, unless an edit has come since."""
    redone = set()
    for change in _changes(draft):
        if target := change[0].redoes:
            redone.add(target)
        elif not change[0].undoes:
            break
        elif change[0].change not in redone and change[0].event != "undo.skipped":
            return _reverse(draft, change, "redoes", skip=skip)
    return None


def _changes(draft: Draft) -> Iterator[list[LedgerEntry]]:
    """Yields the ledger entries of each change that this person made, newest first."""
    entries = ledger.newest_first(draft.project.ledger, '"person":true', _REACH)
    own = (
        e
        for e in entries
        if e.person and e.user == draft.actor.name and e.event.startswith(_COUNTED)
    )
    for change_id, group in groupby(own, lambda entry: entry.change):
        change = list(group)
        # A change as large as a whole import may begin beyond the reach.
        yield _entries_of(draft, change_id) if len(change) > _LARGE else change


def _entries_of(draft: Draft, change_id: str) -> list[LedgerEntry]:
    entries = ledger.newest_first(draft.project.ledger, f'"change":{compact(change_id)}')
    return [e for e in entries if e.change == change_id and e.event.startswith(_COUNTED)]


def in_effect(draft: Draft, change_id: str) -> str | None:
    """Returns the id of a change or of its latest redo, or None if it stands undone."""

    def reversal(tag: str, target: str) -> str | None:
        entries = ledger.newest_first(draft.project.ledger, f'"{tag}":{compact(target)}')
        done = (e for e in entries if e.event != "undo.skipped" and target in (e.undoes, e.redoes))
        return next((entry.change for entry in done), None)

    while undoing := reversal("undoes", change_id):
        if (redoing := reversal("redoes", undoing)) is None:
            return None
        change_id = redoing
    return change_id


def take_back(draft: Draft, change_id: str) -> None:
    """Takes back one change, whoever made it and whatever has come since."""
    if change := _entries_of(draft, change_id):
        _reverse(draft, change, "undoes", skip=False)


def _reverse(
    draft: Draft, change: list[LedgerEntry], tag: Literal["undoes", "redoes"], *, skip: bool
) -> Reversal:
    first = change[-1]
    what = _describe(draft, change, backwards=tag == "redoes")
    draft.origin, draft.tags[tag] = "undo", first.change
    if first.archived and not skip:
        moved = [entry.task or "" for entry in reversed(change)]
        move = removal.take_from_archive if first.after is None else removal.archive_these
        move(draft, moved)
        return Reversal(what, first.task)
    if not skip:
        together = {entry.task for entry in change}
        for entry in change:
            if entry.event == "todo.updated":
                _restore_todos(draft, entry)
            elif entry.event in _SETTINGS_EVENTS:
                _restore_settings(draft, entry)
            elif entry.merged:
                raise _refusal(
                    "A merge or push cannot be taken back here. Revert it in git.", entry
                )
            elif entry.event.startswith("task.") and not entry.proposal:
                _restore_task(draft, entry, together)
            else:
                raise _refusal(
                    f"A decision or a repair cannot be taken back ({entry.desc}).", entry
                )
    if skip or not (draft.task_lines or draft.files):
        draft.note("undo.skipped", f"left as it is: {first.desc}", first.task)
    return Reversal(what, first.task if first.event != "todo.updated" else None)


def _describe(draft: Draft, change: list[LedgerEntry], *, backwards: bool) -> str:
    """Describes the person's own edit. A redo reverses an undo, so it reads `backwards`."""
    first = change[-1]
    old, new = (first.after, first.before) if backwards else (first.before, first.after)
    if first.event == "todo.updated":
        return describe_todos(*((side or {}).get("todos", []) for side in (old, new)))
    if not first.event.startswith("task."):
        return first.desc
    size = sum(entry.event.startswith("task.") for entry in change)
    if size > 1:
        return f"the change to {count(size, 'task')}"
    task = draft.before.tasks.get(first.task or "")
    title = task.title if task else (old or new or {}).get("title", first.task)
    return f"{'archived' if first.archived else describe_task(old, new)} · {title}"


def _refusal(reason: str, entry: LedgerEntry) -> OaError:
    remedy = "Make the edit by hand, or skip this step to reach earlier ones."
    return conflict(reason, remedy, task_id=entry.task, check="changed_since")


def _restore_settings(draft: Draft, entry: LedgerEntry) -> None:
    """Takes back a change to a settings file. It agrees to nothing: anyone can write the ledger."""
    before, after = entry.before or {}, entry.after or {}
    if entry.event == transfer.AGENTS_EVENT:
        if transfer.stored_agents(draft) != after.get("file"):
            raise _refusal("agents.json has changed since.", entry)
        transfer.save_agents(draft, before.get("file") or {})
        return
    stored = config.stored(draft)
    if changed := [key for key in before | after if stored.get(key) != after.get(key)]:
        raise _refusal(f"The setting {changed[0]} has changed since.", entry)
    kept = {key: value for key, value in stored.items() if key in before or key not in after}
    config.save(draft, kept | before)


def _restore_task(draft: Draft, entry: LedgerEntry, together: Container[str | None]) -> None:
    """Takes back one task's part of a change. `together` has every task of that change."""
    task_id = entry.task or ""
    if entry.after is None:
        if task_id in draft:
            raise _refusal(f"{task_id} exists again.", entry)
        draft.put_again(compact(entry.before).encode())
        return
    if task_id not in draft.before.tasks:
        raise _refusal(f"{task_id} is no longer on the board.", entry)
    stored = draft.record(task_id)
    before, after = _whole_values(entry, stored)
    keys = [
        key
        for key in (stored if entry.before is None else before) | after
        if key not in ("updatedAt", fieldtimes.KEY)
    ]
    if changed := [key for key in keys if stored.get(key) != after.get(key)]:
        label = draft.task(task_id).label
        raise _refusal(
            f"The {' and '.join(changed[:3])} of {label} changed since you {_did(entry)}.", entry
        )
    if entry.before is not None:
        draft.set(task_id, {key: before.get(key, ABSENT) for key in keys})
        return
    for user in (*draft.before.dependents(task_id), *draft.before.children(task_id)):
        if user.id not in together:
            raise _refusal(f"{user.label} has been linked to {task_id} since.", entry)
    draft.delete(task_id)


def _whole_values(entry: LedgerEntry, stored: Json) -> tuple[Json, Json]:
    """Returns an entry's two sides. A long value is made whole if it has not changed since."""
    change = Abridged(entry.before or {}, entry.after or {}, entry.parts or {})
    before, after = dict(change.before), dict(change.after)
    for key in change.parts:
        with suppress(ValueError):
            before[key] = earlier_value(change, key, stored.get(key))
            after[key] = stored[key]
    return before, after


def _did(entry: LedgerEntry) -> str:
    return "created it" if entry.before is None else f"edited it ({entry.desc})"


def _restore_todos(draft: Draft, entry: LedgerEntry) -> None:
    """Takes back one edit of a TODO list, and keeps what has happened to other items since."""
    session_id = str(entry.todo_list)
    stored = draft.session_record(session_id) or {}
    sides = (*_whole_values(entry, stored), stored)
    old, new, now = ({item["id"]: item for item in side.get("todos", ())} for side in sides)
    items: dict[str, Json] = dict(now)
    for key in old | new:
        if old.get(key) == new.get(key):
            continue
        was, became = difference(old.get(key, {}), new.get(key, {}))
        current = now.get(key, {})
        if any(current.get(field) != became.get(field) for field in was | became):
            text = (new.get(key) or old[key])["content"]
            raise _refusal(f'"{text}" has changed since your edit.', entry)
        if key in old:
            added = became.keys() - was.keys()
            items[key] = {k: v for k, v in current.items() if k not in added} | was
        else:
            del items[key]
    reordered = [key for key in old if key in new] != [key for key in new if key in old]
    if reordered or old.keys() - new.keys():
        # The old items take their old order, in the places that they now fill between them.
        old_order = (key for key in old if key in items)
        keys = [next(old_order) if key in old else key for key in items]
        items = {key: items[key] for key in keys}
    todos.save(draft, session_id, list(items.values()), "restore")
