"""Shows the sidebar: each session, and as much of its list as there is room for."""

from functools import partial

from oa_tui.core.base.text import count
from oa_tui.core.sessions.model import LiveSession, Todo
from oa_tui.ui.kit.draw import todos
from oa_tui.ui.kit.state import roster
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Draw, Key, Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene

_CONNECT = "No agent has started yet. Those that `oa setup` has wired will show here."


def sidebar() -> View:
    """Returns a new sidebar view."""
    order = roster.Roster()

    def lanes(scene: Scene, view_size: ViewSize) -> list[Lane]:
        return [_lane(scene, view_size, _under_their_parents(order.in_order(scene)))]

    return View("sessions", lanes, titled=False)


def _under_their_parents(sessions: list[LiveSession]) -> list[LiveSession]:
    tops = {s.session_id: [s] for s in sessions if not s.parent_id}
    for session in (s for s in sessions if s.parent_id):
        tops.setdefault(session.parent_id or "", []).append(session)
    return [session for family in tops.values() for session in family]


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
    if not sessions and view_size.width >= len(_CONNECT):
        rows.say(_CONNECT, "faint")
    elif not sessions:
        rows.say("Agents wired by `oa setup` show here", "faint")
    under_way = [s for s in sessions if roster.rank(scene, s) <= roster.AT_WORK]
    is_roomy = sum(not session.parent_id for session in under_way) <= roster.FEW
    heading = partial(todos.heading, scene, with_bar=is_roomy)
    has_gaps = view_size.columns and view_size.height >= 4 * len(under_way)
    if view_size.focused:
        unfolded = (s for s in sessions if not _is_folded(scene, view_size, s))
        listed, shown = sessions, {s.session_id: list(s.todos) for s in unfolded}
    else:
        listed, shown = _fit(scene, view_size, sessions, is_roomy=is_roomy, has_gaps=has_gaps)
        needing = [s for s in under_way if s.session_id in scene.session_needs]
        if needing and all(session is not needing[-1] for session in listed):
            return _crowded_lane(scene, view_size, needing, len(sessions))
    was_open = False
    for session in listed:
        key, is_open = session.session_id, session.session_id in shown
        if has_gaps and rows.keys and (is_open or was_open) and not session.parent_id:
            rows.text(lambda _: [()], f"gap:{key}")
        was_open, delivered = is_open, dict(session.steering) if is_open else {}
        draws: dict[Key, Draw] = {
            Ref("session", key): partial(heading, session, folded=not is_open)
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
    """Returns a lane of only the sessions that need a person, with their needs where those fit."""
    rows, listed = Rows(), needing
    room = view_size.height - (1 if total > len(needing) else 0)
    if len(needing) > view_size.height:
        listed = needing[: max(1, view_size.height - 1)]
    for number, session in enumerate(listed):
        note_lines = 1 if number < room - len(needing) else 0
        draw = partial(todos.heading, scene, session, folded=True, note_lines=note_lines)
        rows.add(Ref("session", session.session_id), draw)
    if hidden := len(needing) - len(listed):
        rows.say(f"▲ and {hidden:,} more", "warn")
    elif total > len(listed) and len(listed) < view_size.height:
        rows.say(f"  and {count(total - len(listed), 'more session')}", "faint")
    return rows.lane(f"Sessions {total:,}")


def _fit(
    scene: Scene,
    view_size: ViewSize,
    sessions: list[LiveSession],
    *,
    is_roomy: bool,
    has_gaps: bool,
) -> tuple[list[LiveSession], dict[str, list[Todo]]]:
    """Returns the sessions and items that fit.

    Every session under way gets its name before any gets an item, and one item before any gets two.
    """
    left, width = view_size.height - 1, view_size.width
    listed: list[LiveSession] = []
    chosen: dict[str, set[str]] = {}

    def give_items(to: list[LiveSession], start: int, stop: int | None) -> None:
        nonlocal left
        for session in to:
            given = chosen.get(session.session_id)
            if given is None or len(given) != start:
                continue
            for todo in _by_relevance(session)[start:stop]:
                if left <= 0 or (size := len(todos.item(todo, width))) > left:
                    break
                left -= size
                given.add(todo.id)

    def give_first_items() -> None:
        # One that needs a person already has a line about that, so the others come first.
        give_items(sorted(listed, key=lambda s: s.session_id in scene.session_needs), 0, 1)

    for session in sessions:
        if roster.rank(scene, session) > roster.AT_WORK and not session.parent_id:
            give_first_items()
        is_folded = _is_folded(scene, view_size, session)
        size = len(todos.heading(scene, session, width, folded=is_folded, with_bar=is_roomy))
        if has_gaps and not is_folded:
            size += 1  # The gap above it.
        is_pressing = session.session_id in scene.session_needs
        if size > left and (listed or is_pressing):
            break
        is_history = session.finished and not is_pressing and not session.parent_id
        if is_history and len(listed) >= view_size.height // 4:
            break
        left -= size
        listed.append(session)
        if not is_folded:
            chosen[session.session_id] = set()
    if len(listed) == len(sessions):
        left += 1  # The line kept for "and 3 more sessions" is free.
    give_first_items()
    if is_roomy:
        give_items(listed, 1, None)
    unfolded = (s for s in listed if s.session_id in chosen)
    return listed, {
        s.session_id: [t for t in s.todos if t.id in chosen[s.session_id]] for s in unfolded
    }


def _by_relevance(session: LiveSession) -> list[Todo]:
    """Returns the current item, then those still to do, then the finished, latest first."""
    waiting = sorted(session.unfinished, key=lambda todo: todo.status != "in_progress")
    return [*waiting, *(todo for todo in reversed(session.todos) if todo.finished)]
