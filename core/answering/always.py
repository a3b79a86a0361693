"""Makes a rule from a request, and answers later requests by it. Only the dashboard calls this.

The record of a request says where its agent works, and an agent can write that record. So each
answer names that folder, and its route sends nothing unless the agent really works there.
"""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.agents import catalog
from oa_tui.core.agents.agent import Agent
from oa_tui.core.answering import allowed, answers, edits, prefixes, rules
from oa_tui.core.answering.rules import Rule
from oa_tui.core.base import authority, checkouts, clock
from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.filenames import name_of, real_path
from oa_tui.core.base.files import atomic, jsontext
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import activity
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.sessions.observation import Observation
from oa_tui.core.sessions.routes.route import UNCONFIRMED, Decision
from oa_tui.core.sessions.status import asking_of
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.board import Board

EVENT = "request.allowed"
"""The ledger's event for a request that a rule allowed."""
NO_RULE = "no_rule"
"""The check of the error for a request that no rule can cover."""


class Deed(NamedTuple):
    """What a request asks to do, in the same terms for every agent."""

    words: str
    """Such as `run make test` or `edit src/cart.py`."""
    task: str
    """The task in whose worktree it happens. Empty in any other checkout."""
    rules: list[Rule]
    """The rule of each kind that would cover it, for that task if there is one."""


def deed_of(project: Project, board: Board, session: LiveSession, request: Observation) -> Deed:
    """Reads a request. Raises OaError, with the cause, if no rule can cover it."""
    agent = catalog.find(session.source)
    asking = asking_of(request, catalog.tools_of(session.source))
    if agent is None or not (asking.is_a_command or asking.is_an_edit):
        raise _no_rule("A rule covers only a command or an edit.")
    if cause := answers.why_not_whole(session, request):
        raise _no_rule(cause)
    own = session.summary.place.cwd
    if not os.path.isabs(own) or (top := _top_of(project, own)) is None:
        raise _no_rule("Its agent does not work in a checkout of this project.")
    task = _task_at(project, board, top, session)
    if asking.is_an_edit:
        return _edit(project, agent, request, top, task)
    folder = _folder_of(project, session, request, top)
    place, leaves = str(folder.relative_to(top)), agent.commands_leave_its_sandbox
    exact = _rule("command", request.text, place, leaves, task)
    found = [exact]
    if prefix := prefixes.prefix_of(request.text, folder, top):
        found.append(_rule("prefix", prefix, place, leaves, task))
    where = "" if place == "." else f", in {place}/"
    how = ", even outside its sandbox" if leaves else ""
    return Deed(f"run {request.text}{where}{how}", task, found)


def _no_rule(cause: str) -> OaError:
    return invalid(cause, "No rule can cover it.", check=NO_RULE)


def _rule(kind: str, command: str, folder: str, unsandboxed: bool, task: str) -> Rule:
    fields = {"kind": kind, "command": command, "folder": folder, "unsandboxed": unsandboxed}
    return Rule.model_validate(fields | {"task": task, "madeAt": clock.now()})


def _top_of(project: Project, folder: str) -> Path | None:
    """Returns the top of the registered checkout that holds a folder, or without git the root."""
    if not folder.isprintable() or not os.path.isdir(folder):
        return None
    if checkouts.checkout_of(project.root) is None:
        return project.root if Path(real_path(folder)).is_relative_to(project.root) else None
    checkout = checkouts.registered(project.root, Path(folder))
    return checkout.top if checkout else None


def _task_at(project: Project, board: Board, top: Path, session: LiveSession) -> str:
    """Returns the task whose own worktree this is. The session's word is only a hint."""
    for task_id in (name_of(top.name), session.task_id):
        task = board.tasks.get(task_id) if task_id else None
        if task and not task.closed and real_path(project.worktree_for(task.id)) == str(top):
            return task.id
    return ""


