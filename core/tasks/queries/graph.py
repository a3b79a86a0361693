"""Walks dependencies: why a task waits, what it frees, and the longest way to the end."""

from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from oa_tui.core.tasks.board import Board, order
from oa_tui.core.tasks.queries.hierarchy import in_the_way, outline
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task


class TreeRow(NamedTuple):
    """One task in a tree of dependencies, with what is needed to draw the lines to it."""

    id: str
    lasts: tuple[bool, ...]
    """For the nearest levels down to this one, whether the branch there is the last of its set."""
    repeat: bool


def _tree(root: str, below: Callable[[str], list[str]]) -> Iterator[TreeRow]:
    seen, stack = set(), [TreeRow(root, (), repeat=False)]
    while stack:
        branch = stack.pop()
        if branch.lasts:
            yield branch._replace(repeat=branch.id in seen)
        if branch.id not in seen:
            seen.add(branch.id)
            for number, key in enumerate(reversed(below(branch.id))):
                is_last = number == 0
                stack.append(TreeRow(key, (*branch.lasts[-7:], is_last), repeat=False))


def waits_on(board: Board, task: Task) -> Iterator[TreeRow]:
    """Yields everything in a task's way, down to the work that can start now."""

    def below(task_id: str) -> list[str]:
        if (task := board.tasks.get(task_id)) is None or task.closed:
            return []
        wait = ready.held_back(board, task)
        if wait and not wait.blockers:
            return [wait.source.id]
        missing = [key for key in wait.blockers if key not in board.tasks] if wait else []
        return [*(other.id for other in in_the_way(board, task)), *missing]

    return _tree(task.id, below)


def frees(board: Board, task: Task) -> Iterator[TreeRow]:
    """Yields the tasks that finishing this one unblocks, and those that they unblock in turn."""
    return _tree(
        task.id,
        lambda key: [t.id for t in sorted(ready.unblocks(board, board.task(key)), key=order)],
    )


def longest_chain(board: Board, epic: Task) -> list[Task]:
    """Returns the longest run of an epic's unfinished tasks in which each waits on the last."""
    members = {t.id: t for t, depth in outline(board).walk(epic) if depth and not t.closed}
    before = {
        key: [b for b in board.open_blockers(t) if b in members] for key, t in members.items()
    }
    best: dict[str, tuple[int, str | None]] = {}
    try:
        for key in TopologicalSorter(before).static_order():
            previous = max(before[key], key=lambda other: best[other][0], default=None)
            best[key] = (best[previous][0] + 1 if previous else 1, previous)
    except CycleError:
        return []
    chain, link = [], max(members, key=lambda key: best[key][0], default=None)
    while link:
        chain.append(members[link])
        link = best[link][1]
    return chain[::-1]
