"""Works out, for the keeper, which agents are busy, what could be launched, and why nothing can."""

from collections import Counter
from collections.abc import Collection, Iterator

from oa_tui.core.base import clock
from oa_tui.core.base.text import count
from oa_tui.core.dispatch import launchers, stopping
from oa_tui.core.dispatch import ticket as tickets
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.overview.stale import held_elsewhere
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task


def reviews_waiting(snapshot: Snapshot) -> int:
    workers = [p for p in snapshot.inbox.values() if p.capability == "execute"]
    return len(unread(snapshot)) + len(workers)


def unread(snapshot: Snapshot) -> list[Task]:
    """Returns the tasks that wait for a review on this machine."""
    tasks = (task for task in snapshot.board.in_review if not task.is_pushed)
    return [task for task in tasks if not held_elsewhere(snapshot, task)]


def busy_agents(snapshot: Snapshot) -> Counter[str]:
    """Counts by name the agents that hold a task or are in a turn, whoever started them.

    A slow agent keeps its place, and so does one that died with a dispatched task, until a person
    has dealt with it.
    """
    busy: Counter[str] = Counter()
    for task in snapshot.board.in_progress:
        if held_elsewhere(snapshot, task):
            continue
        if task.is_dispatched and not _was_interrupted(snapshot, task):
            busy[task.assignee or ""] += 1
    for session in snapshot.sessions.values():
        held = snapshot.task_of(session)
        if session.parent_id or session.state == "ended" or (held and held.is_dispatched):
            continue
        is_alive = session.summary.place.is_certain or session.process is not None
        silence = clock.now().timestamp() - clock.seconds(session.updated_at)
        if is_alive or silence < 60 * snapshot.config.stale_minutes:
            if session.state in ("working", "waiting") or (held and held.status == "in_progress"):
                busy[session.name] += 1
    return busy


def _was_interrupted(snapshot: Snapshot, task: Task) -> bool:
    """Whether oa was killed between claiming a task and opening its window."""
    session = snapshot.sessions.get(task.session or "")
    if session is None or not session.is_silent_launch:
        return False
    return session.state == "ended" and session.pane is None


def startable(snapshot: Snapshot, named: Collection[str]) -> Iterator[tuple[Task, str | None]]:
    """Yields each task that nothing holds back, with why it is not the keeper's, if it is not.

    Only the `named` agents may start. A sandboxed one could assign a task to one with no sandbox.
    """
    board, agents = snapshot.board, launchers.known()
    for task in board.in_progress:
        if _was_interrupted(snapshot, task):
            yield task, None if task.assignee in named else "assigned to another"
    for task in board.unfinished:
        if not ready.can_start(board, task):
            continue
        if task.priority == 0:
            yield task, "at P0"
        elif task.handed_back_by:
            yield task, "handed back"
        elif task.assignee and task.assignee not in agents:
            yield task, "assigned to another"
        elif task.assignee and task.assignee not in named:
            yield task, f"assigned to {task.assignee}, which was not named"
        elif task.bookmark and _is_still_worked_on(snapshot, task):
            yield task, "still with an earlier agent"
        else:
            yield task, None


def _is_still_worked_on(snapshot: Snapshot, task: Task) -> bool:
    """Whether the agent that had a task before is running, and is not known to be idle."""
    if not tickets.is_running(snapshot.project, task.id):
        return False
    former = stopping.former_agent(snapshot, task.id)
    return former is None or not former.is_at_its_prompt


def waits(snapshot: Snapshot) -> Counter[str]:
    """Counts the open tasks that wait on work which is finished, but has not landed."""
    board, causes = snapshot.board, {}
    for task in board.in_review:
        for waiting in ready.unblocks(board, task):
            causes[waiting.id] = "pull requests" if task.is_pushed else "reviews"
    return Counter(f"waiting on {cause}" for cause in causes.values())


def stuck(snapshot: Snapshot) -> str:
    """Says how many of the places are kept by agents that will not go on by themselves."""
    holders = (snapshot.session_of(t) for t in snapshot.board.in_progress if t.is_dispatched)
    still = [each for each in holders if each and each.state in ("ended", "stalled")]
    return f"{count(len(still), 'agent')} ended or stalled with a task" if still else ""
