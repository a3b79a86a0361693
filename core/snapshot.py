"""Everything that a project held at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from oa_tui.core import clock
from oa_tui.core.board import Board
from oa_tui.core.files.disk import Problem
from oa_tui.core.files.ledger import Entry
from oa_tui.core.files.taskfile import TaskFile
from oa_tui.core.models.config import AgentsConfig, ProjectConfig
from oa_tui.core.models.session import Session
from oa_tui.core.models.task import Task
from oa_tui.core.project import Project

if TYPE_CHECKING:
    from oa_tui.core.models.proposal import Proposal


class Found(NamedTuple):
    """What was read from the agents' own storage."""

    sessions: tuple[Session, ...] = ()
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Snapshot:
    project: Project
    exists: bool
    config: ProjectConfig
    agents: AgentsConfig
    file: TaskFile
    board: Board
    notices: tuple[Problem, ...]
    """What git or an editor has done to the board, such as putting an older copy over it."""
    session_files: Mapping[str, Session | Problem]
    proposal_files: "Mapping[str, Proposal | Problem]"
    found: Found
    recent: tuple[Entry, ...]
    """The end of the ledger, newest first."""
    other_problems: tuple[Problem, ...]

    @property
    def name(self) -> str:
        return self.config.project_id or self.project.root.name

    @cached_property
    def sessions(self) -> dict[str, Session]:
        """By id, newest first. One that is both stored and found appears once, as stored."""
        stored = (s for s in self.session_files.values() if isinstance(s, Session))
        sessions = {s.session_id: s for s in sorted(stored, key=_age)}
        for found in self.found.sessions:
            known = sessions.setdefault(found.session_id, found)
            if found.todos and not known.todos:
                update = {"todos": found.todos, "read_only": True, "todo_tool_off": False}
                sessions[found.session_id] = known.model_copy(update=update)
        return {s.session_id: s for s in sorted(sessions.values(), key=_age, reverse=True)}

    @cached_property
    def by_task(self) -> dict[str, Session]:
        """For each task that a session names as its own, the newest such session."""
        return {s.task_id: s for s in reversed(self.sessions.values()) if s.task_id}

    def session_of(self, task: Task) -> Session | None:
        return self.sessions.get(task.session or "") or self.by_task.get(task.id)

    def waits_on_person(self, task: Task) -> bool:
        session = self.session_of(task)
        asked = any(proposal.task_id == task.id for proposal in self.inbox.values())
        return asked or (session is not None and session.state == "waiting")

    @cached_property
    def inbox(self) -> "dict[str, Proposal]":
        """The proposals that no one has decided, oldest first."""
        readable = (p for p in self.proposal_files.values() if not isinstance(p, Problem))
        pending = [proposal for proposal in readable if proposal.status == "pending"]
        return {p.id: p for p in sorted(pending, key=lambda p: (p.created_at, p.id))}

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        files = (*self.session_files.values(), *self.proposal_files.values())
        damaged = (p for p in files if isinstance(p, Problem))
        return (*self.file.problems, *self.notices, *self.other_problems, *damaged)


def _age(session: Session) -> float:
    return clock.seconds(session.updated_at)
