"""The sidebar: each session, and as much of its list as there is room for."""

from functools import partial

from oa_tui.core.models.session import Session, Todo
from oa_tui.core.text import count
from oa_tui.ui.draw import todos
from oa_tui.ui.page import Room, View
from oa_tui.ui.rows import Key, Lane, Ref, Rows
from oa_tui.ui.scene import Scene

_CONNECT = "Run `oa setup claude` (or codex, opencode, gemini) to see an agent's TODO list here."


def sidebar() -> View:
    """Sessions keep their places while they work, instead of leapfrogging with each write."""
    arrival: dict[str, int] = {}

    def lanes(scene: Scene, room: Room) -> list[Lane]:
        sessions = scene.snapshot.sessions
        for key in reversed(sessions):
            if _rank(scene, sessions[key]):
                arrival.pop(key, None)
            else:
                arrival.setdefault(key, max(arrival.values(), default=0) + 1)
        ordered = sorted(
            sessions.values(), key=lambda s: (_rank(scene, s), -arrival.get(s.session_id, 0))
        )
        return [_lane(scene, room, ordered)]

    return View("sessions", lanes)


def _rank(scene: Scene, session: Session) -> int:
    """0 at work, 1 left unfinished a while ago, 2 finished."""
    if session.finished:
        return 2
    return int(not session.updated_at or (scene.now - session.updated_at).total_seconds() > 1800)


def current_item(scene: Scene) -> Key | None:
    """The newest unfinished session's current item, which is where `t` lands."""
    sessions = list(scene.snapshot.sessions.values())
    session = next((s for s in sessions if s.unfinished), sessions[0] if sessions else None)
    if session is None:
        return None
    todo = session.current or next(iter(session.unfinished), None)
    return Ref("todo", session.session_id, todo.id) if todo else Ref("session", session.session_id)


def _is_folded(scene: Scene, room: Room, session: Session) -> bool:
    selected = room.selected if room.focused and isinstance(room.selected, Ref) else None
    if selected and selected.kind == "todo" and selected.id == session.session_id:
        return False
    return scene.folds.get(f"session:{session.session_id}", session.finished)


def _lane(scene: Scene, room: Room, sessions: list[Session]) -> Lane:
    rows = Rows()
    if not sessions:
        rows.say("No agent sessions yet.", "strong" if room.columns else "muted")
        rows.say(_CONNECT, "muted")
        return rows.lane("Sessions")
    folded = {s.session_id for s in sessions if _is_folded(scene, room, s)}
    shown = {s.session_id: list(s.todos) for s in sessions if s.session_id not in folded}
    listed = sessions
    if not room.focused:
        listed, shown = _fit(scene, room, sessions, folded)
    for session in listed:
        key = session.session_id
        if (
            room.columns
            and rows.keys
            and (key in shown or getattr(rows.keys[-1], "kind", "") == "todo")
        ):
            rows.text(lambda _: [()], f"gap:{key}")
        rows.add(
            Ref("session", key), partial(todos.heading, scene, session, folded=key not in shown)
        )
        for todo in shown.get(key, ()):
            rows.add(Ref("todo", key, todo.id), partial(todos.item, todo))
    if rest := len(sessions) - len(listed):
        rows.say(f"  and {count(rest, 'more session')}", "faint")
    return rows.lane(f"Sessions {len(sessions):,}")


def _fit(
    scene: Scene, room: Room, sessions: list[Session], folded: set[str]
) -> tuple[list[Session], dict[str, list[Todo]]]:
    """Every session's current item comes before any session's full list."""
    left = room.height - 1
    listed: list[Session] = []
    chosen: dict[str, set[str]] = {}
    for session in sessions:
        is_folded = session.session_id in folded
        first = [] if is_folded else _by_interest(session)[:1]
        size = len(todos.heading(scene, session, room.width, folded=is_folded))
        size += sum(len(todos.item(todo, room.width)) for todo in first)
        size += room.columns and not is_folded
        if (listed and size > left) or (session.finished and len(listed) >= room.height // 4):
            break
        left -= size
        listed.append(session)
        if not is_folded:
            chosen[session.session_id] = {todo.id for todo in first}
    left += len(listed) == len(sessions)
    for session in listed:
        for todo in _by_interest(session)[1:] if session.session_id in chosen else ():
            if (size := len(todos.item(todo, room.width))) > left:
                break
            left -= size
            chosen[session.session_id].add(todo.id)
    unfolded = (s for s in listed if s.session_id in chosen)
    return listed, {
        s.session_id: [t for t in s.todos if t.id in chosen[s.session_id]] for s in unfolded
    }


def _by_interest(session: Session) -> list[Todo]:
    """The current item, what is still to do, then what is done from the latest back."""
    waiting = sorted(session.unfinished, key=lambda todo: todo.status != "in_progress")
    return [*waiting, *(todo for todo in reversed(session.todos) if todo.finished)]
