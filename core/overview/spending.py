"""Answers a one-off question about a task's tokens."""

from oa_tui.core.agents import tokens
from oa_tui.core.agents.tokens import TaskTokens
from oa_tui.core.sessions import activity
from oa_tui.core.store.reader import Reader
from oa_tui.core.tasks.task import Task


def of_task(reader: Reader, task: Task) -> TaskTokens | None:
    """Returns what a task's holders have spent on it. This may read a whole transcript."""
    holder = reader.holder_of(task)
    if holder is None:
        return tokens.kept_on(task)
    summary = activity.read(activity.path_of(reader.project, holder.session_id)).summary
    return tokens.Counter(reader.project).of_task(task, holder, summary)
