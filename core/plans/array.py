"""Reads a plain JSON array of tasks, whose links use keys that mean something only in the file."""

from typing import Any

from oa_tui.core.base.model import Json, reading
from oa_tui.core.base.text import slug
from oa_tui.core.plans import values
from oa_tui.core.plans.model import Item, Plan

_NAMES = {
    "key": ("key", "id", "ref", "number"),
    "title": ("title", "name", "content", "step", "task", "subject", "summary", "text"),
    "description": ("description", "body", "details"),
    "status": ("status", "state"),
    "done": ("done", "completed"),
    "priority": ("priority",),
    "type": ("type",),
    "assignee": ("assignee",),
    "labels": ("labels", "tags"),
    "notes": ("notes",),
    "acceptanceCriteria": ("acceptance_criteria",),
    "deferUntil": ("defer_until",),
    "after": ("after", "deps", "depends_on", "dependencies", "blocked_by"),
    "parent": ("parent", "parent_id"),
    "children": ("children", "subtasks", "tasks"),
}
"""The names that each field goes by, in any case and with or without underscores."""
_KNOWN = {name for names in _NAMES.values() for name in names}
_ONLY_HERE = {"key", *_NAMES["done"], *_NAMES["after"], *_NAMES["parent"], *_NAMES["children"]}


def recognises(row: Any) -> bool:
    """Tells whether a row has something that a tracker's own export would not."""
    if not isinstance(row, dict):
        return isinstance(row, str)
    links = row.get("dependencies")
    if isinstance(links, list) and not all(isinstance(link, dict) for link in links):
        return True
    names = set(map(slug, row))
    return not {"id", "title"} <= row.keys() or bool(names & _ONLY_HERE - {"dependencies"})


def read(rows: list[Any]) -> Plan:
    plan, seen, parents = Plan("array"), list[Json](), dict[Item, str]()

    def add(entries: list[Any], container: Item | None, start: str) -> None:
        for position, entry in enumerate(entries, 1):
            place = f"{start}{position}"
            with reading(f"Item {place}"):
                seen.append(row := _row(entry))
                found = {name: _first(row, names) for name, names in _NAMES.items()}
                key = values.text(found["key"], "key").strip()
                item = Item(key, _fields(found, f"item {place}", plan.notes), container)
                item.after = _blockers(row, f"item {place}", plan.notes)
                if parent := values.text(found["parent"], "parent").strip():
                    parents[item] = parent
                if not isinstance(children := found["children"] or [], list):
                    raise ValueError("its children are not a list")
            plan.items.append(item)
            add(children, item, f"{place}.")

    add(rows, None, "")
    with reading("The list"):
        _link(plan, parents)
    plan.notes += values.left_out(seen, _KNOWN)
    return plan


def _row(entry: Any) -> Json:
    if isinstance(entry, str):
        return {"title": entry}
    if not isinstance(entry, dict):
        raise ValueError("it is neither an object nor a title")
    return {slug(name): value for name, value in entry.items()}


def _first(row: Json, names: tuple[str, ...]) -> Any:
    for name in names:
        if row.get(name) not in (None, ""):
            return row[name]
    return None


def _fields(found: Json, place: str, notes: list[str]) -> Json:
    fields = {
        "title": values.title(found["title"]),
        "assignee": values.text(found["assignee"], "assignee").strip(),
        "labels": values.names(found["labels"], "labels"),
    }
    for name in ("description", "notes", "acceptanceCriteria"):
        fields[name] = values.prose(found[name], name)
    fields |= values.task_type([values.text(found["type"], "type")])
    fields |= values.priority(found["priority"], place, notes)
    fields |= values.put_off(found["deferUntil"], "deferUntil")
    is_done = values.flag(found["done"], "done")
    status = values.DONE if is_done else values.status(found["status"], place, notes)
    return values.given(fields | status)


def _blockers(row: Json, place: str, notes: list[str]) -> list[str]:
    keys = []
    for name in filter(row.__contains__, _NAMES["after"]):
        for link in row[name] if isinstance(row[name], list) else values.names(row[name], name):
            if isinstance(link, dict) and link.get("type", "blocks") != "blocks":
                notes.append(f"{place}: a link that does not block is left out")
            else:
                keys += values.names([link], name, "id")
    return keys


def _link(plan: Plan, parents: dict[Item, str]) -> None:
    """Finds the task that each link names, by its key or else its title."""
    by_key: dict[str, list[Item]] = {}
    by_title: dict[str, list[Item]] = {}
    for item in plan.items:
        by_key.setdefault(item.key, []).append(item)
        by_title.setdefault(item.title, []).append(item)

    def find(name: str, asker: Item) -> Item | None:
        found = by_key.get(name) or by_title.get(name, [])
        if len(found) > 1:  # Subtasks are often numbered from 1 in each task.
            found = [other for other in found if other.parent is asker.parent]
            if len(found) != 1:
                raise ValueError(f'"{asker.title}" links to {name}, which names several tasks')
        return found[0] if found else None

    for item in plan.items:
        targets = {name: find(name, item) for name in item.after}
        item.blockers = [target for target in targets.values() if target]
        item.after = [name for name, target in targets.items() if not target]
    for item, name in parents.items():
        if (parent := find(name, item) or item.parent) is None:
            raise ValueError(f'"{item.title}" belongs to {name}, which is not in the file')
        item.parent = parent
