"""Shows the side pane: one list in the order in which a person would act, with each task once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from oa_tui.core.overview.kinds import KINDS
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.rules.ready import Column
from oa_tui.ui.kit.draw import cards, lists, todos
from oa_tui.ui.kit.draw.empty import nothing_to_show
from oa_tui.ui.kit.lines import Line, rule, span
from oa_tui.ui.kit.state import roster
from oa_tui.ui.kit.state.page import ViewSize
from oa_tui.ui.kit.state.rows import Key, Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.pages.board import siderows
from oa_tui.ui.pages.board.siderows import Entry

_READY_IN_VIEW = 4
"""The lists leave room for this many ready tasks, if the agents' own rows do."""
_FOR_THE_SELECTED = 4
"""Lines that are kept for the selected row to grow into, when not every list is whole."""
_GAPS = 3
"""Blank lines between the sections, where the lists leave room for them."""
_SAMPLE = 200
_CONNECT = "Agents wired by `oa setup` show here"


class SidePane:
    """Makes the list. While only the selection moves, the same plan serves again."""

    def __init__(self) -> None:
        self._order = roster.Roster()
        self._plan: _Plan | None = None

    def lane(self, scene: Scene, view_size: ViewSize) -> Lane:
        selected = roster.session_at(scene, view_size.selected)
        subagent = selected.session_id if selected and selected.parent_id else None
        space, plan = _Space(view_size.width, view_size.height, subagent), self._plan
        if plan is None or plan.scene is not scene or plan.space != space:
            plan = self._plan = _Plan(scene, space, self._order.in_order(scene))
        return _List(plan, view_size.selected).lane()


class _Space(NamedTuple):
    """Holds all that a plan depends on, apart from its scene."""

    width: int
    height: int
    subagent: str | None
    """The selected subagent, which keeps its row though it has finished."""


