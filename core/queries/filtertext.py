"""Parses filter text, such as `login label:auth p:0,1 @claude is:ready`."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from oa_tui.core.board import Board
from oa_tui.core.models.task import Task
from oa_tui.core.rules import ready

Test = Callable[[Task], bool]

_TERM = re.compile(r'(?:"[^"]*"?|[^\s"])+')
_STATES: dict[str, Callable[[Board, Task], bool]] = {
    # These two follow `oa ready`, not the columns: they match tasks in progress too.
    "ready": ready.is_ready,
    "waiting": lambda board, task: not task.closed and not ready.is_ready(board, task),
    "open": lambda _, task: task.status == "open",
    "active": lambda _, task: task.status == "in_progress",
    "in_progress": lambda _, task: task.status == "in_progress",
    "blocked": lambda _, task: task.status == "blocked",
    "done": lambda _, task: task.closed,
    "closed": lambda _, task: task.closed,
    "unassigned": lambda _, task: not task.assignee,
}


class Query(NamedTuple):
    tests: tuple[Test, ...]
    hint: str = ""
    """What is wrong with a term that can match nothing."""

    def select(self, tasks: Iterable[Task], limit: int | None = None) -> list[Task]:
        for test in self.tests:
            tasks = filter(test, tasks)
        return list(islice(tasks, limit))


def parse(text: str, board: Board) -> Query:
    """Returns the query for a text. Every term must match; a comma is "or" and a leading `-` "not".

    Values match by their beginning, so that the result makes sense at every keystroke.
    """
    tests, hint = [], ""
    for term in _TERM.findall(text.casefold()):
        negated = term.startswith("-") and len(term) > 1
        if negated:
            term = term[1:]
        test, fault = _term(term.replace('"', ""), board)
        hint = hint or fault
        if test:
            tests.append(_negation(test) if negated else test)
    return Query(tuple(tests), hint)


def narrows(text: str, earlier: str) -> bool:
    """Returns whether everything that `text` matches is surely among the matches of `earlier`."""
    if text == earlier or not earlier:
        return True
    # More letters can widen a negation or a list, and a colon turns a word into a field's name.
    return text.startswith(earlier) and not re.search("[-,:#@]", text)


def _negation(test: Test) -> Test:
    return lambda task: not test(task)


def _term(term: str, board: Board) -> tuple[Test | None, str]:
    key, colon, value = re.sub("^#", "label:", re.sub("^@", "assignee:", term)).partition(":")
    values = tuple(filter(None, value.split(",")))
    if not colon or key not in ("label", "type", "assignee", "p", "is"):
        return (lambda task: term in _words(task)), ""
    if not values:
        return None, ""
    if key == "label":
        return (lambda task: any(x.casefold().startswith(values) for x in task.labels)), ""
    if key == "type":
        return (lambda task: task.type.startswith(values)), ""
    if key == "assignee":
        return (lambda task: (task.assignee or "").casefold().startswith(values)), ""
    if key == "p":
        numbers = {int(digit) for digit in re.findall("[0-4]", value)}
        if span := re.fullmatch("([0-4])-([0-4])", value):
            numbers = set(range(int(span[1]), int(span[2]) + 1))
        return (lambda task: task.priority in numbers), "" if numbers else "p: takes 0 to 4"
    states = [test for name, test in _STATES.items() if name.startswith(values)]
    hint = "" if states else "is: takes ready, waiting, active, blocked, done, open, unassigned"
    return (lambda task: any(state(board, task) for state in states)), hint


def _words(task: Task) -> str:
    return f"{task.id} {task.title} {task.assignee or ''} {' '.join(task.labels)}".casefold()
