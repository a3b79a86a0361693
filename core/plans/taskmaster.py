"""Reads Taskmaster's `tasks.json`: tags, each with tasks and their subtasks."""

from typing import Any

from oa_tui.core.base.model import Json, reading
from oa_tui.core.plans import values
from oa_tui.core.plans.model import Item, Plan

_FIELDS = {
    *("id", "title", "description", "details", "testStrategy", "acceptanceCriteria", "priority"),
    *("status", "dependencies", "subtasks", "updatedAt", "parentId", "parentTaskId"),
}
_MAIN_TAG = "master"


def recognises(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    if not isinstance(tasks := document.get("tasks"), list):
        return bool(_tags(document))
    # Before tags, the file was one list.
    return any(isinstance(t, dict) and "id" in t and "testStrategy" in t for t in tasks)


def _tags(document: Json) -> dict[str, Any]:
    if isinstance(inner := document.get("tags"), dict) and "tasks" not in inner:
        document = inner
    tags = {k: v["tasks"] for k, v in document.items() if isinstance(v, dict) and "tasks" in v}
    if isinstance(document.get("tasks"), list):
        tags["" if _MAIN_TAG in tags else _MAIN_TAG] = document["tasks"]
    return tags


def read(document: Any) -> Plan:
    plan, seen = Plan("taskmaster", has_lasting_keys=True), list[Json]()
    for tag, tasks in _tags(document if isinstance(document, dict) else {}).items():
        with reading(f"The tag {tag}"):
            rows = values.objects(tasks, "tasks")
        first = len(plan.items)
        _add(plan, rows, "" if tag == _MAIN_TAG else f"{tag}:", None, seen)
        if tag and tag != _MAIN_TAG:
            for item in plan.items[first:]:
                item.fields["labels"] = [tag]
    plan.notes += values.left_out(seen, _FIELDS)
    return plan


def _add(plan: Plan, rows: list[Json], tag: str, parent: Item | None, seen: list[Json]) -> None:
    """Adds some tasks, or one task's subtasks. `tag` begins each of their keys."""
    seen += rows
    start = f"{parent.key}." if parent else tag
    with reading(f"The tasks of {start.rstrip('.:') or _MAIN_TAG}"):
        ids = [values.text(row.get("id"), "id").strip() for row in rows]
    siblings = set(ids)
    for position, (row, own_id) in enumerate(zip(rows, ids, strict=True), 1):
        key = start + (own_id.rpartition(".")[2] if parent else own_id) if own_id else ""
        with reading(f"Task {key or f'number {position} of {start or _MAIN_TAG}'}"):
            item = Item(key, _fields(row, key, plan.notes), parent)
            for name in values.names(row.get("dependencies"), "dependencies"):
                # A subtask's bare number means its sibling, or failing that a task.
                is_sibling = "." not in name and name in siblings and name != own_id
                item.after.append(start + name if is_sibling else tag + name)
            subtasks = values.objects(row.get("subtasks"), "subtasks")
        if parent:
            _follow_parent(item, parent, plan.notes)
        plan.items.append(item)
        if subtasks:
            _add(plan, subtasks, tag, item, seen)


def _fields(row: Json, key: str, notes: list[str]) -> Json:
    def joined(*names: str) -> str:
        return values.paragraphs(*(values.prose(row.get(name), name) for name in names))

    fields = {
        "title": values.title(row.get("title")),
        "description": joined("description", "details"),
        "acceptanceCriteria": joined("acceptanceCriteria", "testStrategy"),
        "updatedAt": values.time(row.get("updatedAt"), "updatedAt"),
    }
    fields |= values.status(row.get("status"), key, notes)
    return values.given(fields | values.priority(row.get("priority"), key, notes))


def _follow_parent(item: Item, parent: Item, notes: list[str]) -> None:
    """Keeps a finished task's leftover subtasks from being ready, as they are not in Taskmaster."""
    if parent.closed and not item.closed:
        if parent.fields.get("resolution"):
            item.fields |= values.WONT_DO
        else:
            item.fields |= values.held("Left unfinished in a task that is done")
            notes.append(f"{item.key} became blocked: it is unfinished, but {parent.key} is done")
