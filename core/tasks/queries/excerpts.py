"""Finds where in a task's longer texts a search matched."""

from collections.abc import Iterable
from typing import NamedTuple

from oa_tui.core.base.text import fold, shorten
from oa_tui.core.tasks.board import searched_parts
from oa_tui.core.tasks.task import Task

_SEARCHED = 20_000
"""How much of each text is looked through. This runs for every row on the screen."""


class Excerpt(NamedTuple):
    before: str
    match: str
    """The whole word that the match is in."""
    after: str


def around(task: Task, sought: Iterable[str]) -> Excerpt | None:
    """Returns the words around the first folded text that the task's id and title do not have."""
    for text in sought:
        if text.strip() and text not in fold(f"{task.id} {task.title}"):
            return _find(task, text)
    return None


def _find(task: Task, text: str) -> Excerpt | None:
    for part in searched_parts(task):
        folded = fold(part[:_SEARCHED])
        if text in folded:
            words, first = part[:_SEARCHED].split(), text.split()[0]
            # Folding can add words, so the count of those before the match is only a start.
            start = min(len(folded[: folded.index(text)].split()), len(words)) - 1
            for at in (*range(max(start, 0), len(words)), *range(start)):
                if first in fold(words[at]):
                    before = shorten(words[at - 1], 12) if at else ""
                    return Excerpt(before, words[at], " ".join(words[at + 1 : at + 20]))
    return None