def _folder_of(project: Project, session: LiveSession, request: Observation, top: Path) -> Path:
    """Returns where a command would run, which has to be in its agent's own folder."""
    own = session.summary.place.cwd
    twins = [other for other in session.summary.requests if other.text == request.text]
    if len(request.folders) > 1 or any(other.folders != request.folders for other in twins):
        raise _no_rule("It asks for this in several folders at once.")
    given = os.path.join(own, *request.folders)
    if _top_of(project, given) != top or not Path(real_path(given)).is_relative_to(real_path(own)):
        raise _no_rule("It runs outside its agent's folder.")
    return Path(real_path(given))


def _edit(project: Project, agent: Agent, request: Observation, top: Path, task: str) -> Deed:
    if not task:
        raise _no_rule("Its agent does not work in a task's worktree.")
    paths = catalog.ask(agent, lambda each: each.edited_files(request, top))
    if not paths or request.folders:
        raise _no_rule("Which files it changes is not certain.")
    if cause := edits.obstacle(paths, project.root, top):
        raise _no_rule(cause)
    names = ", ".join(os.path.relpath(path, top) for path in paths)
    return Deed(f"edit {names}", task, [_rule("edits", "", ".", False, task)])


def _allowing(session: LiveSession) -> Decision:
    return Decision("allow", folder=session.summary.place.cwd)


def offer(project: Project, board: Board, session: LiveSession, request: Observation) -> Deed:
    """Returns `deed_of` a request, having checked that rules can answer its agent."""
    deed = deed_of(project, board, session, request)
    if cause := answers.obstacle(session, request, by_rule=True):
        raise _no_rule(cause)
    return deed


def allow_always(store: Store, session: LiveSession, request: Observation, rule: Rule) -> None:
    """Allows a request, and keeps a rule that was offered for it. A failed answer keeps none."""
    folder = authority.to_write(store.project.root, "rules")
    answers.give(store, session, request, _allowing(session))
    made = rule.model_copy(update={"made_at": clock.now()})
    atomic.replace(rules.path_of(folder, made.id), jsontext.pretty(made.to_json()), atomic.PRIVATE)


def covering(
    project: Project, board: Board, session: LiveSession, request: Observation
) -> tuple[Rule, Deed] | None:
    """Returns the oldest rule that covers a request, and what that asks."""
    if not (in_force := rules.in_force(project, board).rules):
        return None
    try:
        deed = deed_of(project, board, session, request)
    except OaError as error:
        if error.check != NO_RULE:
            raise
        return None
    return next(((rule, deed) for rule in in_force if any(map(rule.includes, deed.rules))), None)


def apply(store: Store, board: Board, session: LiveSession, request: Observation) -> bool:
    """Allows a request if a rule covers it, and returns whether one does.

    Raises OaError if the answer could not be given, which a later try may mend.
    """
    project = store.project
    if (found := covering(project, board, session, request)) is None:
        return False
    rule, deed = found
    task_id = deed.task or session.task_id
    # The review's record comes first, so that a kill never leaves it short of what was allowed.
    record = allowed.note(project, task_id, deed.words) if task_id else None
    try:
        answers.send(store, session, request, _allowing(session))
    except OaError as error:
        if error.check != UNCONFIRMED:
            if record:
                record.unlink(missing_ok=True)
            raise
    with suppress(OaError):  # The agent has its answer, so a missing line is no failure.
        _add_to_timeline(project, session, request, rule)
    with suppress(OaError):
        # The ledger is shared, so it omits the command and its secrets.
        words = f"allowed {'an edit' if rule.kind == 'edits' else 'a command'} of {session.name}"
        store.apply(lambda draft: draft.note(EVENT, f"{words} by a rule", task_id, rule=rule.id))
    return True


def _add_to_timeline(
    project: Project, session: LiveSession, request: Observation, rule: Rule
) -> None:
    seen = Observation("allowed", time.time(), request.by, text=rule.words)
    with activity.locked(project, session.session_id):
        path = activity.path_of(project, session.session_id)
        activity.append(path, activity.read(path), seen)
