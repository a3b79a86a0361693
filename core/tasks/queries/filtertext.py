"""Parses filter text, such as `login label:auth p:0,1 @claude is:ready`."""

import re
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from datetime import datetime, time
from functools import partial
from itertools import islice
from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.text import fold, shorten
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.queries import hierarchy
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import TYPES, Task
from oa_tui.core.tasks.tasklinks import depth_first

Test = Callable[[Task], bool]

_TERM = re.compile(r'(?:"[^"]*"?|[^\s"])+')
_LOOKS_LIKE_A_FIELD = re.compile(r"[a-z]+:(?![/:])")
_AGE = re.compile(r"(\d{1,6}(?:\.\d{1,6})?)([mhdwy]?)")
_SECONDS = {"m": 60, "h": 3600, "d": 86400, "": 86400, "w": 7 * 86400, "y": 365 * 86400}


class Query(NamedTuple):
    """A parsed filter, which selects among one board's tasks."""

    board: Board
    text_of: Callable[[str], str]
    """Returns the text in which words are sought, for a task's id."""
    words: tuple[str, ...]
    """The texts that every match has, folded."""
    tests: tuple[Test, ...]
    """What else every match passes."""
    hint: str
    """What is wrong with the first term that is not understood."""

    def select(self, ids: Iterable[str], limit: int | None = None) -> list[str]:
        """Returns those of the ids whose tasks match. Words alone keep no task in memory."""
        for word in self.words:
            ids = self._having(word, ids)
        if self.tests:
            tasks: Iterable[Task] = (self.board.tasks[task_id] for task_id in ids)
            for test in self.tests:
                tasks = filter(test, tasks)
            ids = (task.id for task in tasks)
        return list(islice(ids, limit))

    def _having(self, word: str, ids: Iterable[str]) -> Iterable[str]:
        text_of = self.text_of
        return (task_id for task_id in ids if word in text_of(task_id))


class _Facts(NamedTuple):
    board: Board
    stale: Container[str]


class _Term(NamedTuple):
    test: Test
    hint: str = ""


def parse(
    text: str, board: Board, stale: Container[str] = (), *, names_only: bool = False
) -> Query:
    """Returns the query for a text. Every term must match; a comma is "or" and a leading `-` "not".

    Values match by their beginning, so that the result makes sense at every keystroke. `stale`
    has the ids of stale claims. With `names_only`, words are sought in ids, titles and labels.
    """
    tests, hint, words = [], "", []
    text_of = partial(_names, board) if names_only else board.text_of
    for typed in _TERM.findall(fold(text)):
        negated = typed.startswith("-") and len(typed) > 1
        if negated:
            typed = typed[1:]
        spelt_out = re.sub("^#", "label:", re.sub("^@", "assignee:", typed))
        name, colon, value = spelt_out.replace('"', "").partition(":")
        is_field = bool(colon) and name in _FIELDS and not typed.startswith('"')
        if is_field:
            values = tuple(filter(None, value.split(",")))
            if not values:
                continue
            term = _FIELDS[name](values, _Facts(board, stale))
        else:
            term = _text(typed, text_of)
        hint = hint or term.hint
        if negated:
            tests.append(_negation(term.test))
        elif is_field:
            tests.append(term.test)
        else:
            words.append(typed.replace('"', ""))
    return Query(board, text_of, tuple(filter(None, words)), tuple(tests), hint)


def narrows(text: str, earlier: str) -> bool:
    """Returns whether everything that `text` matches is surely among the matches of `earlier`."""
    if text == earlier or not earlier:
        return True
    # More letters can widen a negation or a list, and a colon turns a word into a field's name.
    return fold(text).startswith(fold(earlier)) and not re.search("[-,:#@]", fold(text))


def _negation(test: Test) -> Test:
    return lambda task: not test(task)


def _names(board: Board, task_id: str) -> str:
    task = board.tasks[task_id]
    return fold(" ".join([task.id, task.title, *task.labels]))


def _text(typed: str, text_of: Callable[[str], str]) -> _Term:
    word, hint = typed.replace('"', ""), ""
    if field := _LOOKS_LIKE_A_FIELD.match(typed):
        known = " ".join(f"{name}:" for name in _FIELDS)
        hint = f"{shorten(field[0], 20)} is no filter term, so it is sought as text. Try {known}"
    return _Term(lambda task: word in text_of(task.id), hint)


def _label(values: tuple[str, ...], _facts: _Facts) -> _Term:
    return _Term(lambda task: any(fold(label).startswith(values) for label in task.labels))


