"""Shows the sidebar: each session, and as much of its list as there is room for."""

import itertools
from functools import partial

from oa_tui.core.sessions.model import LiveSession, Todo
from oa_tui.core.text import count
from oa_tui.ui.draw import todos
from oa_tui.ui.lines import Line
from oa_tui.ui.state.page import View, ViewSize
from oa_tui.ui.state.rows import Draw, Key, Lane, Ref, Rows
from oa_tui.ui.state.scene import Scene

_CONNECT = "Run `oa setup claude` (or codex, opencode, gemini) to see an agent's TODO list here."
_NEEDS_YOU, _AT_WORK, _LEFT, _FINISHED = range(4)


def sidebar() -> View:
    """Returns a new sidebar view. Working sessions keep their order, whichever wrote last."""
    arrival: dict[str, int] = {}
    counter = itertools.count(1)

    def lanes(scene: Scene, view_size: ViewSize) -> list[Lane]:
        sessions = scene.snapshot.sessions
        ranks = {key: _rank(scene, session) for key, session in sessions.items()}
        for key in reversed(ranks):
            if ranks[key] <= _AT_WORK and key not in arrival:
                arrival[key] = next(counter)
        urgency = {need.session: place for place, need in reversed(list(enumerate(scene.needs)))}

        def order(key: str) -> tuple[int, int]:
            if ranks[key] == _NEEDS_YOU:
                return _NEEDS_YOU, urgency.get(key, 0)
            return ranks[key], -arrival[key] if ranks[key] == _AT_WORK else 0

        keys = sorted(ranks, key=order)
        return [_lane(scene, view_size, _under_their_parents([sessions[key] for key in keys]))]

    return View("sessions", lanes, titled=False)


def _under_their_parents(sessions: list[LiveSession]) -> list[LiveSession]:
    tops = {s.session_id: [s] for s in sessions if not s.parent_id}
    for session in (s for s in sessions if s.parent_id):
        tops.setdefault(session.parent_id or "", []).append(session)
    return [session for family in tops.values() for session in family]


def _rank(scene: Scene, session: LiveSession) -> int:
    if session.needs_a_person and any(need.session == session.session_id for need in scene.needs):
        return _NEEDS_YOU
    if session.finished:
        return _FINISHED
    is_old = not session.updated_at or (scene.now - session.updated_at).total_seconds() > 1800
    is_seen_working = session.state == "working" and session.summary.place.is_certain
    return _LEFT if is_old and not is_seen_working else _AT_WORK


def current_item(scene: Scene) -> Key | None:
    """Returns the row that `t` selects: the current item of the newest unfinished session."""
    sessions = list(scene.snapshot.sessions.values())
    session = next((s for s in sessions if s.unfinished), sessions[0] if sessions else None)
    if session is None:
        return None
    todo = session.current or next(iter(session.unfinished), None)
    return Ref("todo", session.session_id, todo.id) if todo else Ref("session", session.session_id)


def _is_folded(scene: Scene, view_size: ViewSize, session: LiveSession) -> bool:
    selected = (
        view_size.selected if view_size.focused and isinstance(view_size.selected, Ref) else None
    )
    if selected and selected.kind == "todo" and selected.id == session.session_id:
        return False
    return scene.folds.get(f"session:{session.session_id}", session.finished)


