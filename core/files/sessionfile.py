"""The TODO files in local/todos/, one per session."""

import re
from datetime import UTC, datetime
from pathlib import Path

from oa_tui.core import clock
from oa_tui.core.errors import OaError, invalid
from oa_tui.core.files import disk, jsontext
from oa_tui.core.files.disk import Problem
from oa_tui.core.models.base import Json, explain
from oa_tui.core.models.session import Session, with_ids

_MAX_NAME = 200


def file_name(name: str, suffix: str = ".json") -> str:
    """Any text as the name of one visible file: never a path, and never two texts alike."""
    if not name:
        raise invalid("A session id or name cannot be empty.", "Give one.")
    encoded = re.sub(
        rb"^\.|[^A-Za-z0-9._-]", lambda m: b"%%%02X" % m[0][0], name.encode(errors="surrogatepass")
    )
    if len(encoded) > _MAX_NAME:
        import hashlib

        encoded = encoded[:100] + b"~" + hashlib.sha256(encoded).hexdigest().encode()
    return encoded.decode() + suffix


def find(folder: Path, session_id: str) -> Path:
    """The file that holds a session, which someone else may have named, else where it would go."""
    usual = folder / file_name(session_id)
    if not usual.exists():
        for name in disk.listing(folder, ".json"):
            if name == f"{session_id}.json" or _holds(folder / name, session_id):
                return folder / name
    return usual


def _holds(path: Path, session_id: str) -> bool:
    try:
        data = disk.read(path) or b""
        return session_id.encode() in data and record(path, data)["sessionId"] == session_id
    except (OaError, ValueError):
        return False


def record(path: Path, data: bytes) -> Json:
    """A file's content in the full form, whether it is that or a bare array of items."""
    value = jsontext.loads_readable(data)
    if isinstance(value, list):
        value = {"todos": value}
    if not isinstance(value, dict):
        raise ValueError("expected an object with `todos`, or an array of items")
    result: Json = {"sessionId": None} | value
    result["sessionId"] = result["sessionId"] or path.stem
    if not result.get("updatedAt") and (signature := disk.signature(path)):
        result["updatedAt"] = clock.iso(datetime.fromtimestamp(signature[2] / 1e9, UTC))
    if result.get("todos") is None:
        result["todos"] = []
    Session.model_validate(result)
    return result | {"todos": with_ids(result["todos"])}


def load(path: Path, previous: Session | Problem | None = None) -> Session | Problem:
    try:
        session = Session.model_validate(record(path, disk.read(path) or b""))
    except (OaError, ValueError) as error:
        cause = explain(error) if isinstance(error, ValueError) else error.reason
        return Problem("unreadable_todos", f"local/todos/{path.name}", cause)
    return previous if isinstance(previous, Session) and previous == session else session
