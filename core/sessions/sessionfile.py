"""The TODO files in local/todos/, one per session."""

from datetime import UTC, datetime
from pathlib import Path

from oa_tui.core import clock
from oa_tui.core.errors import OaError
from oa_tui.core.files import disk, jsontext
from oa_tui.core.files.disk import Problem
from oa_tui.core.files.names import file_name
from oa_tui.core.models.base import Json, explain
from oa_tui.core.sessions.model import Session, with_ids


def find(folder: Path, session_id: str) -> Path:
    """The file that holds a session, which someone else may have named, else where it would go."""
    usual = folder / file_name(session_id)
    if not usual.exists():
        for name in disk.listing(folder, ".json"):
            if _holds(folder / name, session_id):
                return folder / name
    return usual


def _holds(path: Path, session_id: str) -> bool:
    try:
        data = disk.read(path, disk.MAX_SMALL) or b""
        named = path.stem == session_id or session_id.encode(errors="replace") in data
        return named and record(path, data)["sessionId"] == session_id
    except (OaError, ValueError):
        return False


def _full_form(path: Path, data: bytes) -> Json:
    value = jsontext.loads_readable(data)
    if isinstance(value, list):
        value = {"todos": value}
    if not isinstance(value, dict):
        raise ValueError("expected an object with `todos`, or an array of items")
    result: Json = {"sessionId": None} | value
    result["sessionId"] = result["sessionId"] or path.stem
    if not result.get("updatedAt") and (signature := disk.signature(path)):
        result["updatedAt"] = clock.iso(datetime.fromtimestamp(signature[2] / 1e9, UTC))
    return result


def record(path: Path, data: bytes) -> Json:
    """A valid file's content in the full form, whether it is that or a bare array of items."""
    Session.model_validate(result := _full_form(path, data))
    return result | {"todos": with_ids(result.get("todos") or [])}


def load(
    path: Path, previous: Session | Problem | None = None, data: bytes | None = None
) -> Session | Problem:
    try:
        data = data or disk.read(path, disk.MAX_SMALL) or b""
        session = Session.model_validate(_full_form(path, data))
    except (OaError, ValueError) as error:
        cause = explain(error) if isinstance(error, ValueError) else error.reason
        return Problem("unreadable_todos", f"local/todos/{path.name}", cause)
    return previous if isinstance(previous, Session) and previous == session else session
