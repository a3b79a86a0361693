"""Translates beads' issues into tasks, so that the same ones are ready here as there."""

from collections import defaultdict
from collections.abc import Container, Iterable
from typing import Any

from oa_tui.core.base import clock, ids
from oa_tui.core.base.model import Json, explain, without_blanks
from oa_tui.core.base.text import slug
from oa_tui.core.plans import values
from oa_tui.core.plans.model import Records
from oa_tui.core.tasks.task import DEFER_UNTIL, DEP_TYPES, TYPES, Task, tidy

_RENAMED = {
    "id": "id",
    "title": "title",
    "description": "description",
    "priority": "priority",
    "issue_type": "type",
    "assignee": "assignee",
    "labels": "labels",
    "created_at": "createdAt",
    "updated_at": "updatedAt",
    "started_at": "startedAt",
    "closed_at": "closedAt",
    "close_reason": "closeReason",
    "notes": "notes",
    "design": "design",
    "acceptance_criteria": "acceptanceCriteria",
    "estimated_minutes": "estimatedMinutes",
}
_FLAGS = ("pinned", "ephemeral", "wisp", "is_template")
_READ = {*_RENAMED, *_FLAGS, "status", "dependencies", "comments", "external_ref", "defer_until"}
_READ |= {"_type", "parent"}
_NOT_WORK = ("agent", "molecule", "message", "gate", "merge_request", "role", "rig")
_WAITS_FOR = "waits-for"


def recognises(row: Any) -> bool:
    """Tells whether a row has a field that only beads writes."""
    marks = ("issue_type", "_type", "dependency_count")
    return isinstance(row, dict) and any(mark in row for mark in marks)


def read(rows: Iterable[tuple[str, Any]]) -> Records:
    """Reads rows, each with its place in the file. A row that could not be parsed is its error."""
    tasks: dict[str, Json] = {}
    issues: dict[str, Json] = {}
    deleted, notes, unread = set[str](), list[str](), 0
    for place, row in rows:
        remarks: list[str] = []
        try:
            issue = _issue(row)
            if slug(str(issue.get("status"))) == "tombstone":
                deleted.add(str(issue.get("id")))
                notes.append(f"{place}: skipped: it was deleted")
                continue
            task = _task(issue, remarks)
            if earlier := tasks.get(task["id"]):
                remarks.append(f"{task['id']} is repeated; the newer is imported")
            if not earlier or task.get("updatedAt", "") >= earlier.get("updatedAt", ""):
                tasks[task["id"]], issues[task["id"]] = task, issue
        except ValueError as error:
            remarks = [f"skipped: {explain(error)}"]
            unread += 1
        notes += [f"{place}: {remark}" for remark in remarks]
    _settle_links(tasks, deleted - tasks.keys())
    _free_children(tasks, {key for key, issue in issues.items() if _why_not_work(issue)})
    notes += values.left_out(issues.values(), _READ, "issue")
    return Records("beads", list(tasks.values()), notes, unread=unread)


def _issue(row: Any) -> Json:
    """Returns a row as an issue. A memory becomes a closed one, which a search will find."""
    if isinstance(row, ValueError):
        raise row
    if not isinstance(row, dict):
        raise ValueError("not a JSON object")
    if row.get("_type") != "memory":
        return dict(without_blanks(row))
    key = values.text(row.get("key"), "key")
    memory = {"id": f"memory-{key}", "title": f"Memory: {key}", "description": row.get("value")}
    return memory | {"status": "closed", "issue_type": "chore", "labels": ["memory"]}


def _task(issue: Json, remarks: list[str]) -> Json:
    fields = {
        ours: issue[theirs]
        for theirs, ours in _RENAMED.items()
        if issue.get(theirs) not in ("", None)
    }
    if isinstance(word := fields.get("priority"), str) and word.strip().isalpha():
        fields["priority"] = word if (n := values.known_priority(word)) is None else n
    fields["comments"] = [
        {
            "id": str(comment.get("id", number)),
            "text": comment.get("text"),
            "author": comment.get("author") or "beads",
            "createdAt": comment.get("created_at") or issue.get("created_at"),
        }
        for number, comment in enumerate(values.objects(issue.get("comments"), "comments"), 1)
    ]
    if reference := issue.get("external_ref"):
        fields["source"] = {"externalRef": str(reference)}
    fields |= _status(issue, remarks) | _links(issue, remarks)
    task = Task.model_validate(tidy(fields)).to_json()
    if not task["title"].strip():
        raise ValueError("title is missing")
    if "createdAt" in task:
        task.setdefault("updatedAt", task["createdAt"])
    nearest = {"type": task["type"] if task["type"] in TYPES else "task"}
    nearest["priority"] = min(max(task["priority"], 0), 4)
    remarks += [f"{key} {task[key]} became {v}" for key, v in nearest.items() if task[key] != v]
    if values.fit_title(task):
        remarks.append("the title was too long; the whole of it is in the description")
    return task | nearest


