"""Reading a project. It writes nothing but the index, and parses no unchanged file twice."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

from oa_tui.core.agents.found import Found
from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk
from oa_tui.core.base.files.disk import Cached
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.base.model import Json
from oa_tui.core.project import agreements
from oa_tui.core.project.config import AgentsConfig, ProjectConfig, load_settings, parse_settings
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import handover, sessionfile, todofile
from oa_tui.core.sessions.model import Session
from oa_tui.core.storage import archive, commit, ledger, taskfile
from oa_tui.core.storage.index import Index
from oa_tui.core.storage.safecopy.folder import PartMissingError
from oa_tui.core.storage.safecopy.live import LiveBoard, LiveBoardReader
from oa_tui.core.storage.safecopy.saving import settings_parts
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.tasks.board import WORTH_PATCHING, Board
from oa_tui.core.tasks.task import DEFER_UNTIL, Task

T = TypeVar("T")

_SETTLE = 0.2


class Reader:
    """Safe to share between threads."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._lock = threading.RLock()
        self._live = LiveBoardReader(project, self._load_tasks)
        self._archived = Cached(
            project.archive, lambda path, _: archive.parse_ids(path.name, disk.read(path))
        )
        self._config: Cached[ProjectConfig] = Cached(
            project.config, lambda path, _: load_settings(ProjectConfig, path)
        )
        self._agents: Cached[AgentsConfig] = Cached(
            project.agents, lambda path, _: load_settings(AgentsConfig, path)
        )
        self._folders: dict[Path, dict[str, Cached[Any]]] = defaultdict(dict)
        self._ledger: Cached[tuple[ledger.LedgerEntry, ...]] = Cached(
            project.ledger, lambda path, _: ledger.load_tail(path)
        )
        self.index = Index(project)
        self._board = Board({})
        self._board_file: TaskFile | None = None
        self._handed_over: tuple[object, Board] = None, self._board
        self._come_due: tuple[object, Board] = None, self._board
        self._shared: dict[object, Any] = {}
        self._shared_lock = threading.Lock()
        self.session_limit: int | None = None
        """While set, only so many of the newest sessions are read, to be quick."""
        self.sessions_left_out: set[str] = set()
        """The names of TODO files that the caller has no use for."""
        self.progress = 0.0
        """How far a first reading of the tasks has got."""
        self.found = Found()
        """Kept up to date by a `Discovery`, where one runs."""

    def _load_tasks(self, path: Path, previous: TaskFile | None) -> TaskFile:
        return taskfile.load(path, previous, self._report, self.index.table_of)

    def _report(self, fraction: float) -> None:
        self.progress = fraction

    def config(self) -> ProjectConfig:
        """Returns the settings that count: those that grant power are as the person agreed."""
        return agreements.in_force(self.project, self.written_config())

    def written_config(self) -> ProjectConfig:
        """Returns project.json as it is written, to show and never to act on."""
        if (data := self.stand_in(self.project.config)) is not None:
            return parse_settings(ProjectConfig, self.project.config, data)
        return self._config.get()

    def agents(self) -> AgentsConfig:
        if (data := self.stand_in(self.project.agents)) is not None:
            return parse_settings(AgentsConfig, self.project.agents, data)
        return self._agents.get()

    def stand_in(self, path: Path) -> bytes | None:
        """Returns what counts in place of a settings file, if anything does.

        That is its part in a change that a kill cut short, or oa's copy if it went with the board.
        """
        if (data := commit.unfinished(self.project).get(path)) is not None:
            return data
        if self.project.tasks.exists() or path.exists():
            return None
        with suppress(PartMissingError):
            live = self.live()
            if live.copy and live.away and (name := settings_parts(self.project).get(path)):
                return live.copy.read(name)
        return None

    def live(self, *, fresh: bool = False) -> LiveBoard:
        with self._lock:
            return self._live.read(fresh=fresh)

    def tasks(self) -> TaskFile:
        return self.live().file

    def settled(self, *, fresh: bool = True) -> LiveBoard:
        """The board as it is now. If another program seems to be midway through saving it, wait."""
        live = self.live(fresh=fresh)
        for _ in range(50):
            if not live.on_disk.looks_cut_short or not 0 <= _age(self.project.tasks) < _SETTLE:
                break
            time.sleep(0.02)
            live = self.live(fresh=True)
        live.file.require_readable()
        return live

    def archive_data(self, live: LiveBoard) -> bytes | None:
        """Returns the archive's content, with whatever the file on disk lacks."""
        path = self.project.archive
        return live.with_archive_lacks(commit.unfinished(self.project).get(path) or disk.read(path))

    def archived_ids(self, live: LiveBoard) -> archive.ArchivedIds:
        if live.archive_lacks or self.project.archive in commit.unfinished(self.project):
            return archive.parse_ids(self.project.archive.name, self.archive_data(live))
        return self._archived.get()

    def board(self, live: LiveBoard) -> Board:
        with self._lock:
            file, archived = live.file, self.archived_ids(live).ids
            if file is not self._board_file or self._board.archived != archived:
                self._board = self._patched(file, archived) or self.index.board(file, archived)
                self._board_file = file
            return self._with_handovers(self._with_due_tasks(self._board))

    def _patched(self, file: TaskFile, archived: frozenset[str]) -> Board | None:
        """Returns a file's board if that is only a few changes away from the last one."""
        if self._board_file is None or self._board.archived != archived:
            return None
        changed = taskfile.touched_ids(self._board_file, file)
        if len(changed) > WORTH_PATCHING:
            return None
        return self._board.with_changes(file.tasks, changed)

    def index_ahead(self, data: bytes) -> None:
        """Indexes the task file that is about to be written, so that no one has to parse it."""
        with self._lock:
            if (old := self._board_file) and Index.is_worth_it(data):
                file = taskfile.parse(old.name, data, old)
                if board := self._patched(file, self._board.archived):
                    self.index.save(file, board)

    def _with_due_tasks(self, board: Board) -> Board:
        """Shows the tasks whose time has come as no longer put off.

        Nothing is written for that, as such an edit could outrank another clone's claim.
        """
        now = clock.now()
        due = list(takewhile(lambda task: (task.put_off_until or now) <= now, board.put_off))
        if not due:
            return board
        if self._come_due[0] != (board, len(due)):
            freed = {task.id: task.model_copy(update={DEFER_UNTIL: None}) for task in due}
            self._come_due = (board, len(due)), board.with_edits(freed)
        return self._come_due[1]

    def _with_handovers(self, board: Board) -> Board:
        """Shows a cleared session's claim as its heir's, until a write stores it so."""
        if not (heirs := handover.pending(self.project)):
            return board
        if self._handed_over[0] != (board, heirs):
            moved = {
                task.id: task.model_copy(update={"session": heirs[task.session]})
                for task in board.held
                if task.session in heirs and task.session
            }
            changed = board.with_edits(moved) if moved else board
            self._handed_over = (board, heirs), changed
        return self._handed_over[1]

    def readable_board(self, warn: Callable[[str], None]) -> Board:
        """The board for a one-off question, with a warning for each damaged line."""
        live = self.settled(fresh=False)
        board = self.usable_board(live)
        news = [p for p in live.problems if p.kind in ("board_behind", *live.fresh_notices)]
        for problem in news:
            warn(f"{problem}; see `oa doctor`")
        problems = (*live.file.problems, *self.archived_ids(live).problems)
        for problem in problems[:5]:
            warn(str(problem))
        if len(problems) > 5:
            warn(f"and {len(problems) - 5:,} more problems; see `oa doctor`")
        return board

    def usable_board(self, live: LiveBoard) -> Board:
        """A damaged file is never taken for an empty one."""
        file = live.file
        if file.problems and not file.tasks:
            raise OaError("io_error", f"{file.problems[0]}.", "Restore the file; see `oa doctor`.")
        return self.board(live)

    def archive_collisions(self, live: LiveBoard) -> list[Task]:
        """Returns the tasks whose id also names another task in the archive, as after a merge."""
        archived_ids = self.archived_ids(live).ids
        if not archived_ids or not (ids := archived_ids.intersection(live.file.tasks)):
            return []
        archived = archive.find(self.archive_data(live) or b"", ids)
        rivals = {t.id for t in archived if t.created_at != live.file.tasks[t.id].created_at}
        return [live.file.tasks[task_id] for task_id in sorted(rivals)]

    def sessions(self) -> dict[str, Session | Problem]:
        """Each TODO file by name: its session, or what is wrong with it."""
        return self.folder(self.project.todos, sessionfile.load, self.session_limit)

    def holder_of(self, task: Task) -> Session | None:
        """Returns the session that has a task in progress, if its file can be read."""
        if task.status == "in_progress" and task.session:
            path = todofile.find(self.project.todos, task.session)
            if path.exists() and isinstance(session := sessionfile.load(path), Session):
                return session
        return None

    def steps_of(self, task: Task) -> list[Json]:
        """Returns a task's steps, with how far its holder has got."""
        holder = self.holder_of(task)
        return holder.steps(task.steps) if holder else task.steps

    @contextmanager
    def shared(self, make: Callable[[Project], T]) -> Iterator[T]:
        """Lends one thread at a time a cache that a higher layer keeps for this project."""
        with self._shared_lock:
            if make not in self._shared:
                self._shared[make] = make(self.project)
            yield self._shared[make]

    def recent_entries(self) -> tuple[ledger.LedgerEntry, ...]:
        """Returns the end of the ledger, newest first."""
        return self._ledger.get()

    def folder(self, path: Path, load: Callable[..., T], limit: int | None = None) -> dict[str, T]:
        """Returns each JSON file in a folder by name, or only so many of the newest."""
        with self._lock:
            names, cache = disk.listing(path, ".json", strict=True), self._folders[path]
            if path == self.project.todos and self.sessions_left_out:
                names = [name for name in names if name not in self.sessions_left_out]
            if limit and len(names) > limit:
                written = {name: disk.modified_ns(path / name) for name in names}
                names = sorted(names, key=written.__getitem__)[-limit:]
            for name in cache.keys() - names:
                del cache[name]
            for name in names - cache.keys():
                cache[name] = Cached(path / name, load)
            loaded = {name: cache[name].get() for name in names}
            for target, data in commit.unfinished(self.project).items():
                if target.parent == path:
                    loaded[target.name] = load(target, None, data)
            return loaded


def _age(path: Path) -> float:
    signature = disk.signature(path)
    return time.time() - signature.modified_ns / 1e9 if signature else _SETTLE
