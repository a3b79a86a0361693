"""Works out what a change did: the fields before and after, and a few words for people."""

from typing import Any

from oa_tui.core.base.text import shorten, some

Json = dict[str, Any]

_MOVES = {"in_progress": "started", "closed": "closed", "blocked": "marked blocked"}
_TODO_MOVES = {"in_progress": "started", "pending": "put back"}
_LONGEST_REMARK = 500
_SIDE_EFFECTS = {"updatedAt", "closedAt", "startedAt", "session", "heldByPerson"}


def difference(old: Json, new: Json) -> tuple[Json, Json]:
    """Returns the members that differ, as they were and as they are, leaving out absent ones."""
    keys = [k for k in old | new if k not in old or k not in new or old[k] != new[k]]
    return {k: old[k] for k in keys if k in old}, {k: new[k] for k in keys if k in new}


def describe_task(before: Json | None, after: Json | None) -> str:
    if before is None:
        return "created"
    if after is None:
        return "deleted"
    keys = [key for key in before | after if key not in _SIDE_EFFECTS]
    parts = []
    if "status" in keys:
        status = str(after.get("status"))
        if status == "commit_pending" and "review" in after:
            parts.append("finished, for review")
        elif status == "in_progress" and before.get("status") == "commit_pending":
            parts.append("sent back")
        elif status != "open":
            parts.append(_MOVES.get(status, f"set to {status}"))
        elif before.get("status") == "in_progress":
            parts.append("handed back" if "handedBack" in after else "released")
        else:
            parts.append("reopened")
        keys = [key for key in keys if key in ("title", "priority", "labels", "deps")]
    elif "pushedAt" in _members(after, "review").keys() - _members(before, "review").keys():
        return "accepted, and pushed for a pull request"
    parts += [_describe_field(key, before.get(key), after.get(key)) for key in keys]
    if not parts and after.get("session"):
        return "noted the session that holds it"
    return ", ".join(parts) or "touched"


def _members(fields: Json, key: str) -> Json:
    value = fields.get(key)
    return value if isinstance(value, dict) else {}


def _describe_field(key: str, old: Any, new: Any) -> str:
    if key in ("priority", "type"):
        return f"{key} {old} → {new}"
    if key == "assignee":
        return f"assigned to {new}" if new else "unassigned"
    if key == "handedBack" and new is None:
        return "let it be launched again"
    if key == "rank":
        return "moved within its priority"
    if key == "pullRequest" and isinstance(new, dict):
        checks = f", checks {new['checks']}" if new.get("checks") else ""
        return shorten(f"pull request {new.get('state')}{checks}")
    if key == "comments":
        return "commented"
    if key in ("labels", "deps") and isinstance(old or [], list) and isinstance(new or [], list):
        old, new = old or [], new or []
        had, has = set(map(repr, old)), set(map(repr, new))
        signed = [f"+{_name(item)}" for item in new if repr(item) not in had]
        signed += [f"-{_name(item)}" for item in old if repr(item) not in has]
        return f"{key} {some(signed)}".strip()
    return f"edited {key}"


def _name(item: Any) -> str:
    return str(item.get("id") if isinstance(item, dict) else item)


def describe_todos(old: list[Json], new: list[Json]) -> str:
    earlier = {todo["id"]: todo for todo in old}
    parts = []
    for todo in new:
        was, status = earlier.pop(todo["id"], None), str(todo.get("status", "pending"))
        if was is None:
            verb = "added"
        elif was.get("status", "pending") != status:
            verb = _TODO_MOVES.get(status, status)
        elif was != todo:
            verb = "edited"
        else:
            continue
        if verb:
            parts.append(f'{verb} "{shorten(str(todo["content"]), 50)}"')
    parts += [f'removed "{shorten(str(todo["content"]), 50)}"' for todo in earlier.values()]
    return some(parts, 2) or "reordered the list"


def said_in(before: Json | None, after: Json | None) -> str:
    """Returns the comment, result or reason that an edit added, given the fields that changed."""
    if before is None or after is None:
        return ""
    review = after.get("review")
    texts = [after.get("closeReason"), after.get("blockedReason")]
    if isinstance(review, dict) and "status" in after:
        texts.append(review.get("result"))
    old, new = before.get("comments"), after.get("comments")
    if isinstance(new, list):
        # A comment is added at the end, and a long list is recorded from where it differs.
        added = new[len(old) :] if isinstance(old, list) else new
        texts += [
            comment.get("text") if isinstance(comment, dict) else comment for comment in added
        ]
    said = " · ".join(
        dict.fromkeys(t[: _LONGEST_REMARK * 2] for t in texts if t and isinstance(t, str))
    )
    return shorten(" ".join(said.split()), _LONGEST_REMARK)
