"""Imports a plan or a board as one change, and takes an import back.

What was written elsewhere is taken as it is, rules or not.
"""

import os
from collections.abc import Collection

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.files.jsontext import compact
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import count, some
from oa_tui.core.plans import matching, provenance, threeway
from oa_tui.core.plans.model import DESCRIBED, Plan, Records
from oa_tui.core.plans.provenance import EVENT, Provenance
from oa_tui.core.storage import ledger, taskfile, taskline
from oa_tui.core.store.commands import tasks, transfer, undo
from oa_tui.core.store.commands.importresult import ImportResult
from oa_tui.core.store.commands.placing import Placer
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task


def add(
    draft: Draft, source: Plan | Records, name: str = "", *, overwrite: bool = False
) -> ImportResult:
    """Adds the new tasks, and merges the others. `name` is the file's, from `provenance`."""
    draft.origin = "import"
    result = ImportResult(source.format, list(source.notes), unread=source.unread)
    if isinstance(source, Plan):
        _add_plan(draft, source, name, result, overwrite=overwrite)
    else:
        _add_records(draft, source, name, result, overwrite=overwrite)
    board = draft.board
    for task in (*result.tasks, *result.updated):
        result.columns[task.id] = ready.column(board, task)
        result.depths[task.id] = board.depth(task.id)
        for blocker in board.blockers(task):
            if blocker not in board:
                result.notes.append(f"{task.id} waits on {blocker}, which is missing")
        if task.parent_id and task.parent_id not in board:
            result.notes.append(f"{task.id} belongs to {task.parent_id}, which is missing")
    if result.tasks or result.updated or result.settings:
        origin = name or DESCRIBED[source.format]
        number = len(result.tasks) + len(result.updated)
        draft.note(EVENT, f"imported {count(number, 'task')} from {origin}")
    return result


def _add_plan(
    draft: Draft, plan: Plan, name: str, result: ImportResult, *, overwrite: bool
) -> None:
    board = draft.before
    archive = taskfile.parse(draft.project.archive.name, draft.archive())
    known = [*board.tasks.values(), *archive.tasks.values()]
    if not overwrite:
        known += _deleted_here(draft).values()
    root = draft.project.root
    matched = matching.match(plan, name, known, lambda other: os.path.exists(root / other))
    placer = Placer(draft, plan, matched)
    for position, item in enumerate(plan.items, 1):
        if (task := matched.tasks.get(item)) is None:
            result.tasks.append(placer.add(item, len(plan.items) - position))
        elif task.id not in board.tasks:
            result.skipped.append(task.id)
    sections = [item for item in reversed(plan.items) if item.is_section]
    # Containers come last, as one is finished only if all that it holds here is.
    for item in [*(i for i in plan.items if not i.is_section), *sections]:
        if (task := matched.tasks.get(item)) and task.id in board.tasks:
            record = placer.record_for(item, task)
            if item.is_section and item.closed and draft.board.unfinished_children(task.id):
                record["status"] = draft.task(task.id).status
            forced = {*item.fields, "status", "labels", "deps"} if overwrite else ()
            _merge(draft, draft.task(task.id), record, forced, result)
    result.notes += placer.notes
    result.unlinked = list(dict.fromkeys([*plan.unlinked, *placer.unlinked]))
    listed = {task.id for task in matched.tasks.values()}
    gone = [t for t in matched.earlier if t.id in board.tasks and t.id not in listed]
    if unfinished := [task.label for task in gone if not task.closed]:
        result.notes.append(f"no longer in the file, and left as they are: {some(unfinished)}")
    for task in gone if matched.is_replaced else ():
        origin = task.imported | {"plan": f"{matched.name}, before it was replaced"}
        draft.set(task.id, {provenance.KEY: origin})


def _merge(
    draft: Draft, task: Task, theirs: Json, forced: Collection[str], result: ImportResult
) -> None:
    """Brings in what has changed in the file since the last import."""
    merged = threeway.merge(task, theirs, provenance.base_of(task), forced)
    changes = merged.changes
    if "status" in changes and tasks.has_unmerged_work(draft, task):
        changes = {name: value for name, value in changes.items() if name not in fieldtimes.STATE}
        merged.clashes.append("status")
    elif "status" in changes:
        tasks.move(draft, task.id, "closed" if changes["status"] == "closed" else "open")
    said = {comment.text for comment in task.comments}
    comments = [comment for comment in theirs["comments"] if comment["text"] not in said]
    for comment in comments:
        tasks.comment(draft, task.id, comment["text"], comment["author"])
    changed = draft.set(
        task.id, changes | {provenance.KEY: theirs[provenance.KEY] | {"base": merged.base}}
    )
    if merged.clashes:
        result.clashes.append(
            f"{task.label} has another {' and '.join(merged.clashes)} in the file"
        )
    if forced and (changes or comments):
        result.tasks.append(changed)
        result.overwritten += 1
        return
    result.skipped.append(task.id)
    if changes or comments:
        result.updated.append(changed)


