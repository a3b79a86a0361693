"""A session's file in local/todos/ as plain data, which is how a hook reads and writes it."""

import os
from pathlib import Path

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk, jsontext
from oa_tui.core.sessions import items
from oa_tui.core.sessions.items import Json


def find(folder: Path, session_id: str) -> Path:
    """Returns the file that holds a session, however it is named, else where it would go."""
    usual = folder / file_name(session_id)
    if usual.exists():
        return usual
    names = disk.listing(folder, ".json")
    mentioning = disk.files_with(folder, names, session_id.encode(errors="replace"))
    for name in names:
        may_hold = name in mentioning or name == f"{session_id}.json"
        if may_hold and _holds(folder / name, session_id):
            return folder / name
    return usual


def _holds(path: Path, session_id: str) -> bool:
    try:
        record = full_form(path, disk.read(path, disk.MAX_SMALL) or b"")
        return bool(record["sessionId"] == session_id)
    except (OaError, ValueError):
        return False


def full_form(path: Path, data: bytes) -> Json:
    """Returns a file's content as an object, whether it is that or a bare array of items."""
    value = jsontext.loads_readable(data)
    if isinstance(value, list):
        value = {"todos": value}
    if not isinstance(value, dict):
        raise ValueError("expected an object with `todos`, or an array of items")
    result: Json = {"sessionId": None} | value
    result["sessionId"] = result["sessionId"] or path.stem
    if not result.get("updatedAt") and path.exists():
        from oa_tui.core.base import clock  # Only another program's file has no time.

        result["updatedAt"] = clock.iso(clock.at(os.path.getmtime(path)))
    return result


def read(path: Path) -> Json | None:
    """Returns a session with an id on every item, or None if there is none."""
    data = disk.read(path, disk.MAX_SMALL)
    if not data or not data.strip():
        return None
    try:
        record = full_form(path, data)
        _check(record)
    except ValueError as error:
        raise invalid(f"{path}: {error}.", "Correct that file, or delete it.") from None
    return record | {"todos": items.with_ids(record.get("todos") or [])}


def _check(record: Json) -> None:
    """Raises ValueError if a member that hooks work with has the wrong shape."""
    for key, fits, words in (
        ("todos", _is_item, "items with content"),
        ("agentTodos", _is_stored_item, "items with an id and content"),
        ("taskSteps", _is_step, "steps with content and a status"),
        ("news", _is_text, "texts"),
        ("told", _is_text, "texts"),
        ("earlier", _is_text, "texts"),
    ):
        value = record.get(key) or []
        if not isinstance(value, list) or not all(map(fits, value)):
            raise ValueError(f"{key} is not a list of {words}")
    guard = record.get("guard") or {}
    if not isinstance(guard, dict) or not all(isinstance(n, int) for n in guard.values()):
        raise ValueError("guard is not an object of counts")


def _is_item(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    has_content = isinstance(item.get("content"), str | int | float)
    return has_content and not isinstance(item.get("id"), list | dict)


def _is_stored_item(item: object) -> bool:
    return isinstance(item, dict) and "id" in item and _is_item(item)


def _is_step(step: object) -> bool:
    return isinstance(step, dict) and _is_text(step.get("content")) and _is_text(step.get("status"))


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def updated(record: Json, fields: Json) -> Json:
    """Returns a session with members set. None removes one, and the list stays last."""
    result = record | fields
    result["todos"] = result.pop("todos", [])
    return {key: value for key, value in result.items() if value is not None or key not in fields}


def encode(path: Path, record: Json) -> bytes:
    if len(data := jsontext.pretty(record)) > disk.MAX_SMALL:
        raise disk.too_large(path, len(data), disk.MAX_SMALL)
    return data


def write(path: Path, record: Json) -> None:
    atomic.replace(path, encode(path, record), atomic.PRIVATE)


def ledger_entry(old: Json | None, new: Json) -> Json | None:
    """Returns the ledger's record of a change to a session's list, if that changed."""
    before, after = old["todos"] if old else [], new["todos"]
    if before == after:
        return None
    from oa_tui.core.tasks import abridge, history  # Most hooks change no list.

    return {
        "event": "todo.updated",
        "desc": history.describe_todos(before, after),
        "task": new.get("taskId"),
        **abridge.sides({"todos": before}, {"todos": after}),
        "list": new["sessionId"],
    }
