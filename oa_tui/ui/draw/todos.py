"""Draws a session and its TODOs."""

from collections.abc import Callable, Iterator

from oa_tui.core import clock
from oa_tui.core.overview.needs import trouble
from oa_tui.core.sessions.model import LiveSession, Todo
from oa_tui.core.sessions.todorules import running
from oa_tui.ui.lines import Line, Span, bar, cut, span, spread, wrap_indented
from oa_tui.ui.state.scene import Scene

_RECENT = 300
_READABLE_ID = 12
_ITEMS: dict[str, tuple[Span, str]] = {
    "completed": (("✓ ", "good"), "muted"),
    "in_progress": (("▶ ", "active"), "strong"),
    "cancelled": (("✗ ", "faint"), "faint struck"),
    "pending": (("○ ", "muted"), ""),
}

_PRIORITIES: dict[str, Span] = {"high": ("!", "warn"), "low": ("↓", "faint")}


def name_line(scene: Scene, session: LiveSession, width: int, score: str = "") -> Line:
    """Draws a session on one line: its state, its agent, what it is about, and its age."""
    title = scene.snapshot.name_of(session) or ""
    if not title and session.agent and len(session.session_id) <= _READABLE_ID:
        title = session.session_id
    name = cut((span(session.name, "muted" if session.finished else "strong"),), max(width // 2, 4))
    left = (_mark(scene, session), *name, ("  ", ""), span(title, "muted"))
    age = clock.age(session.updated_at, scene.now)
    return spread(left, ((f"{score} {age}".lstrip(), "muted"),), width, 6)


def heading(scene: Scene, session: LiveSession, width: int, *, folded: bool) -> list[Line]:
    done, total = session.progress
    score = f"{done}/{total}" if total else ""
    if folded or not total:
        lines = [name_line(scene, session, width, score)]
    else:
        lines = [name_line(scene, session, width)]
        lines.append((*bar(done, total, width - len(score) - 1), (f" {score}", "muted")))
    for text, role in _notes(scene, session, folded=folded):
        lines += wrap_indented((("  ", ""),), text, role, width, 3)
    return lines


def _notes(scene: Scene, session: LiveSession, *, folded: bool) -> Iterator[tuple[str, str]]:
    if any(proposal.session == session.session_id for proposal in scene.snapshot.inbox.values()):
        yield "waiting for your approval", "warn"
    elif found := trouble(session):
        yield found.words.removeprefix("is ").removeprefix("has "), "warn"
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


def _mark(scene: Scene, session: LiveSession) -> Span:
    if session.needs_a_person:
        return "▲ ", "warn"
    if session.finished:
        return ("✗ ", "faint") if session.unfinished else ("✓ ", "good")
    if session.state == "working" and session.summary.place.is_certain:
        return "● ", "good"  # Its process is seen to live, however long a tool takes.
    recent = scene.now.timestamp() - clock.seconds(session.updated_at) < _RECENT
    return ("● ", "good") if recent and session.state != "idle" else ("○ ", "muted")


def item(todo: Todo, width: int, delivered: bool | None = None) -> list[Line]:
    """Draws a TODO, wrapped and never cut. `delivered` is None unless a person has changed it."""
    mark, role = _ITEMS.get(todo.status, (("? ", "warn"), ""))
    text = todo.content if todo.status in _ITEMS else f"{todo.content} ({todo.status})"
    flag = _PRIORITIES.get("" if todo.finished else todo.priority, (" ", ""))
    lines = wrap_indented((flag, mark), text, role, width)
    return lines if delivered is None else [*lines, (("   → ", "faint"), _delivery(delivered))]


def nested(draw: Callable[[int], list[Line]], width: int) -> list[Line]:
    """Draws a subagent's row, indented under its parent."""
    return [(("│ ", "rule"), *line) for line in draw(width - 2)]
