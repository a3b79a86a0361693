"""Shows every agent on a line of its own, with those that need the person first."""

from functools import partial

from oa_tui.core.sessions.model import LiveSession
from oa_tui.ui.kit.draw.empty import notice
from oa_tui.ui.kit.state import roster
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.pages.agents import columns
from oa_tui.ui.pages.agents.closeup import close_up

_CONNECT = "One that `oa setup` has wired shows here once you start it, or give it a task."
_LISTED_FOR = 3600
"""A session that is not known to be running stays on the page for this many seconds."""


def agents_view() -> View:
    return View("agents", partial(_lanes, roster.Roster()), close_up=close_up)


def _lanes(order: roster.Roster, scene: Scene, view_size: ViewSize) -> list[Lane]:
    sessions = [s for s in order.in_order(scene) if _is_listed(scene, view_size, s)]
    if not sessions:
        return [notice("Agents", "No agent is running.", _CONNECT)]
    table = [columns.cells(scene, session) for session in sessions]
    widths, rows = columns.widths(table, view_size.width), Rows()
    if view_size.width >= columns.NARROW:
        rows.text(partial(columns.headings, widths))
    for session, cells in zip(sessions, table, strict=True):
        draw = partial(columns.row, scene, session, cells, widths)
        rows.add(Ref("session", session.session_id), draw)
    alive = sum(session.state != "ended" for session in sessions)
    ended = f" · {len(sessions) - alive:,} ended" if alive < len(sessions) else ""
    return [rows.lane(f"Agents {alive:,}{ended}")]


def _is_listed(scene: Scene, view_size: ViewSize, session: LiveSession) -> bool:
    key = session.session_id
    if key in scene.session_needs or view_size.selected == Ref("session", key):
        return True
    if session.parent_id in scene.snapshot.sessions:
        return False  # A subagent's work counts as its parent's.
    if session.state == "ended":
        return False
    return session.summary.place.is_certain or roster.silence(scene, session) < _LISTED_FOR
