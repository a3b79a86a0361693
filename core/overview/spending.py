"""Answers a one-off question about a task's tokens."""

from oa_tui.core.agents import tokens
from oa_tui.core.agents.tokens import TaskTokens
from oa_tui.core.models.task import Task
from oa_tui.core.project import Project
from oa_tui.core.sessions import activity, sessionfile, todofile
from oa_tui.core.sessions.model import Session


def of_task(project: Project, task: Task) -> TaskTokens | None:
    """Returns what a task's holders have spent on it. This may read a whole transcript."""
    if task.status == "in_progress" and task.session:
        path = todofile.find(project.todos, task.session)
        if path.exists() and isinstance(holder := sessionfile.load(path), Session):
            summary = activity.read(activity.path_of(project, task.session)).summary
            return tokens.Counter().of_task(task, holder, summary)
    return tokens.kept_on(task)
