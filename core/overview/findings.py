"""Finds what is wrong with a project: damaged files, and rules that others' writes have broken."""

from collections import defaultdict

from oa_tui.core.base import clock
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.base.text import some
from oa_tui.core.overview import stale
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.plans import provenance
from oa_tui.core.sessions import todorules
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.rules import claims, cycles

_TASKS = "tasks.jsonl"
SESSION = "session "
_MISSING_LISTED = 20
"""A task with more missing dependencies than this gets one finding for them all."""


def find(snapshot: Snapshot) -> list[Problem]:
    """Returns what is wrong with a project, the worst first."""
    found = [*snapshot.problems, *snapshot.board.remembered(_broken_links)]
    for holder, tasks in claims.over_limit(snapshot.board, snapshot.agents).items():
        if sum(not provenance.has_its_imported_status(task) for task in tasks) <= 1:
            continue  # Other tools set no such limit.
        message = f"{holder} has {len(tasks)} tasks in progress: {some([t.id for t in tasks])}"
        found.append(Problem("single_in_progress", _TASKS, message, task_id=tasks[0].id))
    for session in snapshot.sessions.values():
        if len(running := todorules.running(session)) > 1:
            message = f"{session.name} has {len(running)} TODOs in progress"
            found.append(Problem("todos_in_progress", f"{SESSION}{session.session_id}", message))
    return found


def stale_claims(snapshot: Snapshot) -> list[Problem]:
    found = []
    for task_id, seconds in stale.silences(snapshot, clock.now()).items():
        task = snapshot.board.tasks[task_id]
        message = f"{stale.describe(snapshot, task, seconds)}, on {task.label}"
        found.append(Problem("stale_claim", _TASKS, message, task_id=task_id))
    return found


def _broken_links(board: Board) -> list[Problem]:
    found = [
        Problem("cycle", _TASKS, f"a cycle: {cycles.show(loop)}", task_id=loop[0])
        for loop in cycles.find_all(board)
    ]
    lacking, present = defaultdict[str, list[str]](list), board.tasks.keys()
    elsewhere = {key for key in board.links if key not in present}
    for missing in sorted(elsewhere - board.archived):
        for task in (task for task in board.dependents(missing) if not task.closed):
            lacking[task.id].append(missing)
    for task_id, keys in lacking.items():
        if len(keys) > _MISSING_LISTED:
            messages = [f"{task_id} waits on {some(keys)}, which do not exist"]
        else:
            messages = [f"{task_id} waits on {key}, which does not exist" for key in keys]
        found += [Problem("missing_dependency", _TASKS, text, task_id=task_id) for text in messages]
    for task_id, container in _unfinished_in_closed(board):
        if provenance.of(board.tasks[task_id]) and provenance.of(board.tasks[container]):
            continue  # Other tools let a parent close first.
        message = f"{task_id} is unfinished, but its container {container} is closed"
        found.append(Problem("closed_container", _TASKS, message, task_id=task_id))
    return found


def _unfinished_in_closed(board: Board) -> list[tuple[str, str]]:
    """Returns the id of each unfinished task that is in a closed container, with the latter's."""
    closed = set(board.closed.ids) if board.containers else set()
    pairs = board.containers.items()
    return sorted((key, above) for key, above in pairs if above in closed and key not in closed)
