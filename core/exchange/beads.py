"""Translates the issues of a beads `issues.jsonl` into tasks."""

from collections import Counter
from contextlib import suppress
from typing import Any

from oa_tui.core import clock
from oa_tui.core.files import jsontext
from oa_tui.core.models.base import Json, explain, without_blanks
from oa_tui.core.models.task import DEP_TYPES, MAX_TITLE, PRIORITIES, STATUSES, TYPES, Task, tidy
from oa_tui.core.text import count, slug

_RENAMED = {
    "id": "id",
    "title": "title",
    "description": "description",
    "status": "status",
    "priority": "priority",
    "issue_type": "type",
    "assignee": "assignee",
    "labels": "labels",
    "created_at": "createdAt",
    "updated_at": "updatedAt",
    "closed_at": "closedAt",
    "close_reason": "closeReason",
    "notes": "notes",
    "design": "design",
    "acceptance_criteria": "acceptanceCriteria",
    "estimated_minutes": "estimatedMinutes",
}
_NEAREST_STATUS = {"deferred": "blocked", "pinned": "blocked", "hooked": "in_progress"}


def translate(data: bytes) -> tuple[list[Json], list[str]]:
    """Returns the tasks, and a note on everything that could not be carried over as it was."""
    tasks: dict[str, Json] = {}
    notes: list[str] = []
    unknown: Counter[str] = Counter()
    for place, line in _entries(data):
        remarks: list[str] = []
        try:
            if line := line.removeprefix(jsontext.BOM).strip():
                if b"}\r{" in line:
                    raise ValueError("lines end in a bare CR, but they must end in LF")
                issue = without_blanks(jsontext.loads_readable(line))
                task = _task(issue, remarks)
                if task["id"] in tasks:
                    remarks.append(f"{task['id']} is repeated; the newer is imported")
                tasks[task["id"]] = max(
                    task, tasks.get(task["id"], task), key=lambda t: t["updatedAt"]
                )
                unknown.update(
                    issue.keys() - {*_RENAMED, "dependencies", "comments", "external_ref"}
                )
        except ValueError as error:
            remarks = [f"skipped: {explain(error)}"]
        notes += [f"{place}: {remark}" for remark in remarks]
    notes += [
        f"the field {key} has no place here ({count(n, 'issue')})"
        for key, n in sorted(unknown.items())
    ]
    return list(tasks.values()), notes


def _entries(data: bytes) -> list[tuple[str, bytes]]:
    """Returns each issue's place and text: a line, or an item of `bd list --json`'s array."""
    with suppress(ValueError):
        whole = jsontext.loads(data)
        if isinstance(whole, list) or b"\n" in data.strip():
            items = enumerate(whole if isinstance(whole, list) else [whole], 1)
            return [(f"item {n}", jsontext.compact(item).encode()) for n, item in items]
    return [(f"line {n}", line) for n, line in enumerate(data.split(b"\n"), 1)]


def _task(issue: Any, remarks: list[str]) -> Json:
    if not isinstance(issue, dict):
        raise ValueError("not a JSON object")
    if slug(str(issue.get("status"))) == "tombstone":
        raise ValueError("it was deleted")
    fields = {
        ours: issue[theirs] for theirs, ours in _RENAMED.items() if issue.get(theirs, "") != ""
    }
    fields["comments"] = [
        {
            "id": str(comment.get("id", number)),
            "text": comment.get("text"),
            "author": comment.get("author") or "beads",
            "createdAt": comment.get("created_at")
            or issue.get("created_at")
            or clock.iso(clock.now()),
        }
        for number, comment in enumerate(_objects(issue, "comments"), 1)
    ]
    if reference := issue.get("external_ref"):
        fields["source"] = {"externalRef": str(reference)}
    task = Task.model_validate(tidy(fields | _links(issue, remarks))).to_json()
    if not task["title"].strip():
        raise ValueError("title is missing")
    task.setdefault("createdAt", clock.iso(clock.now()))
    task.setdefault("updatedAt", task["createdAt"])
    for field, allowed, nearest in (
        ("status", STATUSES, _NEAREST_STATUS.get(task["status"], "open")),
        ("type", TYPES, "task"),
        ("priority", PRIORITIES, min(max(task["priority"], 0), 4)),
    ):
        if task[field] not in allowed:
            remarks.append(f"{field} {task[field]} became {nearest}")
            task[field] = nearest
    units = task["title"].encode("utf-16-le")
    if len(units) > MAX_TITLE * 2:
        remarks.append("the title was too long; the whole of it is in the description")
        task["description"] = f"{task['title']}\n\n{task['description']}".strip()
        task["title"] = units[: MAX_TITLE * 2 - 2].decode("utf-16-le", "ignore") + "…"
    return task


def _objects(issue: Json, key: str) -> list[Json]:
    items = issue.get(key, [])
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(f"{key} is not a list of objects")
    return items


def _links(issue: Json, remarks: list[str]) -> Json:
    """Returns an issue's links. A beads parent contains and does not block, so it is `parentId`."""
    fields: Json = {"deps": []}
    for link in _objects(issue, "dependencies"):
        target = link.get("depends_on_id") or link.get("id")
        spelt = link.get("type") or link.get("dependency_type") or "blocks"
        kind = slug(str(spelt)).replace("_", "-")
        if kind == "parent-child" and "parentId" not in fields:
            fields["parentId"] = target
            continue
        if kind not in DEP_TYPES or kind == "parent-child":
            remarks.append(f"the {kind} link to {target} became related")
            kind = "related"
        fields["deps"].append({"id": target, "type": kind})
    return fields
