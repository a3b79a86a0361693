"""Reads `changedAt`, which says when each field of a task last changed, for merges."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from oa_tui.core import clock
from oa_tui.core.models.task import Task

KEY = "changedAt"
_UNTIMED = ("updatedAt", "startedAt", "closedAt", "heldByPerson", KEY)
"""These change only along with another field."""


def timed(keys: Iterable[str]) -> list[str]:
    """Returns the fields, among these, whose time is recorded."""
    return [key for key in keys if key not in _UNTIMED]


def of_task(task: Task | None) -> dict[str, datetime]:
    """Returns the times that a task records. Whatever is not a time is left out."""
    stored = task.extra(KEY) if task else None
    times = {}
    if isinstance(stored, dict):
        for key, text in stored.items():
            with suppress(ValueError, OverflowError):
                times[key] = clock.parse(str(text))
    return times


def stored_form(times: dict[str, datetime]) -> dict[str, str]:
    return {key: clock.iso(moment) for key, moment in times.items()}


def when_changed(task: Task, base: Task | None, key: str) -> float:
    """Returns when a field that differs from the base version got its value, in seconds.

    Other tools record no times by field, so the task's other times stand in.
    """
    recorded = of_task(task).get(key)
    if recorded and recorded != of_task(base).get(key):
        return recorded.timestamp()
    if key in ("status", "closeReason") and task.closed and task.closed_at:
        return task.closed_at.timestamp()
    if key in ("status", "assignee", "session") and task.status == "in_progress":
        if task.started_at and not (base and base.started_at == task.started_at):
            return task.started_at.timestamp()
    return clock.seconds(task.updated_at)