def _assignee(values: tuple[str, ...], _facts: _Facts) -> _Term:
    return _Term(lambda task: fold(task.assignee or "").startswith(values))


def _type(values: tuple[str, ...], facts: _Facts) -> _Term:
    def is_known(value: str) -> bool:
        others = (task.type for task in facts.board.tasks.values())
        return any(kind.startswith(value) for kinds in (TYPES, others) for kind in kinds)

    hint = "" if all(map(is_known, values)) else f"type: takes {', '.join(TYPES)}"
    return _Term(lambda task: task.type.startswith(values), hint)


def _priority(values: tuple[str, ...], _facts: _Facts) -> _Term:
    numbers: set[int] = set()
    hint = ""
    for value in values:
        if span := re.fullmatch("p?([0-4])(?:-p?([0-4])?)?", value):
            low, high = sorted((int(span[1]), int(span[2] or span[1])))
            numbers.update(range(low, high + 1))
        else:
            hint = "p: takes 0 to 4, or a range such as 0-2"
    return _Term(lambda task: task.priority in numbers, hint)


def _is_ready(facts: _Facts, task: Task) -> bool:
    """Tells whether a task is under Ready, or in progress with nothing in its way."""
    return ready.is_ready(facts.board, task) and ready.column(facts.board, task) != "waiting"


_STATES: dict[str, Callable[[_Facts, Task], bool]] = {
    "ready": _is_ready,
    "waiting": lambda facts, task: not task.closed and not _is_ready(facts, task),
    "open": lambda _, task: task.status == "open",
    "active": lambda _, task: task.status == "in_progress",
    "in_progress": lambda _, task: task.status == "in_progress",
    "stale": lambda facts, task: task.id in facts.stale,
    "blocked": lambda _, task: task.status == "blocked",
    "done": lambda _, task: task.closed,
    "closed": lambda _, task: task.closed,
    "wontdo": lambda _, task: task.wont_do,
    "unassigned": lambda _, task: not task.assignee,
}


def _state(values: tuple[str, ...], facts: _Facts) -> _Term:
    states = [test for name, test in _STATES.items() if name.startswith(values)]
    hint = ""
    if not all(any(name.startswith(value) for name in _STATES) for value in values):
        hint = "is: takes ready, waiting, active, stale, blocked, done, wontdo, open, unassigned"
    return _Term(lambda task: any(state(facts, task) for state in states), hint)


def _parent(values: tuple[str, ...], facts: _Facts) -> _Term:
    """Matches all that the tree shows under a task, which is named by its id or title."""
    board, hint = facts.board, ""
    below = hierarchy.outline(board).below
    children: list[Task] = []
    for value in values:
        named = [key for key in below if fold(key) == value]
        named = named or [key for key in below if value in fold(f"{key} {board.tasks[key].title}")]
        children += [child for key in named for child in below[key]]
        if not named:
            hint = "parent: takes part of the id or title of a task that has children"
    inside = {task.id for task in depth_first(children, lambda task: below.get(task.id, ()))}
    return _Term(lambda task: task.id in inside, hint)


def _updated(values: tuple[str, ...], _facts: _Facts) -> _Term:
    """Matches what changed within an age or since a day. `>7d` and `<2025-01-31` mean earlier."""
    bounds = [_bound(value) for value in values if value not in ("<", ">")]
    known = [bound for bound in bounds if bound]
    hint = "" if known == bounds else "updated: takes 2h, 7d, >30d, today or a day as 2025-01-31"

    def test(task: Task) -> bool:
        changed = clock.seconds(task.updated_at or task.created_at)
        return not bounds or any((changed >= cutoff) == since for cutoff, since in known)

    return _Term(test, hint)


def _bound(value: str) -> tuple[float, bool] | None:
    """Returns a time in seconds, and whether the changes since then are meant."""
    text, now = value.lstrip("<>"), clock.now()
    if age := _AGE.fullmatch(text):
        return now.timestamp() - float(age[1]) * _SECONDS[age[2]], not value.startswith(">")
    with suppress(ValueError, OverflowError, OSError):
        is_today = text and "today".startswith(text)
        day = now.astimezone() if is_today else datetime.strptime(text, "%Y-%m-%d")
        return datetime.combine(day.date(), time()).timestamp(), not value.startswith("<")
    return None


_FIELDS: dict[str, Callable[[tuple[str, ...], _Facts], _Term]] = {
    "label": _label,
    "assignee": _assignee,
    "type": _type,
    "p": _priority,
    "is": _state,
    "parent": _parent,
    "updated": _updated,
}