def _deleted_here(draft: Draft) -> dict[str, Task]:
    """Returns the imported tasks that someone deleted. Undoing an import is not that."""
    deleted: dict[str, Task] = {}
    seen: set[str | None] = set()
    if not draft.live.tombstones:
        return deleted
    for entry in ledger.newest_first(draft.project.ledger, '"event":"task.deleted"'):
        is_wanted = provenance.KEY in (entry.before or {}) and not entry.undoes
        if is_wanted and entry.task not in seen and entry.task not in draft.before:
            if isinstance(task := taskline.parse_line(compact(entry.before).encode()), Task):
                deleted[task.id] = task
        seen.add(entry.task)
    return deleted


def _add_records(
    draft: Draft, source: Records, name: str, result: ImportResult, *, overwrite: bool
) -> None:
    board, records, deleted = draft.before, source.tasks, dict[str, Task]()
    if source.backup is not None:
        result.settings = transfer.restore_rest(draft, source.backup, overwrite=overwrite)
    if source.format == "beads":
        deleted = {} if overwrite else _deleted_here(draft)
        present = {record["id"] for record in records} - deleted.keys()
        records = [_from_beads(draft, record, name, present, result.unlinked) for record in records]
    for record in records:
        line = compact(record).encode()
        if not isinstance(record, dict) or not isinstance(task_id := record.get("id"), str):
            task_id = transfer.parsed(line).id
        if task_id in deleted:
            result.skipped.append(task_id)
        elif task_id not in board:
            result.tasks.append(draft.put_again(line))
        elif (here := board.tasks.get(task_id)) is None:
            result.skipped.append(task_id)
        elif source.format == "beads" and provenance.of(here) and not overwrite:
            _merge(draft, here, record, (), result)
        else:
            _replace(draft, here, record, result, overwrite=overwrite)


def _replace(
    draft: Draft, here: Task, record: Json, result: ImportResult, *, overwrite: bool
) -> None:
    """Takes a stored task whole, or leaves it. A status that only the board has changed stays."""
    base, ours = provenance.base_of(here), here.to_json()
    if result.format == "beads" and base is not None:
        if base.get("status") == threeway.base_of(record).get("status"):
            record = {name: value for name, value in record.items() if name not in fieldtimes.STATE}
            record |= {name: ours[name] for name in fieldtimes.STATE if name in ours}
    line = compact(record).encode()
    differs = ours != transfer.parsed(line).to_json()
    if overwrite and differs:
        result.tasks.append(draft.put_again(line))
        result.overwritten += 1
        return
    result.skipped.append(here.id)
    if differs:
        result.notes.append(f"{here.id} is already here and differs; --overwrite replaces it")


def _from_beads(draft: Draft, record: Json, name: str, present: set[str], notes: list[str]) -> Json:
    """Completes an issue. In beads, a blocker that does not exist does not block."""
    deps = []
    for dep in record["deps"]:
        if dep["type"] == "blocks" and dep["id"] not in present and dep["id"] not in draft.before:
            notes.append(f"{record['id']} waits on {dep['id']}, which is missing")
            dep = dep | {"type": "related"}
        deps.append(dep)
    here = draft.before.tasks.get(record["id"])
    created = clock.iso((here and here.created_at) or draft.now)
    times = {key: record.get(key, created) for key in ("createdAt", "updatedAt")}
    comments = [{"createdAt": times["createdAt"]} | comment for comment in record["comments"]]
    record = record | times | {"deps": deps, "comments": comments}
    origin = provenance.of(here) if here else Provenance(name or "beads")
    if origin is None:
        return record
    return record | {provenance.KEY: origin.stored() | {"base": threeway.base_of(record)}}


def take_back(draft: Draft) -> str:
    """Undoes the latest import that still stands, whoever made it, and returns what that did."""
    for entry in ledger.newest_first(draft.project.ledger, f'"event":"{EVENT}"'):
        if entry.event == EVENT and (change := undo.in_effect(draft, entry.change)):
            try:
                undo.take_back(draft, change)
            except OaError as error:
                error.remediation = "Put that back first, or remove tasks with `oa delete`."
                raise
            return entry.desc
    raise invalid("There is no import to undo.", "`oa log` shows what was done.", check="no_import")
