"""Answers questions about tasks' tokens. Each may read a whole transcript."""

from collections.abc import Collection

from oa_tui.core.agents import tokens
from oa_tui.core.agents.tokens import TaskTokens
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.sessions import activity
from oa_tui.core.store.reader import Reader
from oa_tui.core.tasks.task import Task


def of_task(reader: Reader, task: Task) -> TaskTokens | None:
    """Returns what a task's holders have spent on it."""
    holder = reader.holder_of(task)
    if holder is None:
        return tokens.kept_on(task)
    summary = activity.read(activity.path_of(reader.project, holder.session_id)).summary
    return tokens.Counter(reader.project).of_task(task, holder, summary)


def in_snapshot(snapshot: Snapshot, task: Task, counter: tokens.Counter) -> TaskTokens | None:
    """Like `of_task`. A counter that is used again reads only what is new."""
    holder = snapshot.sessions.get(task.session or "") if task.status == "in_progress" else None
    return counter.of_task(task, holder, holder.summary) if holder else tokens.kept_on(task)


def with_unclaimed(
    snapshot: Snapshot, task_ids: Collection[str], counter: tokens.Counter
) -> dict[str, TaskTokens]:
    """Returns tasks' tokens, with what the agents launched for each spent while they held none."""
    tasks = snapshot.board.tasks
    launched = [each for each in snapshot.sessions.values() if each.launched_for in task_ids]
    # A launched agent may have held any other task too.
    read = tasks.values() if launched else filter(None, map(tasks.get, task_ids))
    held = {task.id: spent for task in read if (spent := in_snapshot(snapshot, task, counter))}
    found = {key: held[key] for key in task_ids if key in held}
    for session in launched:
        rest = counter.unclaimed(session, session.summary, held.values())
        if any(rest) and (key := session.launched_for):
            found[key] = found.get(key, TaskTokens(0, 0)).plus(None, session, rest)
    return found
