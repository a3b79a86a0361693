"""The rules of a session's TODO list."""

from typing import Literal

from oa_tui.core.base.errors import OaError, invalid, one_of
from oa_tui.core.base.text import shorten
from oa_tui.core.project.config import AgentsConfig
from oa_tui.core.sessions.model import TODO_PRIORITIES, TODO_STATUSES, Session, Todo

Kind = Literal["step", "whole", "restore", "mirror"]
"""How a list came to change: one edit, a whole-list write, an undo, or an agent's own tool."""


def check(old: Session | None, new: Session, kind: Kind) -> list[str]:
    """Refuses a change that breaks a rule, and returns warnings."""
    if kind == "mirror":
        return []
    earlier = {todo.id: todo for todo in old.todos} if old else {}
    warnings = []
    for todo in new.todos:
        was = earlier.get(todo.id)
        if kind != "restore" and todo != was:
            _check_shape(was, todo)
            if fault := _bad_step(new, was, todo):
                if kind == "step":
                    raise fault
                warnings.append(fault.reason)
    _check_single(earlier, new, kind)
    return warnings


def check_permission(config: AgentsConfig, agent: str | None, permission: str) -> None:
    if not config.permits(agent, permission):
        raise OaError(
            "permission_denied",
            f"The agent {agent} does not have the {permission} permission.",
            "Grant it in .openagents/agents.json, or act as another agent.",
            check=permission,
        )


def quoted(todo: Todo) -> str:
    return f'"{shorten(todo.content)}"'


def running(session: Session) -> list[Todo]:
    return [todo for todo in session.todos if todo.status == "in_progress"]


def _check_shape(was: Todo | None, todo: Todo) -> None:
    if not todo.content.strip() and not (was and was.content == todo.content):
        raise invalid("A TODO needs some text.", "Say what is to be done.", check="schema")
    for field, allowed in (("status", TODO_STATUSES), ("priority", TODO_PRIORITIES)):
        if not was or getattr(was, field) != getattr(todo, field):
            one_of(f"TODO {field}", getattr(todo, field), allowed)


def _bad_step(session: Session, was: Todo | None, todo: Todo) -> OaError | None:
    if was is None or todo.status in (was.status, "pending"):
        return None
    if was.finished:
        reason, remedy = f"{quoted(todo)} is already {was.status}.", "Put it back to pending first."
    elif todo.status == "completed" and was.status != "in_progress":
        reason = f"{quoted(todo)} goes from {was.status} to completed without being started."
        remedy = "Start it first."
    else:
        return None
    return invalid(
        reason, remedy, check="todo_transition", session=session.session_id, todo=todo.id
    )


def _check_single(earlier: dict[str, Todo], new: Session, kind: Kind) -> None:
    now = running(new)
    had = {todo.id for todo in earlier.values() if todo.status == "in_progress"}
    if len(now) <= (1 if kind == "whole" else max(1, len(had))):
        return
    *others, latest = sorted(now, key=lambda todo: todo.id not in had)
    raise OaError(
        "conflict",
        f"{quoted(others[0])} is in progress, and a session has one item in progress at a time.",
        f"Complete it or put it back before starting {quoted(latest)}.",
        check="single_in_progress",
        session=new.session_id,
        todo=latest.id,
        in_progress=[todo.id for todo in others],
    )