def _lane(scene: Scene, view_size: ViewSize, sessions: list[LiveSession]) -> Lane:
    rows = Rows()
    if not sessions and view_size.columns:
        rows.say("No agent sessions yet.", "strong")
        rows.say(_CONNECT, "muted")
    elif not sessions:
        rows.say("No sessions: try `oa setup claude`", "faint")
    if view_size.focused:
        unfolded = (s for s in sessions if not _is_folded(scene, view_size, s))
        listed, shown = sessions, {s.session_id: list(s.todos) for s in unfolded}
    else:
        listed, shown = _fit(scene, view_size, sessions)
        needing = [session for session in sessions if _rank(scene, session) == _NEEDS_YOU]
        if needing and all(session is not needing[-1] for session in listed):
            return _crowded_lane(scene, view_size, needing, len(sessions))
    was_open = False
    for session in listed:
        key, is_open = session.session_id, session.session_id in shown
        if view_size.columns and rows.keys and (is_open or was_open) and not session.parent_id:
            rows.text(lambda _: [()], f"gap:{key}")
        was_open, delivered = is_open, dict(session.steering) if is_open else {}
        draws: dict[Key, Draw] = {
            Ref("session", key): partial(todos.heading, scene, session, folded=not is_open)
        }
        for todo in shown.get(key, ()):
            draws[Ref("todo", key, todo.id)] = partial(
                todos.item, todo, delivered=delivered.get(todo.id)
            )
        for ref, draw in draws.items():
            rows.add(ref, partial(todos.nested, draw) if session.parent_id else draw)
    if rest := len(sessions) - len(listed):
        rows.say(f"  and {count(rest, 'more session')}", "faint")
    for notice in scene.snapshot.found.notices:
        rows.say(notice, "faint")
    return rows.lane(f"Sessions {len(sessions):,}" if sessions else "Sessions")


def _crowded_lane(
    scene: Scene, view_size: ViewSize, needing: list[LiveSession], total: int
) -> Lane:
    """Shows only those who need a person: folded, or on one line each if they do not fit so."""
    rows = Rows()
    heights = (len(todos.heading(scene, s, view_size.width, folded=True)) for s in needing)
    has_room = sum(heights) < view_size.height
    for session in needing:
        draw: Draw = partial(todos.heading, scene, session, folded=True)
        if not has_room:
            draw = partial(_one_line, scene, session)
        rows.add(Ref("session", session.session_id), draw)
    if rest := total - len(needing):
        rows.say(f"  and {count(rest, 'more session')}", "faint")
    return rows.lane(f"Sessions {total:,}")


def _one_line(scene: Scene, session: LiveSession, width: int) -> list[Line]:
    return [todos.name_line(scene, session, width)]


def _fit(
    scene: Scene, view_size: ViewSize, sessions: list[LiveSession]
) -> tuple[list[LiveSession], dict[str, list[Todo]]]:
    """Returns the sessions and items that fit. Each session gets one item before any gets more."""
    left = view_size.height - 1
    listed: list[LiveSession] = []
    chosen: dict[str, set[str]] = {}
    for session in sessions:
        is_folded = _is_folded(scene, view_size, session)
        first = [] if is_folded else _by_relevance(session)[:1]
        size = len(todos.heading(scene, session, view_size.width, folded=is_folded))
        size += sum(len(todos.item(todo, view_size.width)) for todo in first)
        if view_size.columns and not is_folded:
            size += 1  # The gap above it.
        if (listed and size > left) or (session.finished and len(listed) >= view_size.height // 4):
            break
        left -= size
        listed.append(session)
        if not is_folded:
            chosen[session.session_id] = {todo.id for todo in first}
    if len(listed) == len(sessions):
        left += 1  # The line kept for "and 3 more sessions" is free.
    for session in listed:
        for todo in _by_relevance(session)[1:] if session.session_id in chosen else ():
            if (size := len(todos.item(todo, view_size.width))) > left:
                break
            left -= size
            chosen[session.session_id].add(todo.id)
    unfolded = (s for s in listed if s.session_id in chosen)
    return listed, {
        s.session_id: [t for t in s.todos if t.id in chosen[s.session_id]] for s in unfolded
    }


def _by_relevance(session: LiveSession) -> list[Todo]:
    """Returns the current item, then those still to do, then the finished, latest first."""
    waiting = sorted(session.unfinished, key=lambda todo: todo.status != "in_progress")
    return [*waiting, *(todo for todo in reversed(session.todos) if todo.finished)]
