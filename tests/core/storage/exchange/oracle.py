"""Knows which values a board may show, from who had seen what. It uses no clock and none of oa.

Each change leaves a comment with its number on its task. So the comments that a clone shows say
which changes have reached it, and its next change is known to come after those.
"""

from collections import defaultdict
from typing import NamedTuple

START = {"title": "first", "priority": 2, "status": "open"}
LABELS = ("red", "green")


class Change(NamedTuple):
    thing: str
    value: object
    after: frozenset[int]


def things(task):
    return {key: task[key] for key in START} | {name: name in task["labels"] for name in LABELS}


def marks(task):
    texts = (comment["text"] for comment in task.get("comments", []))
    return frozenset(int(text) for text in texts if text.isdigit())


class Oracle:
    def __init__(self, ids):
        self.changes = {task_id: {} for task_id in ids}
        self.removals = defaultdict(list)
        """For each task, the changes that each of its removers had seen."""

    def changed(self, number, before, thing, value):
        self.changes[before["id"]][number] = Change(thing, value, marks(before))

    def removed(self, task):
        self.removals[task["id"]].append(marks(task))

    def check_values(self, board):
        """No thing has the value of a change that another, which has arrived too, came after."""
        for task_id, task in board.items():
            arrived = {number: self.changes[task_id][number] for number in marks(task)}
            for thing, value in things(task).items():
                rivals = {n: change for n, change in arrived.items() if change.thing == thing}
                undone = {n for change in rivals.values() for n in change.after}
                allowed = [change.value for n, change in rivals.items() if n not in undone]
                assert value in (allowed or [START.get(thing, False)]), (task_id, thing)

    def check_kept(self, earlier, board):
        """What a clone had when it last wrote is still there, unless someone has removed it."""
        for task_id, task in earlier.items():
            assert task_id in board or task_id in self.removals, task_id
            if task_id in board:
                removed = frozenset().union(*self.removals.get(task_id, ()))
                assert marks(task) - removed <= marks(board[task_id]), task_id

    def check_end(self, board):
        """Once everything has reached everyone."""
        self.check_values(board)
        for task_id, changes in self.changes.items():
            removals = self.removals.get(task_id, [])
            if any(seen >= changes.keys() for seen in removals):
                assert task_id not in board, task_id
            elif task_id in board or not removals:
                expected = changes.keys() - frozenset().union(*removals)
                assert marks(board[task_id]) >= expected, task_id
