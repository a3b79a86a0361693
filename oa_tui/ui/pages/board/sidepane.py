"""Shows the side pane: one list in the order in which a person would act, with each task once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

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


def lane(order: roster.Roster, scene: Scene, view_size: ViewSize) -> Lane:
    return _List(scene, view_size, order.in_order(scene)).lane()


class _List:
    """Builds the rows for one scene and size."""

    def __init__(self, scene: Scene, view_size: ViewSize, sessions: list[LiveSession]) -> None:
        self._scene, self._size = scene, view_size
        self._selected = roster.session_at(scene, view_size.selected)
        self._subagents: dict[str, list[LiveSession]] = defaultdict(list)
        self._needing = [
            self._entry(key) for key in scene.row_needs if self._matches_the_filter(key)
        ]
        self._working: list[Entry] = []
        self._earlier: list[Entry] = []
        for session in sessions:
            self._place_subagent(session)
        for session in sessions:
            self._place(session)
        self._taken = {e.key: e.task for e in (*self._needing, *self._working) if e.task}
        self._ready = self._rest_of("ready")
        sample = (self._ready or scene.shown.waiting)[:_SAMPLE]
        priorities = {scene.board.tasks[key].priority for key in sample}
        self._shared_priority = priorities.pop() if len(priorities) == 1 else None
        self._rows = Rows(self._draw_task)
        self._has_gaps = False

    def _entry(self, key: Key) -> Entry:
        scene = self._scene
        task = scene.board.tasks.get(key) if isinstance(key, str) else None
        return Entry(key, task, roster.session_at(scene, key), scene.row_needs.get(key, ()))

    def _matches_the_filter(self, key: Key) -> bool:
        scene = self._scene
        if not scene.filter:
            return True
        if not isinstance(key, str):
            return False
        return key in scene.shown.of(ready.column(scene.board, scene.board.tasks[key]))

    def _place_subagent(self, session: LiveSession) -> None:
        """Puts a subagent under its session, while it is at work and has no row for a need."""
        top = _top_of(self._scene, session)
        if top is not session and Ref("session", session.session_id) not in self._scene.row_needs:
            if not session.finished or session is self._selected:
                self._subagents[top.session_id].append(session)

    def _place(self, session: LiveSession) -> None:
        scene, key = self._scene, roster.row_of(self._scene, session)
        if key in scene.row_needs or _top_of(scene, session) is not session:
            return
        if self._matches_the_filter(key):
            family = (session, *self._subagents[session.session_id])
            is_current = isinstance(key, str) or any(roster.is_recent(scene, s) for s in family)
            (self._working if is_current else self._earlier).append(self._entry(key))

    def _rest_of(self, column: Column) -> Sequence[str]:
        """Returns a column's tasks that have no row higher up. A long one is seldom copied."""
        board, ids = self._scene.board, self._scene.shown.of(column)
        if any(ready.column(board, task) == column for task in self._taken.values()):
            return [key for key in ids if key not in self._taken]
        return ids

    def _draw_task(self, key: str, width: int) -> list[Line]:
        task = self._scene.board.tasks[key]
        is_plain = task.priority == self._shared_priority or task.closed
        return cards.row(self._scene, task, width, with_priority=not is_plain)

    def lane(self) -> Lane:
        scene, rows = self._scene, self._rows
        held = self._rest_of("active")
        room = self._size.height - self._lines_of(held) - self._lines_of(self._ready)
        room -= sum(map(bool, (self._needing, self._working or held, self._ready)))
        # Titles wrap only if each working agent then still has a line for its current step.
        for_titles = room - len(self._working)
        most = 2 if len(self._needing) + len(self._working) <= for_titles else 1
        lines = self._lines_of_agents(most, room)
        if most == 2 and lines > for_titles:
            most, lines = 1, self._lines_of_agents(1, room)
        room -= lines
        shares = self._shares(room)
        room -= sum(share.lines for share in shares.values())
        self._has_gaps = room >= _FOR_THE_SELECTED + _GAPS
        if self._has_gaps:
            room -= _GAPS

        self._section("Needs you", self._needing, (), most, shares)
        self._section("Working", self._working, held, most, shares)
        self._section("Ready", (), self._ready, most, shares)
        if self._has_gaps and rows.keys:
            rows.blank()
        later = self._rest_of("waiting")
        has_room = 2 * (len(later) + max(0, len(self._ready) - _READY_IN_VIEW)) < room
        self._group("Later", later, is_folded=not has_room and bool(rows.keys))
        self._group("Done", self._rest_of("done"), is_folded=True)
        if self._earlier and self._fold("Earlier sessions", len(self._earlier), is_folded=True):
            shares |= {e.session.session_id: lists.Share() for e in self._earlier if e.session}
            self._add(self._earlier, most, shares)
        else:
            top = self._selected and _top_of(scene, self._selected)
            self._add([e for e in self._earlier if e.session is top], most, shares)
        home = self._home(is_ready_in_view=room >= 0)
        if empty := nothing_to_show(scene, "Board"):
            home = home if self._needing else empty.home
            rows.include(empty)
        for notice in scene.snapshot.found.notices:
            rows.say(notice, "faint")
        if not scene.snapshot.sessions and not scene.filter:
            rows.blank()
            rows.say(_CONNECT, "faint")
        return replace(rows.lane("Board", home), passes_over_steps=True)

    def _home(self, *, is_ready_in_view: bool) -> Key | None:
        """Returns the row to start on. Only a need that someone waits on comes before Ready."""
        for entry in self._needing:
            if entry.session or KINDS[entry.needs[0].kind].weight == "decision":
                return entry.key
        if self._ready and is_ready_in_view:
            return self._ready[0]
        agents = (entry.key for entry in chain(self._needing, self._working))
        return next(chain(agents, self._scene.shown.active, self._scene.shown.waiting), None)

    def _lines_of(self, ids: Sequence[str]) -> int:
        return sum(len(self._draw_task(key, self._size.width)) for key in ids[:_READY_IN_VIEW])

    def _lines_of_agents(self, most: int, room: int) -> int:
        """Returns how many lines the agents' own rows take. It stops counting past `room`."""
        total = sum(map(len, self._subagents.values()))
        for entry in chain(self._needing, self._working):
            if total > room:
                break
            drawn = siderows.draw(
                self._scene, entry, self._size.width, most=most, is_selected=False
            )
            total += len(drawn)
        return total

    def _shares(self, room: int) -> dict[str, lists.Share]:
        """Shares out the lines. The selection has no say, so that moving it shifts few rows."""
        scene = self._scene
        tops = [e.session for e in chain(self._working, self._needing) if e.session]
        sessions = [s for top in tops for s in (top, *self._subagents[top.session_id])]
        sessions = [s for s in sessions if not scene.folds.get(f"session:{s.session_id}")]
        # Each agent at work keeps its current step, even if the list then has to scroll.
        at_work = (s for s in sessions if s.session_id not in scene.session_needs)
        room = max(room, sum(bool(session.unfinished) for session in at_work))
        share_out = partial(lists.share_out, sessions, width=self._size.width)
        shares = share_out(room=room, pressing=scene.session_needs)
        is_whole = all(len(shares[s.session_id].steps) == len(s.todos) for s in sessions)
        if not is_whole and room > len(sessions) + _FOR_THE_SELECTED:
            return share_out(room=room - _FOR_THE_SELECTED, pressing=scene.session_needs)
        return shares

    def _section(
        self,
        title: str,
        entries: Sequence[Entry],
        ids: Sequence[str],
        most: int,
        shares: dict[str, lists.Share],
    ) -> None:
        if size := len(entries) + len(ids):
            if self._has_gaps and self._rows.keys:
                self._rows.blank()
            self._rows.add(Ref("heading", title), partial(_heading, "", title, size))
            self._add(entries, most, shares)
            self._rows.tasks(ids)

    def _add(self, entries: Sequence[Entry], most: int, shares: dict[str, lists.Share]) -> None:
        for entry in entries:
            is_selected = entry.key == self._size.selected
            draw = partial(siderows.draw, self._scene, entry, most=most, is_selected=is_selected)
            self._rows.add(entry.key, draw)
            if entry.session:
                self._add_steps(entry.session, shares)
                for child in self._subagents[entry.session.session_id]:
                    heading = partial(todos.heading, self._scene, child, folded=True)
                    self._rows.add(Ref("session", child.session_id), partial(todos.nested, heading))
                    self._add_steps(child, shares)

    def _add_steps(self, session: LiveSession, shares: dict[str, lists.Share]) -> None:
        share = shares.get(session.session_id, lists.Share())
        lists.add_steps(
            self._rows, session, lists.whole(session) if session is self._selected else share
        )

    def _fold(self, title: str, size: int, *, is_folded: bool) -> bool:
        """Adds a row that folds a group, and returns whether the group is open."""
        scene = self._scene
        is_folded = scene.folds.get(f"group:{title}", is_folded and not scene.filter)
        mark = "▸ " if is_folded else "▾ "
        self._rows.add(Ref("group", title), partial(_heading, mark, title, size))
        return not is_folded

    def _group(self, title: str, ids: Sequence[str], *, is_folded: bool) -> None:
        selected = self._size.selected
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
