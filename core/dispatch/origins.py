"""Works out what to start in a dead agent's place, from records that no agent can write.

The board and a session's file name an agent too. If they were believed, a sandboxed agent could
come back as one that has no sandbox, or with a dearer model.
"""

from oa_tui.core.agents import catalog
from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError, denied
from oa_tui.core.dispatch import launchers
from oa_tui.core.dispatch import ticket as tickets
from oa_tui.core.dispatch.launchers import Launcher
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import ownprocesses, todofile
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.tasks.task import Task


def to_resume(project: Project, task: Task, session: LiveSession) -> Launcher:
    """Returns what opens a session again: the user's own command, if that is what started it."""
    agent = catalog.load(session.source or "")
    last = _last_launcher(project, task)
    if last and last.template:
        if task.assignee != last.name:
            raise _refusal(task, f"oa started {last.name} for it, and not {task.assignee}.")
        if not last.can_resume(agent):
            cause = f"oa cannot tell how to resume {agent.name} through [agents.{last.name}]."
            raise _refusal(task, cause)
        return last
    was_launched = last is not None and last.name == agent.name
    if not was_launched and not _is_known_to_be_its(project, session, agent.name):
        raise _refusal(task, f"oa has not seen for itself that its session is {agent.name}'s.")
    return Launcher(agent.name, model=model_of(project, task, agent.name))


def to_start_afresh(project: Project, task: Task) -> Launcher:
    """Returns what oa started for a task whose agent never reported."""
    last = _last_launcher(project, task)
    if last is None or last.name != task.assignee:
        raise _refusal(task, f"oa has no record of starting {task.assignee} for it.")
    return last


def model_of(project: Project, task: Task, launcher: str | None) -> str | None:
    """Returns the model that oa last started this agent with for a task that it still has."""
    running = tickets.last_running(project, task.id)
    return (
        running.model if running and running.launcher == launcher and task.is_dispatched else None
    )


def _last_launcher(project: Project, task: Task) -> Launcher | None:
    running = tickets.last_running(project, task.id)
    if running is None or not running.launcher:
        return None
    if (found := launchers.known().get(running.launcher)) is None:
        raise _refusal(task, f"[agents.{running.launcher}] is no longer in your settings.")
    return found._replace(model=model_of(project, task, found.name))


def _is_known_to_be_its(project: Project, session: LiveSession, agent: str) -> bool:
    """Whether that agent's hooks have vouched for a session, or an earlier release wrote it."""
    if ownprocesses.came_from(project.root, session.session_id, agent):
        return True
    path = todofile.find(project.todos, session.session_id)
    return authority.is_older_than_records(project.root, path)


def _refusal(task: Task, cause: str) -> OaError:
    remedy = "Give the task to a new agent, which gets its worktree and steps."
    return denied(f"{task.label} cannot be resumed. {cause}", remedy, check="resume")
