"""Everything that a project held at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from oa_tui.core import clock
from oa_tui.core.board import Board
from oa_tui.core.files.disk import Problem
from oa_tui.core.files.ledger import Entry
from oa_tui.core.files.taskfile import TaskFile
from oa_tui.core.models.config import AgentsConfig, ProjectConfig
from oa_tui.core.models.session import Session
from oa_tui.core.models.task import Task
from oa_tui.core.project import Project


@dataclass(frozen=True)
class Snapshot:
    project: Project
    exists: bool
    config: ProjectConfig
    agents: AgentsConfig
    file: TaskFile
    board: Board
    session_files: Mapping[str, Session | Problem]
    recent: tuple[Entry, ...]
    """The end of the ledger, newest first."""
    other_problems: tuple[Problem, ...]

    @property
    def name(self) -> str:
        return self.config.project_id or self.project.root.name

    @cached_property
    def sessions(self) -> dict[str, Session]:
        """By id, newest first."""
        readable = [s for s in self.session_files.values() if isinstance(s, Session)]
        sessions: dict[str, Session] = {}
        for session in sorted(readable, key=lambda s: -clock.seconds(s.updated_at)):
            sessions.setdefault(session.session_id, session)
        return sessions

    @cached_property
    def by_task(self) -> dict[str, Session]:
        """For each task that a session names as its own, the newest such session."""
        return {s.task_id: s for s in reversed(self.sessions.values()) if s.task_id}

    def session_of(self, task: Task) -> Session | None:
        return self.sessions.get(task.session or "") or self.by_task.get(task.id)

    def waits_on_person(self, task: Task) -> bool:
        session = self.session_of(task)
        return session is not None and session.state == "waiting"

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        damaged = (p for p in self.session_files.values() if isinstance(p, Problem))
        return (*self.file.problems, *self.other_problems, *damaged)
