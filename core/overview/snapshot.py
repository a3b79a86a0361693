"""Everything that a project held at one moment."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from oa_tui.core.agents.found import Found
from oa_tui.core.base import authority, clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk
from oa_tui.core.base.files.problem import Problem, as_problem
from oa_tui.core.base.model import Json
from oa_tui.core.overview.sessions import SessionWatch
from oa_tui.core.project import agreements
from oa_tui.core.project.config import AgentsConfig, ProjectConfig
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions.model import LiveSession, Session
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.store.reader import Reader
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.task import Task

if TYPE_CHECKING:
    from oa_tui.core.work.pulls.record import PullRequest
    from oa_tui.core.workers.proposals.model import Proposal


T = TypeVar("T")


@dataclass(frozen=True)
class Snapshot:
    project: Project
    exists: bool
    config: ProjectConfig
    """The settings that count."""
    written_config: ProjectConfig
    agents: AgentsConfig
    file: TaskFile
    board: Board
    notices: tuple[Problem, ...]
    """What git or an editor has done to the board, such as putting an older copy over it."""
    session_files: Mapping[str, Session | Problem]
    sessions: dict[str, LiveSession]
    """By id, newest first."""
    proposal_files: "Mapping[str, Proposal | Problem]"
    found: Found
    recent: tuple[LedgerEntry, ...]
    """The end of the ledger, newest first."""
    other_problems: tuple[Problem, ...]
    pulls: "Mapping[str, PullRequest]"
    """The pull requests that this clone has pushed for unfinished tasks, by task."""

    @property
    def name(self) -> str:
        return self.config.project_id or self.project.root.name

    @cached_property
    def by_task(self) -> dict[str, LiveSession]:
        """For each task that a session names as its own, the newest such session."""
        return {s.task_id: s for s in reversed(self.sessions.values()) if s.task_id}

    @cached_property
    def _held(self) -> dict[str, Task]:
        held = self.board.held
        return {task.session: task for task in reversed(held) if task.session}

    @cached_property
    def orphans(self) -> list[Task]:
        """The tasks in progress whose agent has ended, though no one had oa stop it."""
        found = []
        for task in self.board.in_progress:
            session = self.sessions.get(task.session or "")
            if session is None or session.state != "ended":
                continue
            is_an_agent = session.has_hooks or session.launched_at is not None
            if is_an_agent and not session.was_stopped and not session.status.cleared:
                found.append(task)
        return found

    def session_of(self, task: Task) -> LiveSession | None:
        return self.sessions.get(task.session or "") or self.by_task.get(task.id)

    def task_of(self, session: LiveSession) -> Task | None:
        """Returns the task that a session holds, or else one that it says it works on."""
        if held := self._held.get(session.session_id):
            return held
        # A title beside the id marks a claim that oa noted, on which the board has the last word.
        return None if session.task_title else self.board.tasks.get(session.task_id or "")

    def task_behind(self, session: LiveSession) -> Task | None:
        """Returns a session's task, or else the unfinished one that oa launched its agent for."""
        if task := self.task_of(session):
            return task
        launched_for = self.board.tasks.get(session.launched_for or "")
        return launched_for if launched_for and not launched_for.closed else None

    def name_of(self, session: LiveSession) -> str | None:
        """Returns what a session is about: its task, else its own title, else its branch."""
        if task := self.task_of(session):
            return task.title
        if former := self.task_behind(session):
            return f"Was on: {former.title}"
        return session.title or session.branch

    def steps_of(self, task: Task) -> list[Json]:
        """Returns a task's steps, with how far its holder has got."""
        session = self.session_of(task) if task.status == "in_progress" else None
        return session.steps(task.steps) if session else task.steps

    def waits_on_person(self, task: Task) -> bool:
        session = self.session_of(task)
        return task.id in self._proposed_for or (session is not None and session.state == "waiting")

    @cached_property
    def _proposed_for(self) -> set[str]:
        return {proposal.task_id for proposal in self.inbox.values()}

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


