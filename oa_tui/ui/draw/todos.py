"""Draws a session and its TODOs."""

from collections.abc import Callable, Iterator

from oa_tui.core import clock
from oa_tui.core.sessions.model import Session, Todo
from oa_tui.core.sessions.todorules import running
from oa_tui.ui.lines import Line, Span, bar, cut, span, spread, wrap_indented
from oa_tui.ui.state.scene import Scene

_RECENT = 300
_ITEMS: dict[str, tuple[Span, str]] = {
    "completed": (("✓ ", "good"), "muted"),
    "in_progress": (("▶ ", "active"), "strong"),
    "cancelled": (("✗ ", "faint"), "faint struck"),
    "pending": (("○ ", "muted"), ""),
}

_PRIORITIES: dict[str, Span] = {"high": ("!", "warn"), "low": ("↓", "faint")}


def heading(scene: Scene, session: Session, width: int, *, folded: bool) -> list[Line]:
    done, total = session.progress
    score = f"{done}/{total}" if total else ""
    age: Span = (clock.age(session.updated_at, scene.now), "muted")
    task = scene.board.tasks.get(session.task_id or "")
    if session.title:
        title = session.title
    elif task:
        title = task.title
    else:
        title = session.session_id if session.agent else ""
    name = cut((span(session.name, "muted" if session.finished else "strong"),), max(width // 2, 4))
    left = (_mark(scene, session), *name, ("  ", ""), span(title, "muted"))
    notes = [
        wrap_indented((("  ", ""),), text, role, width)
        for text, role in _notes(scene, session, folded=folded)
    ]
    if folded or not total:
        lines = [spread(left, ((f"{score} " if score else "", "muted"), age), width, 6)]
    else:
        lines = [spread(left, (age,), width, 6)]
        lines.append((*bar(done, total, width - len(score) - 1), (f" {score}", "muted")))
    return [*lines, *(line for note in notes for line in note)]


def _notes(scene: Scene, session: Session, *, folded: bool) -> Iterator[tuple[str, str]]:
    if any(proposal.session == session.session_id for proposal in scene.snapshot.inbox.values()):
        yield "waiting for your approval", "warn"
    elif session.state in ("waiting", "stalled"):
        yield "waiting for you" if session.state == "waiting" else "stalled", "warn"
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


def _mark(scene: Scene, session: Session) -> Span:
    if session.state in ("waiting", "stalled"):
        return "▲ ", "warn"
    if session.finished:
        return ("✗ ", "faint") if session.unfinished else ("✓ ", "good")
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
