"""Reads a file of local/todos/ into the `Session` model."""

from pathlib import Path

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.base.model import Json, explain
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import handover, items, todofile
from oa_tui.core.sessions.model import Session


def record(path: Path, data: bytes) -> Json:
    """Returns a file's content as plain data, having checked it against the model."""
    Session.model_validate(result := todofile.full_form(path, data))
    return result | {"todos": items.with_ids(result.get("todos") or [])}


def load(
    path: Path, previous: Session | Problem | None = None, data: bytes | None = None
) -> Session | Problem:
    try:
        data = data or disk.read(path, disk.MAX_SMALL) or b""
        session = Session.model_validate(todofile.full_form(path, data))
    except (OaError, ValueError) as error:
        cause = explain(error) if isinstance(error, ValueError) else error.reason
        return Problem("unreadable_todos", f"local/todos/{path.name}", cause)
    return previous if isinstance(previous, Session) and previous == session else session


def cleared_holders(project: Project, task_id: str) -> list[Session]:
    """Returns the sessions that held a task and were cleared, which the board does not yet know."""
    loaded = (load(todofile.find(project.todos, old)) for old in handover.pending(project))
    return [each for each in loaded if isinstance(each, Session) and each.task_id == task_id]