def take_snapshot(reader: Reader) -> Snapshot:
    """Reads the whole project. It never raises: whatever is wrong is among its problems."""
    problems: list[Problem] = []

    def attempt(read: Callable[[], T], path: Path, fallback: T) -> T:
        try:
            return read()
        except OaError as error:
            problem = as_problem(path.name, error)
            if all(problem.message != known.message for known in (*problems, *file.problems)):
                problems.append(problem)
            return fallback

    project, live = reader.project, reader.live()
    file = live.file
    with suppress(OaError):  # Reading the board reports it.
        problems += reader.archived_ids(live).problems
        for task in reader.archive_collisions(live):
            message = f"{task.id} also names another task, in the archive"
            problems.append(Problem("id_collision", file.name, message, task_id=task.id))
    session_files: dict[str, Session | Problem] = attempt(reader.sessions, project.todos, {})
    proposal_files: dict[str, Proposal | Problem] = attempt(
        lambda: inbox_files(reader), project.proposals, {}
    )
    defaults = ProjectConfig.model_construct()
    written = attempt(reader.written_config, project.config, defaults)
    board = attempt(lambda: reader.board(live), project.archive, Board(file.tasks))
    pulls: dict[str, PullRequest] = attempt(lambda: _pulls(reader, board), Path("pulls.json"), {})
    return Snapshot(
        project=project,
        exists=project.exists(),
        config=attempt(lambda: agreements.in_force(project, written), project.config, defaults),
        written_config=written,
        agents=attempt(reader.agents, project.agents, AgentsConfig.model_construct()),
        file=file,
        board=board,
        notices=live.problems,
        session_files=session_files,
        sessions=_live_sessions(reader, session_files, proposal_files),
        proposal_files=proposal_files,
        found=reader.found,
        recent=attempt(reader.recent_entries, project.ledger, ()),
        other_problems=tuple(problems),
        pulls=pulls,
    )


def _pulls(reader: Reader, board: Board) -> "dict[str, PullRequest]":
    """Reads the pull requests. Most projects have none, and never load their models."""
    if disk.signature(authority.to_read(reader.project.root, "pulls.json")) is None:
        return {}
    from oa_tui.core.work.pulls import record

    with reader.shared(record.Watch) as watch:
        known = watch.get()
    tasks = (task for task in map(board.tasks.get, known) if task and not task.closed)
    return {
        task.id: known[task.id] for task in tasks if task.pull_request and known[task.id].pushed
    }


def inbox_files(reader: Reader) -> "dict[str, Proposal | Problem]":
    """Reads the proposals. Most projects have none, and never load their models."""
    if not reader.project.proposals.is_dir():
        return {}
    from oa_tui.core.workers.proposals import inbox

    return inbox.load_all(reader)


def _live_sessions(
    reader: Reader,
    session_files: Mapping[str, Session | Problem],
    proposal_files: "Mapping[str, Proposal | Problem]",
) -> dict[str, LiveSession]:
    """Joins the stored sessions to those found in agents' own storage. Each appears once."""
    stored = (s for s in session_files.values() if isinstance(s, Session))
    sessions = {s.session_id: s for s in sorted(stored, key=_age)}
    for found in reader.found.sessions:
        known = sessions.setdefault(found.session_id, found)
        if found.todos and not known.todos:
            update = {"todos": found.todos, "read_only": True, "todo_tool_off": False}
            sessions[found.session_id] = known.model_copy(update=update)
    proposals = (p for p in proposal_files.values() if not isinstance(p, Problem))
    proposing = {proposal.session for proposal in proposals if proposal.status == "pending"}
    with reader.shared(SessionWatch) as watch:
        live = watch.join(sessions.values(), proposing)
    return {s.session_id: s for s in sorted(live, key=_age, reverse=True)}


def _age(session: Session) -> float:
    return clock.seconds(session.updated_at)
