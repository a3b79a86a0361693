"""Reading a project. Nothing here writes, and unchanged files are not parsed twice."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from oa_tui.core.board import Board
from oa_tui.core.errors import OaError
from oa_tui.core.files import archive, configfile, disk, ledger, sessionfile, taskfile
from oa_tui.core.files.disk import Cached, Problem
from oa_tui.core.files.taskfile import TaskFile
from oa_tui.core.models.config import AgentsConfig, ProjectConfig
from oa_tui.core.models.session import Session
from oa_tui.core.project import Project
from oa_tui.core.snapshot import Found, Snapshot

if TYPE_CHECKING:
    from oa_tui.core.models.proposal import Proposal

T = TypeVar("T")

_SETTLE = 0.2


class Reader:
    """Safe to share between threads."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._lock = threading.RLock()
        self._tasks: Cached[TaskFile] = Cached(
            project.tasks, partial(taskfile.load, report=self._report)
        )
        self._archived = Cached(project.archive, archive.load_ids)
        self._config: Cached[ProjectConfig] = Cached(
            project.config, lambda path, _: configfile.load(ProjectConfig, path)
        )
        self._agents: Cached[AgentsConfig] = Cached(
            project.agents, lambda path, _: configfile.load(AgentsConfig, path)
        )
        self._sessions: dict[str, Cached[Session | Problem]] = {}
        self._ledger = Cached(project.ledger, ledger.load_tail)
        self._proposals: dict[str, Cached[Proposal | Problem]] = {}
        self._board, self._board_serial = Board({}), -1
        self.most_sessions: int | None = None
        """While set, only so many of the newest sessions are read, to be quick."""
        self.progress = 0.0
        """How far a first reading of the tasks has got."""
        self.found = Found()
        """Kept up to date by a `Discovery`, where one runs."""

    def _report(self, fraction: float) -> None:
        self.progress = fraction

    def config(self) -> ProjectConfig:
        return self._config.get()

    def agents(self) -> AgentsConfig:
        return self._agents.get()

    def tasks(self, *, fresh: bool = False) -> TaskFile:
        with self._lock:
            return self._tasks.get(fresh=fresh)

    def settled_tasks(self, *, fresh: bool = True) -> TaskFile:
        """The file as it is now. If another program seems to be midway through saving it, wait."""
        file = self.tasks(fresh=fresh)
        for _ in range(50):
            if not file.looks_cut_short or not 0 <= _age(self.project.tasks) < _SETTLE:
                break
            time.sleep(0.02)
            file = self.tasks(fresh=True)
        if file.failure:
            raise file.failure
        return file

    def board(self, file: TaskFile) -> Board:
        with self._lock:
            archived = self._archived.get().ids
            if self._board.archived != archived:
                self._board = Board(file.tasks, archived)
            elif file.delta and file.delta.base == self._board_serial:
                self._board = self._board.with_changes(file.tasks, file.delta.ids)
            elif file.serial != self._board_serial:
                self._board = Board(file.tasks, archived)
            self._board_serial = file.serial
            return self._board

    def readable_board(self, warn: Callable[[str], None]) -> Board:
        """The board for a one-off question, with a warning for each damaged line."""
        file = self.settled_tasks(fresh=False)
        board, problems = self.usable_board(file), (*file.problems, *self._archived.get().problems)
        for problem in problems[:5]:
            warn(str(problem))
        if len(problems) > 5:
            warn(f"and {len(problems) - 5:,} more problems; see `oa doctor`")
        return board

    def usable_board(self, file: TaskFile) -> Board:
        """A damaged file is never taken for an empty one."""
        if file.problems and not file.tasks:
            raise OaError("io_error", f"{file.problems[0]}.", "Restore the file; see `oa doctor`.")
        return self.board(file)

    def sessions(self) -> dict[str, Session | Problem]:
        """Each TODO file by name: its session, or what is wrong with it."""
        return self.folder(
            self._sessions, self.project.todos, ".json", sessionfile.load, self.most_sessions
        )

    def proposals(self) -> "dict[str, Proposal | Problem]":
        """Each proposal's file by name. Most projects have none, and never load their models."""
        if not self.project.proposals.is_dir():
            return {}
        from oa_tui.core.files import proposalfile

        return self.folder(self._proposals, self.project.proposals, ".json", proposalfile.load)

    def awaits_approval(self, session_id: str) -> bool:
        readable = (p for p in self.proposals().values() if not isinstance(p, Problem))
        return any(p.session == session_id and p.status == "pending" for p in readable)

    def folder(
        self,
        cache: dict[str, Cached[T]],
        path: Path,
        suffix: str,
        load: Callable[[Path, T | None], T],
        most: int | None = None,
    ) -> dict[str, T]:
        with self._lock:
            names = disk.listing(path, suffix, strict=True)
            if most and len(names) > most:
                written = {
                    name: (disk.signature(f"{path}/{name}") or (0, 0, 0))[2] for name in names
                }
                names = sorted(names, key=written.__getitem__)[-most:]
            for name in cache.keys() - names:
                del cache[name]
            for name in names - cache.keys():
                cache[name] = Cached(path / name, load)
            return {name: cache[name].get() for name in names}

    def snapshot(self) -> Snapshot:
        """All of the project at once. Never raises: whatever is wrong is among its problems."""
        problems: list[Problem] = []

        def attempt(read: Callable[[], T], path: Path, fallback: T) -> T:
            try:
                return read()
            except OaError as error:
                message = error.reason.removeprefix(f"{path.name}: ").removeprefix(
                    f"{path.name} is "
                )
                problems.append(Problem("unreadable_file", path.name, message))
                return fallback

        project, file = self.project, self.tasks()
        with suppress(OaError):  # Reading the board reports it.
            problems += self._archived.get().problems
        return Snapshot(
            project=project,
            exists=project.folder.is_dir(),
            config=attempt(self.config, project.config, ProjectConfig.model_construct()),
            agents=attempt(self.agents, project.agents, AgentsConfig.model_construct()),
            file=file,
            board=attempt(lambda: self.board(file), project.archive, Board(file.tasks)),
            session_files=attempt(self.sessions, project.todos, {}),
            proposal_files=attempt(self.proposals, project.proposals, {}),
            found=self.found,
            recent=attempt(lambda: self._ledger.get().entries, project.ledger, ()),
            other_problems=tuple(problems),
        )


def _age(path: Path) -> float:
    signature = disk.signature(path)
    return time.time() - signature[2] / 1e9 if signature else _SETTLE
