"""Reads the failures that a worker's run keeps in its session's file."""

from typing import NamedTuple

from oa_tui.core.sessions.model import Session

KEY = "failures"


class Failure(NamedTuple):
    task_id: str
    at: str
    error: str
    reason: str
    remediation: str
    command: str
    """What was run, or empty if no command was at fault."""
    output: str
    """The end of what it printed."""


def of(session: Session | None) -> list[Failure]:
    """Returns a session's failures, the latest last."""
    stored = session.extra(KEY) if session else None
    if not isinstance(stored, list):
        return []
    records = [each for each in stored if isinstance(each, dict)]
    return [Failure(*(str(each.get(key) or "") for key in Failure._fields)) for each in records]
