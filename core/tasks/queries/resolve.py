"""Finds the task that a person means by an id, or by a part of one. It never guesses."""

import re
from collections.abc import Callable

from oa_tui.core.base import ids
from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.text import some
from oa_tui.core.tasks.board import Board, no_such_task

_NUMBER = re.compile(r"\d+(?![^\W_])")
_RANDOM = re.compile(r"(?<![^\W_])[0-9a-f]{6,}(?![^\W_])", re.IGNORECASE)
"""The random part of an id, which is not a number even if it happens to be all digits."""


def resolve(board: Board, text: str, was_used: Callable[[str], bool], *, to_change: bool) -> str:
    """Returns the id that `text` is, or is a unique part of."""
    if text in board or not text:
        return board.task(text).id
    if was_used(text):
        remedy = "It was deleted; `oa log ID` shows when. `oa list` shows the ids."
        raise OaError("not_found", f"There is no longer a task {text!r}.", remedy, task_id=text)
    part = re.compile(re.escape(text), re.IGNORECASE)
    matches = [key for key in filter(part.search, board.tasks) if _is_named_by(key, part)]
    # Every part of an id is also a part of its children's, so they do not count against it.
    found = set(matches)
    matches = [match for match in matches if ids.get_parent_id(match) not in found]
    if not matches:
        raise no_such_task(text)
    if len(matches) > 1:
        raise invalid(
            f"{text} could mean {some(matches, 5)}.", "Give more of the id.", check="ambiguous_id"
        )
    if to_change and len(text) == 1:
        reason = f"One character is too little to name a task to change. Did you mean {matches[0]}?"
        raise invalid(reason, "Give more of the id.", check="ambiguous_id")
    return matches[0]


def _is_named_by(task_id: str, part: re.Pattern[str]) -> bool:
    """Whether the part is in the id without cutting a number: `sh-1` is no part of `sh-12`."""
    inside_numbers: set[int] = set()
    for number in _NUMBER.finditer(task_id):
        inside_numbers.update(range(number.start() + 1, number.end()))
    for digits in _RANDOM.finditer(task_id):
        inside_numbers.difference_update(range(digits.start(), digits.end()))
    return any(inside_numbers.isdisjoint(match.span()) for match in part.finditer(task_id))
