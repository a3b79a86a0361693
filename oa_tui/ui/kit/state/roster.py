"""Puts the sessions in the order that the side pane, the sidebar and the Agents page show them."""

import itertools

from oa_tui.core.sessions.model import LiveSession
from oa_tui.ui.kit.state.rows import Key, Ref
from oa_tui.ui.kit.state.scene import Scene

NEEDS_YOU, AT_WORK, LEFT, FINISHED = range(4)
FEW = 4
"""With more sessions under way than this, none has a progress bar."""
_LEFT_AFTER = 1800


def rank(scene: Scene, session: LiveSession) -> int:
    if session.session_id in scene.session_needs:
        return NEEDS_YOU
    if session.finished:
        return FINISHED
    is_seen_working = session.state == "working" and session.summary.place.is_certain
    return LEFT if silence(scene, session) > _LEFT_AFTER and not is_seen_working else AT_WORK


def row_of(scene: Scene, session: LiveSession) -> Key:
    """Returns the side pane's row for a session: its task's, if it is the one at work on that."""
    task = scene.snapshot.task_of(session)
    if task and not task.closed and not session.parent_id:
        has_a_row = task.status == "in_progress" or task.is_pushed or task.id in scene.row_needs
        if has_a_row and scene.snapshot.session_of(task) is session:
            return task.id
    return Ref("session", session.session_id)


def session_at(scene: Scene, row: Key | None) -> LiveSession | None:
    """Returns the session whose list the side pane shows at a row, or under it."""
    if isinstance(row, Ref):
        return scene.snapshot.sessions.get(row.id) if row.kind in ("session", "todo") else None
    task = scene.board.tasks.get(row or "")
    session = scene.snapshot.session_of(task) if task else None
    return session if session and row_of(scene, session) == row else None


def is_recent(scene: Scene, session: LiveSession) -> bool:
    """Whether a session is under way, or has finished its list but was there a moment ago."""
    if rank(scene, session) <= AT_WORK:
        return True
    return session.state != "ended" and silence(scene, session) <= _LEFT_AFTER


def silence(scene: Scene, session: LiveSession) -> float:
    """Returns the seconds since a session was last heard of."""
    return (scene.now - session.updated_at).total_seconds() if session.updated_at else float("inf")


class Roster:
    """Remembers when each session arrived, so that they keep their order whichever wrote last."""

    def __init__(self) -> None:
        self._arrival: dict[str, int] = {}
        self._counter = itertools.count(1)

    def in_order(self, scene: Scene) -> list[LiveSession]:
        """Returns the sessions: those that need a person, then those at work, then the rest."""
        sessions = scene.snapshot.sessions
        ranks = {key: rank(scene, session) for key, session in sessions.items()}
        for key in reversed(ranks):
            if ranks[key] <= AT_WORK and key not in self._arrival:
                self._arrival[key] = next(self._counter)
        urgency = {key: place for place, key in enumerate(scene.session_needs)}

        def order(key: str) -> tuple[int, int]:
            if ranks[key] == NEEDS_YOU:
                return NEEDS_YOU, urgency[key]
            return ranks[key], -self._arrival[key] if ranks[key] == AT_WORK else 0

        return [sessions[key] for key in sorted(ranks, key=order)]