class _Plan:
    """Puts each task and agent in its section, and shares the lines among them."""

    def __init__(self, scene: Scene, space: _Space, sessions: list[LiveSession]) -> None:
        self.scene, self.space = scene, space
        self.subagents: dict[str, list[LiveSession]] = defaultdict(list)
        self.needing = [
            self._entry(key) for key in scene.row_needs if self._matches_the_filter(key)
        ]
        self.working: list[Entry] = []
        self.earlier: list[Entry] = []
        for session in sessions:
            self._place_subagent(session)
        for session in sessions:
            self._place(session)
        pushed = (task for task in scene.board.in_review if task.is_pushed)
        self.pushed = [
            Entry(task.id, task, None)
            for task in pushed
            if task.id not in scene.row_needs and self._matches_the_filter(task.id)
        ]
        self._taken = {
            e.key: e.task for e in (*self.needing, *self.working, *self.pushed) if e.task
        }
        self.held, self.ready = self._rest_of("active"), self._rest_of("ready")
        self.later, self.done = self._rest_of("waiting"), self._rest_of("done")
        sample = (self.ready or scene.shown.waiting)[:_SAMPLE]
        priorities = {scene.board.tasks[key].priority for key in sample}
        self._shared_priority = priorities.pop() if len(priorities) == 1 else None
        self._drawn: dict[tuple[Key, int, int], list[Line]] = {}

        room = space.height - self._lines_of(self.held) - self._lines_of(self.ready)
        room -= sum(map(bool, (self.needing, self.working or self.held, self.pushed, self.ready)))
        # Titles wrap only if each working agent then still has a line for its current step.
        for_titles = room - len(self.working)
        self.most = 2 if len(self.needing) + len(self.working) <= for_titles else 1
        """The most lines for a title, and for each note."""
        lines = self._lines_of_agents(room)
        if self.most == 2 and lines > for_titles:
            self.most = 1
            lines = self._lines_of_agents(room)
        room -= lines
        self.shares = self._shares(room)
        room -= sum(share.lines for share in self.shares.values())
        self.has_gaps = room >= _FOR_THE_SELECTED + _GAPS
        self.spare = room - _GAPS if self.has_gaps else room

    def _entry(self, key: Key) -> Entry:
        scene = self.scene
        task = scene.board.tasks.get(key) if isinstance(key, str) else None
        needs, session = scene.row_needs.get(key, ()), roster.session_at(scene, key)
        if task and task.is_pushed and not any(need.session for need in needs):
            session = None  # Its agent's list is finished with.
        return Entry(key, task, session, needs)

    def _matches_the_filter(self, key: Key) -> bool:
        scene = self.scene
        if not scene.filter:
            return True
        if not isinstance(key, str):
            return False
        return key in scene.shown.of(ready.column(scene.board, scene.board.tasks[key]))

    def _place_subagent(self, session: LiveSession) -> None:
        """Puts a subagent under its session, while it is at work and has no row for a need."""
        top = _top_of(self.scene, session)
        if top is not session and Ref("session", session.session_id) not in self.scene.row_needs:
            if not session.finished or session.session_id == self.space.subagent:
                self.subagents[top.session_id].append(session)

    def _place(self, session: LiveSession) -> None:
        scene, key = self.scene, roster.row_of(self.scene, session)
        if key in scene.row_needs or _top_of(scene, session) is not session:
            return
        if isinstance(key, str) and scene.board.tasks[key].is_pushed:
            return
        if self._matches_the_filter(key):
            family = (session, *self.subagents[session.session_id])
            is_current = isinstance(key, str) or any(roster.is_recent(scene, s) for s in family)
            (self.working if is_current else self.earlier).append(self._entry(key))

    def _rest_of(self, column: Column) -> Sequence[str]:
        """Returns a column's tasks that have no row higher up. A long one is seldom copied."""
        board, ids = self.scene.board, self.scene.shown.of(column)
        if any(ready.column(board, task) == column for task in self._taken.values()):
            return [key for key in ids if key not in self._taken]
        return ids

    def draw_task(self, key: str, width: int) -> list[Line]:
        task = self.scene.board.tasks[key]
        is_plain = task.priority == self._shared_priority or task.closed
        return cards.row(self.scene, task, width, with_priority=not is_plain)

    def draw_entry(self, entry: Entry, width: int) -> list[Line]:
        """Draws a row that is not selected. Measuring it and showing it share the work."""
        key = entry.key, width, self.most
        if key not in self._drawn:
            self._drawn[key] = siderows.draw(
                self.scene, entry, width, most=self.most, is_selected=False
            )
        return self._drawn[key]

    def home(self) -> Key | None:
        """Returns the row to start on. Only a need that someone waits on comes before Ready."""
        for entry in self.needing:
            if entry.session or KINDS[entry.needs[0].kind].weight == "decision":
                return entry.key
        if self.ready and self.spare >= 0:
            return self.ready[0]
        agents = (entry.key for entry in chain(self.needing, self.working))
        return next(chain(agents, self.scene.shown.active, self.scene.shown.waiting), None)

    def _lines_of(self, ids: Sequence[str]) -> int:
        return sum(len(self.draw_task(key, self.space.width)) for key in ids[:_READY_IN_VIEW])

    def _lines_of_agents(self, room: int) -> int:
        """Returns how many lines the agents' own rows take. It stops counting past `room`."""
        total = sum(map(len, self.subagents.values()))
        for entry in chain(self.needing, self.working, self.pushed):
            if total > room:
                break
            total += len(self.draw_entry(entry, self.space.width))
        return total

    def _shares(self, room: int) -> dict[str, lists.Share]:
        """Shares out the lines. The selection has no say, so that moving it shifts few rows."""
        scene = self.scene
        tops = [e.session for e in chain(self.working, self.needing) if e.session]
        sessions = [s for top in tops for s in (top, *self.subagents[top.session_id])]
        sessions = [s for s in sessions if not scene.folds.get(f"session:{s.session_id}")]
        # Each agent at work keeps its current step, even if the list then has to scroll.
        at_work = (s for s in sessions if s.session_id not in scene.session_needs)
        room = max(room, sum(bool(session.unfinished) for session in at_work))
        share_out = partial(lists.share_out, sessions, width=self.space.width)
        shares = share_out(room=room, pressing=scene.session_needs)
        is_whole = all(len(shares[s.session_id].steps) == len(s.todos) for s in sessions)
        if not is_whole and room > len(sessions) + _FOR_THE_SELECTED:
            return share_out(room=room - _FOR_THE_SELECTED, pressing=scene.session_needs)
        return shares


