"""Draws a session and its TODOs."""

from collections.abc import Callable, Iterator

from oa_tui.core.sessions.model import LiveSession, Todo
from oa_tui.core.sessions.todorules import running
from oa_tui.ui.kit.draw import doing
from oa_tui.ui.kit.lines import Line, Span, bar, fitting, span, spread, width_of, wrap_indented
from oa_tui.ui.kit.state.scene import Scene

_NAME_WIDTH = 24
"""No detail is shown that would cut a name to less than this."""
_ITEMS: dict[str, tuple[Span, str]] = {
    "completed": (("✓ ", "good"), "muted"),
    "in_progress": (("▶ ", "active"), ""),
    "cancelled": (("✗ ", "faint"), "faint struck"),
    "pending": (("○ ", "muted"), ""),
}

_PRIORITIES: dict[str, Span] = {"high": ("!", "warn"), "low": ("↓", "faint")}


def name_line(scene: Scene, session: LiveSession, width: int, *, with_score: bool = True) -> Line:
    """Draws a session on one line: its state and its task, then the details that fit."""
    name = doing.name(scene, session)
    is_pressing = session.session_id in scene.session_needs
    role = "muted" if session.finished and not is_pressing else "strong"
    left = (doing.mark(scene, session), span(name, role))
    agent = span(session.agent if session.agent and session.agent != name else "", "muted")
    score = (doing.score(session) if with_score else "", "muted")
    age = doing.age(scene, session)
    if is_pressing:
        details = [agent, (age, "warn")]
    else:
        details = [agent, score, ("" if age == "now" else age, "faint")]
    details = [(text, role) for text, role in details if text]
    room = width - min(width_of(left), _NAME_WIDTH) - 1
    while details and width_of(details) + len(details) - 1 > room:
        details.pop(0)
    return spread(left, fitting(details, room), width)


def heading(
    scene: Scene,
    session: LiveSession,
    width: int,
    *,
    folded: bool,
    with_bar: bool = True,
    note_lines: int = 3,
) -> list[Line]:
    """Draws a session's name, what it asks or what is amiss, and its progress."""
    score = doing.score(session)
    has_bar = with_bar and not folded and bool(score)
    lines = [name_line(scene, session, width, with_score=not has_bar)]
    if note_lines:
        alert = doing.alert(scene, session)
        first = [(alert.words, alert.role)] if alert else []
        for text, role in (*first, *notes(scene, session, folded=folded)):
            lines += wrap_indented((("  ", ""),), text, role, width, note_lines)
    if has_bar:
        lines.append((*bar(*session.progress, width - len(score) - 1), (f" {score}", "muted")))
    return lines


def notes(scene: Scene, session: LiveSession, *, folded: bool) -> Iterator[tuple[str, str]]:
    """Yields what else there is to say of a session and its list, with the role for each."""
    if unread := doing.undelivered(session):
        yield unread, "warn"
    if scene.snapshot.task_of(session) is None:  # Otherwise its task's card tells of it.
        if shared := doing.overlap(scene, None, session.session_id):
            yield shared[0], str(shared[1])
    if folded:
        return
    if (count := len(running(session))) > 1:
        yield f"▲ {count} items in progress at once", "warn"
    if session.guard and session.guard.paused:
        yield "stop guard paused", "muted"
    for todo_id, delivered in session.steering:
        if todo_id is None:
            text, role = _delivery(delivered)
            yield f"new order {text}", role
    if session.todo_tool_off and not session.todos:
        yield f"Its TODO tool is off. `oa setup {session.source}` switches it on.", "faint"
    elif session.read_only and session.todos:
        yield f"read-only until `oa setup {session.source}`", "faint"


def _delivery(delivered: bool) -> tuple[str, str]:
    """Returns the words and role that say whether the agent has heard of a person's edit."""
    return ("delivered", "faint") if delivered else ("not delivered yet", "warn")


def item(
    todo: Todo, width: int, delivered: bool | None = None, limit: int | None = None
) -> list[Line]:
    """Draws a TODO, in at most `limit` lines. `delivered` is None unless a person changed it."""
    mark, role = _ITEMS.get(todo.status, (("? ", "warn"), ""))
    text = todo.content if todo.status in _ITEMS else f"{todo.content} ({todo.status})"
    flag = _PRIORITIES.get("" if todo.finished else todo.priority, (" ", ""))
    lines = wrap_indented((flag, mark), text, role, width, limit)
    return lines if delivered is None else [*lines, (("   → ", "faint"), _delivery(delivered))]


def nested(draw: Callable[[int], list[Line]], width: int) -> list[Line]:
    """Draws a subagent's row, indented under its parent."""
    return [(("│ ", "rule"), *line) for line in draw(width - 2)]


def counts(added: int, removed: int) -> Line:
    parts: list[Span] = []
    if added:
        parts.append((f"+{added:,}", "good"))
    if removed:
        parts.append((f"{' ' if added else ''}-{removed:,}", "bad"))
    return tuple(parts)


def with_lines_changed(lines: list[Line], changed: tuple[int, int], width: int) -> list[Line]:
    """Puts a step's lines added and removed at the right of its last line, or else under it."""
    if not (size := counts(*changed)):
        return lines
    if width_of(lines[-1]) + 1 + width_of(size) > width:
        lines = [*lines, ()]
    return [*lines[:-1], spread(lines[-1], size, width)]
