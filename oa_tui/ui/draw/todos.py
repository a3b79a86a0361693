"""How a session and its TODOs look."""

from oa_tui.core import clock
from oa_tui.core.models.session import Session, Todo
from oa_tui.core.rules.todos import running
from oa_tui.ui.draw.lines import Line, Span, bar, cut, hanging, span, spread
from oa_tui.ui.scene import Scene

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
    title = session.title or (task.title if task else session.session_id if session.agent else "")
    name = cut((span(session.name, "muted" if session.finished else "strong"),), max(width // 2, 4))
    left = (_mark(scene, session), *name, ("  ", ""), span(title, "muted"))
    if folded:
        return [spread(left, ((f"{score} " if score else "", "muted"), age), width, 6)]
    lines = [spread(left, (age,), width, 6)]
    if total:
        lines.append((*bar(done, total, width - len(score) - 1), (f" {score}", "muted")))
    if (count := len(running(session))) > 1:
        lines += hanging((("▲ ", "warn"),), f"{count} items in progress at once", "warn", width)
    return lines


def _mark(scene: Scene, session: Session) -> Span:
    if session.finished:
        return "✓ ", "good"
    recent = scene.now.timestamp() - clock.seconds(session.updated_at) < _RECENT
    return ("● ", "good") if recent else ("○ ", "muted")


def item(todo: Todo, width: int) -> list[Line]:
    """Wrapped, and never cut."""
    mark, role = _ITEMS.get(todo.status, (("? ", "warn"), ""))
    text = todo.content if todo.status in _ITEMS else f"{todo.content} ({todo.status})"
    flag = _PRIORITIES.get("" if todo.finished else todo.priority, (" ", ""))
    return hanging((flag, mark), text, role, width)
