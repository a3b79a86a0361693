"""What is wrong with a project: damaged files, and rules that others' writes have broken."""

from functools import lru_cache

from oa_tui.core.board import Board
from oa_tui.core.files.disk import Problem
from oa_tui.core.rules import claims, cycles, todos
from oa_tui.core.snapshot import Snapshot
from oa_tui.core.text import some

_TASKS = "tasks.jsonl"


def find(snapshot: Snapshot) -> list[Problem]:
    """The worst come first."""
    found = [*snapshot.problems, *_broken_links(snapshot.board)]
    for holder, tasks in claims.over_limit(snapshot.board, snapshot.agents).items():
        message = f"{holder} has {len(tasks)} tasks in progress: {some([t.id for t in tasks])}"
        found.append(Problem("single_in_progress", _TASKS, message, task_id=tasks[0].id))
    for session in snapshot.sessions.values():
        if len(running := todos.running(session)) > 1:
            message = f"{session.name} has {len(running)} TODOs in progress"
            found.append(Problem("todos_in_progress", f"session {session.session_id}", message))
    return found


@lru_cache(maxsize=1)
def _broken_links(board: Board) -> list[Problem]:
    found = [
        Problem("cycle", _TASKS, f"a cycle: {cycles.show(loop)}", task_id=loop[0])
        for loop in cycles.find_all(board)
    ]
    for task in board.unfinished:
        for blocker in board.open_blockers(task):
            if blocker not in board:
                message = f"{task.id} waits on {blocker}, which does not exist"
                found.append(Problem("missing_dependency", _TASKS, message, task_id=task.id))
        container = board.containers.get(task.id)
        if container and board.is_closed(container):
            message = f"{task.id} is unfinished, but its container {container} is closed"
            found.append(Problem("closed_container", _TASKS, message, task_id=task.id))
    return found
