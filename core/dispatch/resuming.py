"""Gets a dead agent's own session ready to be opened again, in the folder where it worked."""

import os
import re
from pathlib import Path

from oa_tui.core.agents import catalog
from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import invalid
from oa_tui.core.base.filenames import real_path
from oa_tui.core.dispatch import (
    claim,
    launchers,
    models,
    origins,
    prepare,
    prompts,
    stopping,
)
from oa_tui.core.dispatch.launchers import Launcher
from oa_tui.core.dispatch.ticket import Ticket
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task
from oa_tui.core.work.worktree import TaskWorktree


def ticket_for(store: Store, task_id: str, model: str | None = None) -> Ticket:
    """Prepares to open a dead agent's own session again, in the folder where it was.

    With no `model`, it gets the one that was chosen for it before.
    """
    snapshot, task = take_snapshot(store.reader), store.board().task(task_id)
    gone = require_conversation(task, prepare.former_holder(snapshot, task))
    agent, folder = catalog.load(gone.source or ""), Path(gone.summary.place.cwd)
    launcher = launcher_to_resume(store, task, gone, model)
    if task.is_dispatched and not os.path.lexists(folder):
        _make_worktree_again(store, task, launcher)
    require_its_place(store, task, gone)
    stopping.end_in_server(store, gone)
    if model:
        store.apply(claim.set_model, task.id, model)
        models.remember(launcher)
    prompt = prompts.to_carry_on(store, task)
    words = launcher.command_to_resume(
        agent, prompt, store.project.folder, task.id, gone.session_id
    )
    ticket = Ticket(
        prepare.new_launch_id(),
        str(store.project.root),
        task.id,
        task.title,
        launcher.name,
        str(folder),
    )
    variables = agent.variables_to_resume(prompt, gone.session_id)
    if launcher.model:  # For a plugin that sends the prompt itself.
        variables |= {"OA_MODEL": launcher.model}
    return ticket._replace(
        command=tuple(words), variables=variables, is_resumed=True, model=launcher.model
    )


def can_resume(session: LiveSession) -> bool:
    is_plain_id = re.fullmatch(r"\w[\w.-]*", session.session_id) is not None
    return is_plain_id and bool(session.summary.place.cwd and catalog.find(session.source))


def launcher_to_resume(
    store: Store, task: Task, session: LiveSession, model: str | None
) -> Launcher:
    """Returns what opens a session again, having checked its program and its model."""
    launcher = origins.to_resume(store.project, task, session)
    if model:
        launcher = launcher._replace(model=model)
    models.require(launchers.require_installed(launcher), store.project.root)
    return launcher


def require_conversation(task: Task, session: LiveSession | None) -> LiveSession:
    """Refuses to resume what is not there. An agent might then begin a blank session instead."""
    if session is None or not can_resume(session):
        reason = f"{task.label} has no agent's session that could be resumed."
    elif _has_lost_its_transcript(session):
        reason = f"{session.name} no longer has its conversation about {task.label}."
    else:
        return session
    raise invalid(reason, "Give it to a new agent instead.", task_id=task.id, check="resume")


def require_its_place(store: Store, task: Task, session: LiveSession) -> None:
    if not _is_its_place(store, task, folder := Path(session.summary.place.cwd)):
        name = session.source
        reason = f"{folder}, where {name} worked, is gone or is not where this task's work is."
        raise invalid(reason, "Give the task to a new agent instead.", check="resume")


def _has_lost_its_transcript(session: LiveSession) -> bool:
    if not (transcript := session.summary.place.transcript) or os.path.exists(transcript):
        return False
    return not catalog.load(session.source or "").other_transcripts(transcript)


def _make_worktree_again(store: Store, task: Task, launcher: Launcher) -> None:
    """Checks the task's branch out again, if only its worktree has gone."""
    worktree = TaskWorktree(store.project, task.id, store.reader.config().default_branch)
    with worktree.locked():
        if worktree.find() is None and worktree.home.tip(worktree.branch):
            prepare.make_ready(store, worktree, launcher, worktree.open())


def _is_its_place(store: Store, task: Task, folder: Path) -> bool:
    """Checks a folder that a session's file names. An agent may write wherever it is started."""
    root, folder = store.project.root, Path(real_path(folder))
    if not folder.is_dir() or folder.is_relative_to(store.project.folder):
        return False
    if checkouts.checkout_of(root) is None:
        return folder.is_relative_to(root)
    if (checkout := checkouts.registered(root, folder)) is None:
        return False
    if not any(map(folder.is_relative_to, checkouts.roots_in_worktrees(root))):
        return False
    own = TaskWorktree(store.project, task.id, store.reader.config().default_branch).find()
    return checkout.top == own if own else checkouts.TASK_WORKTREES not in checkout.top.parts
