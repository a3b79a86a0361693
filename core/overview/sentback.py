"""Writes and recognises the comment in which a task keeps what a review asked for."""

from collections.abc import Sequence

from oa_tui.core.tasks.task import Task

OPENING = "Sent back."


def as_comment(requests: Sequence[str]) -> str:
    return "\n- ".join([OPENING, *requests])


def requests_in(comment: str) -> list[str]:
    """Returns what was asked for, or nothing if this is any other comment."""
    opening, *requests = comment.split("\n- ")
    return requests if opening == OPENING else []


def is_request(task: Task, step: str) -> bool:
    """Tells whether one of a task's steps came from a review. A long one may have been cut."""
    start = "\n- " + step.removesuffix("…")
    return any(start in each.text for each in task.comments if requests_in(each.text))