def _status(issue: Json, remarks: list[str]) -> Json:
    word = values.text(issue.get("status"), "status").strip() or "open"
    fields = values.known_status(word) or values.held(f"Its status in beads was {word}")
    until = values.put_off(issue.get("defer_until"), "defer_until")
    if until and slug(word) == "deferred":
        word, fields = "open", values.OPEN
    if fields["status"] != "closed":
        fields = fields | until
    if fields["status"] != slug(word):
        remarks.append(f"status {word} became {fields['status']}")
    if fields["status"] in ("open", "in_progress"):
        if reason := _why_not_work(issue):
            remarks.append(f"it became blocked: {reason[0].lower()}{reason[1:]}")
            return values.held(reason)
    return fields


def _why_not_work(issue: Json) -> str | None:
    """Returns why beads keeps an issue itself off its ready list, though not its children."""
    if (kind := slug(str(issue.get("issue_type")))) in _NOT_WORK:
        return f"In beads it is of the type {kind}, which is not work"
    for flag in _FLAGS:
        if str(issue.get(flag)).lower() in ("true", "1") or issue.get("status") == flag:
            return f"In beads it is marked {flag}, which is not work"
    return None


def _links(issue: Json, remarks: list[str]) -> Json:
    """Returns an issue's links. A beads parent contains and does not block, so it is `parentId`."""
    fields: Json = {"deps": []}
    for link in values.objects(issue.get("dependencies"), "dependencies"):
        target = link.get("depends_on_id") or link.get("id")
        spelt = link.get("type") or link.get("dependency_type") or "blocks"
        kind = slug(str(spelt)).replace("_", "-").removeprefix("conditional-")
        if kind == "parent-child" and "parentId" not in fields:
            fields["parentId"] = target
            continue
        is_external = str(target).startswith("external:")
        if kind not in (*DEP_TYPES, _WAITS_FOR) or kind == "parent-child" or is_external:
            remarks.append(f"the {kind} link to {target} became related")
            kind = "related"
        fields["deps"].append({"id": target, "type": kind})
    if "parent" in issue:
        fields.setdefault("parentId", issue["parent"])
    return fields


def _settle_links(tasks: dict[str, Json], deleted: Container[str]) -> None:
    """Drops the links to deleted issues, and makes a `waits-for` wait on its target's children."""
    children = defaultdict[str, list[str]](list)
    for key, task in tasks.items():
        if task.get("parentId", "") in deleted:
            del task["parentId"]
        children[task.get("parentId", "")].append(key)
    for key, task in tasks.items():
        links: dict[tuple[str, str], None] = {}
        for dep in task["deps"]:
            if dep["type"] == _WAITS_FOR:
                links |= {(child, "blocks"): None for child in children[dep["id"]] if child != key}
                dep["type"] = "related"
            if dep["id"] not in deleted:
                links[dep["id"], dep["type"]] = None
        task["deps"] = [{"id": target, "type": kind} for target, kind in links]


def _free_children(tasks: dict[str, Json], not_work: Container[str]) -> None:
    """Takes a task out of a container that would hold it back here, but does not in beads.

    Those are containers that are not work, and those that only a dotted id names.
    """
    held = {
        k for k, t in tasks.items() if t["status"] == "blocked" or _blocks(t) or _is_deferred(t)
    }
    for key, task in tasks.items():
        parent = task.get("parentId")
        if parent is None:
            named = ids.get_parent_id(key)
            if named in held or {"id": named, "type": "blocks"} in task["deps"]:
                task["parentId"] = ""
        elif parent in not_work and tasks[parent]["status"] == "blocked":
            if not _is_deferred(tasks[parent]):
                inherited = [dep for dep in _blocks(tasks[parent]) if dep["id"] != key]
                task["deps"] += [{"id": parent, "type": "related"}, *inherited]
                task["parentId"] = ""


def _is_deferred(task: Json) -> bool:
    is_put_off = task.get(DEFER_UNTIL, "") > clock.iso(clock.now())
    return is_put_off or task.get("blockedReason") == "Deferred"


def _blocks(task: Json) -> list[Json]:
    return [dep for dep in task["deps"] if dep["type"] == "blocks"]
