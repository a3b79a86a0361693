"""Shows the sidebar: each session, and as much of its list as there is room for."""

from functools import partial

from oa_tui.core.base.text import count
from oa_tui.core.sessions.model import LiveSession
from oa_tui.ui.kit.draw import lists, todos
from oa_tui.ui.kit.state import roster
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Key, Lane, Ref, Rows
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


def current_item(scene: Scene, session: LiveSession | None) -> Key | None:
    """Returns the row that `t` selects: the current item of this session, or of the newest."""
    sessions = [session] if session else list(scene.snapshot.sessions.values())
    session = next((s for s in sessions if s.unfinished), sessions[0] if sessions else None)
    if session is None:
        return None
    todo = session.current or next(iter(session.unfinished or session.todos), None)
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
        listed, shown = sessions, {s.session_id: lists.whole(s) for s in unfolded}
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
        was_open = is_open
        draw = partial(heading, session, folded=not is_open)
        rows.add(Ref("session", key), partial(todos.nested, draw) if session.parent_id else draw)
        lists.add_steps(rows, scene, session, shown.get(key, lists.Share()))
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
) -> tuple[list[LiveSession], dict[str, lists.Share]]:
    """Returns the sessions that fit, and the share of each that is not folded.

    Those under way get their names and their lists before any other gets a line.
    """
    left, width = view_size.height - 1, view_size.width  # One is for "and 3 more sessions".
    listed: list[LiveSession] = []
    shares: dict[str, lists.Share] = {}

    def give_steps() -> None:
        nonlocal left
        unserved = [s for s in listed if s.session_id not in shares]
        unfolded = [s for s in unserved if not _is_folded(scene, view_size, s)]
        given = lists.share_out(unfolded, left, width, scene.session_needs)
        shares.update(given)
        left -= sum(share.lines for share in given.values())

    for session in sessions:
        if roster.rank(scene, session) > roster.AT_WORK and not session.parent_id:
            give_steps()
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
    if len(listed) == len(sessions):
        left += 1
    give_steps()
    return listed, shares