class _List:
    """Builds the rows of a plan, with the selected one in full."""

    def __init__(self, plan: _Plan, selected: Key | None) -> None:
        self._plan, self._scene, self._selected = plan, plan.scene, selected
        self._session = roster.session_at(plan.scene, selected)
        self._rows = Rows(plan.draw_task)

    def lane(self) -> Lane:
        plan, scene, rows = self._plan, self._scene, self._rows
        self._section("Needs you", plan.needing, ())
        self._section("Working", plan.working, plan.held)
        self._section("Pull requests", plan.pushed, ())
        self._section("Ready", (), plan.ready)
        if plan.has_gaps and rows.keys:
            rows.blank()
        has_room = 2 * (len(plan.later) + max(0, len(plan.ready) - _READY_IN_VIEW)) < plan.spare
        self._group("Later", plan.later, is_folded=not has_room and bool(rows.keys))
        self._group("Done", plan.done, is_folded=True)
        if plan.earlier and self._fold("Earlier sessions", len(plan.earlier), is_folded=True):
            self._add(plan.earlier)
        elif self._session:
            top = _top_of(scene, self._session)
            self._add([entry for entry in plan.earlier if entry.session is top])
        home = plan.home()
        if empty := nothing_to_show(scene, "Board"):
            home = home if plan.needing else empty.home
            rows.include(empty)
        for notice in scene.snapshot.found.notices:
            rows.say(notice, "faint")
        if not scene.snapshot.sessions and not scene.filter:
            rows.blank()
            rows.say(_CONNECT, "faint")
        return replace(rows.lane("Board", home), passes_over_steps=True)

    def _section(self, title: str, entries: Sequence[Entry], ids: Sequence[str]) -> None:
        if size := len(entries) + len(ids):
            if self._plan.has_gaps and self._rows.keys:
                self._rows.blank()
            self._rows.add(Ref("heading", title), partial(_heading, "", title, size))
            self._add(entries)
            self._rows.tasks(ids)

    def _add(self, entries: Sequence[Entry]) -> None:
        plan, scene = self._plan, self._scene
        for entry in entries:
            if entry.key == self._selected:
                draw = partial(siderows.draw, scene, entry, most=plan.most, is_selected=True)
                self._rows.add(entry.key, draw)
            else:
                self._rows.add(entry.key, partial(plan.draw_entry, entry))
            if entry.session:
                self._add_steps(entry.session)
                for child in plan.subagents[entry.session.session_id]:
                    heading = partial(todos.heading, scene, child, folded=True)
                    self._rows.add(Ref("session", child.session_id), partial(todos.nested, heading))
                    self._add_steps(child)

    def _add_steps(self, session: LiveSession) -> None:
        if session is self._session:
            lists.add_steps(self._rows, self._scene, session, lists.whole(session))
        elif share := self._plan.shares.get(session.session_id):
            lists.add_steps(self._rows, self._scene, session, share)

    def _fold(self, title: str, size: int, *, is_folded: bool) -> bool:
        """Adds a row that folds a group, and returns whether the group is open."""
        scene = self._scene
        is_folded = scene.folds.get(f"group:{title}", is_folded and not scene.filter)
        mark = "▸ " if is_folded else "▾ "
        self._rows.add(Ref("group", title), partial(_heading, mark, title, size))
        return not is_folded

    def _group(self, title: str, ids: Sequence[str], *, is_folded: bool) -> None:
        selected = self._selected
        if ids and self._fold(title, len(ids), is_folded=is_folded):
            self._rows.tasks(ids)
        elif isinstance(selected, str) and selected in ids:
            self._rows.tasks([selected])


def _top_of(scene: Scene, session: LiveSession) -> LiveSession:
    """Returns the session that a subagent is shown under. Any other stands for itself."""
    top, seen = session, {session.session_id}
    while parent := scene.snapshot.sessions.get(top.parent_id or ""):
        if parent.session_id in seen:
            return session
        top = parent
        seen.add(parent.session_id)
    return top


def _heading(mark: str, title: str, size: int, width: int) -> list[Line]:
    role = "warn strong" if title == "Needs you" else "muted" if mark else "accent strong"
    return [rule(((mark, "muted"), span(title, role), (f" {size:,}", "muted")), width)]
