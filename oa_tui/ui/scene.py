"""Everything that a view may look at. Views are pure functions of a scene."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from oa_tui.core import clock, findings, query
from oa_tui.core.board import Board
from oa_tui.core.files.disk import Problem
from oa_tui.core.models.session import Session
from oa_tui.core.models.task import Task
from oa_tui.core.rules import ready
from oa_tui.core.snapshot import Snapshot


class Columns(NamedTuple):
    """Task ids, in the order shown."""

    waiting: list[str]
    ready: list[str]
    active: list[str]
    done: list[str]


@dataclass(frozen=True)
class Scene:
    snapshot: Snapshot
    now: datetime
    columns: Columns
    needs: list[Problem]
    filter: str = ""
    folds: Mapping[str, bool] = field(default_factory=dict)
    """The groups and sessions that the person has folded or unfolded."""

    @property
    def board(self) -> Board:
        return self.snapshot.board

    @property
    def shown(self) -> Columns:
        """The columns, less what the filter leaves out."""
        return _filtered(self.board, self.filter) if self.filter.strip() else self.columns

    def session_of(self, task: Task) -> Session | None:
        return self.snapshot.sessions.get(task.session or "") or self.snapshot.by_task.get(task.id)


def prepare(snapshot: Snapshot) -> Scene:
    """Do the work that grows with the board. Called off the interface's thread."""
    snapshot.board.dependents("")
    return Scene(snapshot, clock.now(), _columns(snapshot.board), findings.find(snapshot))


@lru_cache(maxsize=1)
def _columns(board: Board) -> Columns:
    columns = Columns([], [], [], [])
    for task in board.unfinished:
        if task.status == "in_progress":
            columns.active.append(task.id)
        else:
            (columns.ready if ready.is_ready(board, task) else columns.waiting).append(task.id)
    closed = [task for task in board.tasks.values() if task.status == "closed"]
    closed.sort(key=lambda task: clock.seconds(task.finished_at))
    columns.done.extend(task.id for task in reversed(closed))
    return columns


@lru_cache(maxsize=1)
def _filtered(board: Board, text: str) -> Columns:
    wanted = {task.id for task in query.parse(text, board).select(board.tasks.values())}
    return Columns(*([key for key in column if key in wanted] for column in _columns(board)))
