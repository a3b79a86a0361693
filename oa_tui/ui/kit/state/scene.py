"""Defines the scene, which is all that a view may look at. Views are pure functions of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.overview import allprojects
from oa_tui.core.overview import needs as attention
from oa_tui.core.overview.activity import Act
from oa_tui.core.overview.needs import Need
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.overview.stale import held_elsewhere
from oa_tui.core.sessions.checklist import StepName
from oa_tui.core.sessions.observation import Observation
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.queries import columns
from oa_tui.core.tasks.queries.columns import Columns
from oa_tui.core.tasks.queries.filtertext import Query
from oa_tui.ui.kit.lines import Line
from oa_tui.ui.kit.state.filtered import Filtered
from oa_tui.ui.kit.state.rows import Key, Ref
from oa_tui.ui.settings import Settings

if TYPE_CHECKING:
    from oa_tui.core.agents.tokens import TaskTokens
    from oa_tui.core.agents.usage import Usage
    from oa_tui.core.git.linecount import LineCount
    from oa_tui.core.review.overlaps import Overlap
    from oa_tui.core.store.sync.status import SyncStatus
    from oa_tui.core.work.target import Upstream


class Wanted(NamedTuple):
    """Says what the open page needs to have read. With no field set, nothing is read."""

    sessions: tuple[str, ...] = ()
    """The sessions whose tokens and changed lines are shown."""
    task: str | None = None
    """The task whose tokens are shown."""
    selected: str | None = None
    """The session whose screen or timeline is shown."""
    timeline: bool = False
    """Whether to show its timeline even if it has a screen."""
    overlaps: bool = False
    """Whether agents work in several worktrees, which are then compared."""


class CloseUp(NamedTuple):
    """Holds one agent's screen, or else its timeline."""

    session: str = ""
    screen: tuple[Line, ...] | None = None
    timeline: tuple[Observation, ...] = ()


class Readings(NamedTuple):
    """Holds the latest of what is read only while a page shows it: panes, git and transcripts."""

    close_up: CloseUp = CloseUp()
    usage: "Mapping[str, Usage | None]" = MappingProxyType({})
    """By session."""
    lines: "Mapping[str, LineCount | None]" = MappingProxyType({})
    """By session."""
    task_tokens: "Mapping[str, TaskTokens | None]" = MappingProxyType({})
    steps: Mapping[str, Mapping[StepName, tuple[int, int]]] = MappingProxyType({})
    """The lines that each step has added and removed, by session and then by the step's words."""
    overlaps: "Mapping[Key, Sequence[Overlap]]" = MappingProxyType({})
    """By the row of a worktree's task, and again by that of its session."""


class JobStatus(NamedTuple):
    """Says what slow work the dashboard is doing on a task, or how that failed."""

    words: str
    is_running: bool = True


@dataclass(frozen=True)
class Scene:
    """Holds a snapshot of the project, what is derived from it, and the person's own state."""

    snapshot: Snapshot
    now: datetime
    columns: Columns
    filtered: Filtered
    needs: list[Need]
    stale: frozenset[str]
    problems: tuple[Problem, ...]
    """The damaged files, the user's settings among them."""
    session_needs: Mapping[str, Need]
    """The most pressing need of each session that has one, in the order of `needs`."""
    row_needs: Mapping[Key, Sequence[Need]]
    """The needs by the side pane's row that has them, both in the order of `needs`."""
    notice: str | None = None
    """What the page of all projects says of this one, if it has moved or is damaged."""
    plans: Sequence[str] = ()
    """The plans in the repository that an empty board offers to import."""
    machines: Mapping[str, str] = field(default_factory=dict)
    """By task, the other machine that holds it."""
    sync: "SyncStatus | None" = None
    """None while sync is off."""
    upstream: "Upstream | None" = None
    """How far the default branch is ahead of and behind its upstream, if it has one."""
    readings: Readings = field(default_factory=Readings)
    steps_in_view: frozenset[str] = frozenset()
    """The sessions whose current step the sidebar shows, so that a card need not."""
    jobs: Mapping[str, JobStatus] = field(default_factory=dict)
    """The launches and merges that are under way or have failed, by task."""
    keys: Mapping[str, str] = field(default_factory=dict)
    """The key of each action that a row may offer, by the action's id."""
    filter: str = ""
    folds: Mapping[str, bool] = field(default_factory=dict)
    """The groups and sessions that the person has folded or unfolded."""
    sort: str = ""
    group: str = ""
    outside: Sequence[Act] = ()
    since: datetime | None = None
    """When the person last looked away."""
    histories: Mapping[str, Sequence[LedgerEntry]] = field(default_factory=dict)

    @property
    def board(self) -> Board:
        return self.snapshot.board

    @property
    def shown(self) -> Columns:
        """Returns the columns with only the tasks that match the filter."""
        return self.filtered.by(self.filter)

    @property
    def query(self) -> Query:
        """Returns the filter as it was understood."""
        return self.filtered.query(self.filter)


def prepare(snapshot: Snapshot, settings: Settings, last: Scene | None = None) -> Scene:
    """Builds a scene. This work can grow with the board, so it runs off the interface's thread."""
    board, now = snapshot.board, clock.now()
    shown = columns.of(board)
    needs = attention.needs(snapshot, now, settings.stale_minutes)
    stale = frozenset(need.subject for need in needs if need.kind == "stale_claim")
    if last and last.filtered.holds_for(board, stale):
        filtered = last.filtered
    else:
        filtered = Filtered(board, shown, stale)
    needs += map(attention.of_problem, settings.problems)
    problems = (*snapshot.problems, *settings.problems)
    by_session, notice = _by_session(needs), allprojects.notice_of(snapshot)
    plans = _plans_in(snapshot.project.root) if snapshot.exists and not board.tasks else ()
    return Scene(
        *(snapshot, now, shown, filtered, needs, stale, problems, by_session),
        row_needs=_by_row(snapshot, needs),
        notice=notice,
        plans=plans,
        machines=_machines(snapshot),
    )


def _machines(snapshot: Snapshot) -> dict[str, str]:
    held = snapshot.board.held
    return {task.id: name for task in held if (name := held_elsewhere(snapshot, task))}


def _plans_in(root: Path) -> list[str]:
    from oa_tui.core.plans import discovery

    return [path.relative_to(root).as_posix() for path in discovery.find(root)]


def _by_session(needs: list[Need]) -> dict[str, Need]:
    found: dict[str, Need] = {}
    for need in needs:
        if need.session and need.kind != "open_steps":  # Those are left over from a closed task.
            found.setdefault(need.session, need)
    return found


def _by_row(snapshot: Snapshot, needs: list[Need]) -> dict[Key, list[Need]]:
    """Puts each need on its task's row, else its session's. A damaged file has a row of its own."""
    found: dict[Key, list[Need]] = {}
    for need in needs:
        row: Key = Ref("need", need.key)
        if need.problem is None and need.task in snapshot.board.tasks:
            row = need.task or ""
        elif need.problem is None and need.session in snapshot.sessions:
            row = Ref("session", need.session or "")
        found.setdefault(row, []).append(need)
    return found
