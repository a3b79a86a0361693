"""Everything that a view may look at. Views are pure functions of a scene."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from oa_tui.core import attention, clock, query
from oa_tui.core.activity import Act
from oa_tui.core.attention import Need
from oa_tui.core.board import Board
from oa_tui.core.files.disk import Problem
from oa_tui.core.files.ledger import Entry
from oa_tui.core.rules import ready
from oa_tui.core.snapshot import Snapshot
from oa_tui.ui.settings import Settings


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
    needs: list[Need]
    stale: frozenset[str]
    problems: tuple[Problem, ...]
    """The damaged files, the user's settings among them."""
    filter: str = ""
    folds: Mapping[str, bool] = field(default_factory=dict)
    """The groups and sessions that the person has folded or unfolded."""
    sort: str = ""
    group: str = ""
    outside: Sequence[Act] = ()
    since: datetime | None = None
    """When the person last looked away."""
    histories: Mapping[str, Sequence[Entry]] = field(default_factory=dict)

    @property
    def board(self) -> Board:
        return self.snapshot.board

    @property
    def shown(self) -> Columns:
        """The columns, less what the filter leaves out."""
        return _filtered(self.board, self.filter) if self.filter.strip() else self.columns


def prepare(snapshot: Snapshot, settings: Settings) -> Scene:
    """Do the work that grows with the board. Called off the interface's thread."""
    snapshot.board.dependents("")
    now = clock.now()
    needs = attention.needs(snapshot, now, settings.stale_minutes)
    stale = frozenset(need.subject for need in needs if need.kind == "stale_claim")
    needs += map(attention.of_problem, settings.problems)
    problems = (*snapshot.problems, *settings.problems)
    return Scene(snapshot, now, _columns(snapshot.board), needs, stale, problems)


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
