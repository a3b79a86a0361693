"""What is wrong with a project: damaged files, and rules that others' writes have broken."""

from collections import defaultdict
from functools import lru_cache

from oa_tui.core import clock
from oa_tui.core.board import Board
from oa_tui.core.files.disk import Problem
from oa_tui.core.overview import stale
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.rules import claims, cycles
from oa_tui.core.sessions import todorules
from oa_tui.core.text import some

_TASKS = "tasks.jsonl"
SESSION = "session "
_MISSING_LISTED = 20
"""A task with more missing dependencies than this gets one finding for them all."""

FIXABLE = ("conflict_markers", "duplicate_id", "id_collision", "board_behind")
"""The kinds that a repair can settle."""
NOTICES = ("board_replaced", "local_state_lost", "safe_copy_damaged")
"""The kinds that only tell of something that has happened."""

REMEDIES = {
    "unreadable_file": "Correct the file, or restore it from git.",
    "unreadable_line": "Correct or delete that line in an editor. Until then it is kept as it is.",
    "unreadable_todos": "Correct or delete that file.",
    "unreadable_proposal": "Delete that file, and have the worker propose again.",
    "conflict_markers": "`oa doctor --fix` keeps the newest version of each task.",
    "duplicate_id": "`oa doctor --fix` drops the outdated copy.",
    "id_collision": "`oa doctor --fix` gives the newer task an id of its own.",
    "board_behind": "If a `git stash pop` or a switch back is coming, do nothing. Otherwise "
    "`oa doctor --fix` writes the changes in, and `oa doctor --accept-file` drops them.",
    "board_replaced": "`oa import` brings its tasks back. `oa doctor --fix` clears this notice.",
    "local_state_lost": "`oa doctor --fix` clears this notice.",
    "safe_copy_damaged": "The board itself is unaffected. `oa doctor --fix` clears this notice.",
    "cycle": "Remove one link on the path: `oa update ID --remove-dep ID`.",
    "missing_dependency": "Remove the link: `oa update ID --remove-dep ID`.",
    "closed_container": "Reopen the container, or close or move the task.",
    "single_in_progress": "Release all but one, or raise wipLimit in agents.json.",
    "todos_in_progress": "Put all but one back to pending.",
    "stale_claim": "Release it with `oa release ID` if its holder has gone.",
}


def find(snapshot: Snapshot) -> list[Problem]:
    """The worst come first."""
    found = [*snapshot.problems, *_broken_links(snapshot.board)]
    for holder, tasks in claims.over_limit(snapshot.board, snapshot.agents).items():
        message = f"{holder} has {len(tasks)} tasks in progress: {some([t.id for t in tasks])}"
        found.append(Problem("single_in_progress", _TASKS, message, task_id=tasks[0].id))
    for session in snapshot.sessions.values():
        if len(running := todorules.running(session)) > 1:
            message = f"{session.name} has {len(running)} TODOs in progress"
            found.append(Problem("todos_in_progress", f"{SESSION}{session.session_id}", message))
    return found


def stale_claims(snapshot: Snapshot, minutes: float | None = None) -> list[Problem]:
    found = []
    for task_id, seconds in stale.silences(snapshot, clock.now(), minutes).items():
        task = snapshot.board.tasks[task_id]
        message = f"no sign of {task.holder or 'work'} on {task.label} {stale.describe(seconds)}"
        found.append(Problem("stale_claim", _TASKS, message, task_id=task_id))
    return found


@lru_cache(maxsize=1)
def _broken_links(board: Board) -> list[Problem]:
    found = [
        Problem("cycle", _TASKS, f"a cycle: {cycles.show(loop)}", task_id=loop[0])
        for loop in cycles.find_all(board)
    ]
    lacking = defaultdict[str, list[str]](list)
    for missing in sorted(key for key in board.depended_on() if key not in board):
        for task in (task for task in board.dependents(missing) if not task.closed):
            lacking[task.id].append(missing)
    for task_id, keys in lacking.items():
        if len(keys) > _MISSING_LISTED:
            messages = [f"{task_id} waits on {some(keys)}, which do not exist"]
        else:
            messages = [f"{task_id} waits on {key}, which does not exist" for key in keys]
        found += [Problem("missing_dependency", _TASKS, text, task_id=task_id) for text in messages]
    for task_id, container in sorted(board.containers.items()):
        if board.is_closed(container) and not board.is_closed(task_id):
            message = f"{task_id} is unfinished, but its container {container} is closed"
            found.append(Problem("closed_container", _TASKS, message, task_id=task_id))
    return found
