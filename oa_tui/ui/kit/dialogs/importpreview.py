"""Defines the dialog that shows what an import would create, and asks whether to go on."""

from collections.abc import Callable, Iterable

from textual.widget import Widget

from oa_tui.core.base.text import count
from oa_tui.core.store.commands.importresult import ImportResult
from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit.dialogs.dialog import STEPS, Dialog
from oa_tui.ui.kit.lines import BLANK, Line, span, spread, wrap_indented
from oa_tui.ui.kit.widgets.canvas import Canvas

_MARKS = {
    "ready": ("○", ""),
    "waiting": ("◌", "warn"),
    "active": ("▶", "active"),
    "done": ("✓", "good"),
}
_MOST_NOTES = 50
_INDENT: Line = ((" ", ""),)


class ImportPreview(Dialog):
    def __init__(self, title: str, outcome: ImportResult, create: Callable[[], None]) -> None:
        self._tasks = [*outcome.tasks, *outcome.updated]
        verb = "import" if outcome.updated else "create"
        keys = [("enter", f"{verb} {count(len(self._tasks), 'task')}"), ("escape", "cancel")]
        super().__init__(title, keys)
        self._outcome, self._create = outcome, create
        self._body = Canvas()
        self._top = 0
        self._room = 1

    def content(self) -> Iterable[Widget]:
        return (self._body,)

    def draw(self) -> None:
        """Paints the summary, and as many of the tasks and notes as fit under it."""
        super().draw()
        outcome, width = self._outcome, self.inner_width - 1
        lines = [
            line
            for text in outcome.summary("Create")
            for line in wrap_indented(_INDENT, text, "muted", width)
        ]
        notes = [
            line
            for note in outcome.notes[:_MOST_NOTES]
            for line in wrap_indented(_INDENT, note, "warn", width, 3)
        ]
        self._room = max(1, self.app.size.height - len(lines) - 8)
        total = len(self._tasks) + len(notes)
        self._top = max(0, min(self._top, total - self._room))
        end = self._top + self._room
        lines += [BLANK, *(self._row(task, width) for task in self._tasks[self._top : end])]
        first_note = len(self._tasks)
        lines += notes[max(0, self._top - first_note) : max(0, end - first_note)]
        below = f" ↓ {total - end:,} more; j and k scroll" if end < total else ""
        self._body.paint_fitted([*lines, ((below, "faint"),)])

    def _row(self, task: Task, width: int) -> Line:
        mark, role = _MARKS[self._outcome.columns[task.id]]
        indent = "  " * min(self._outcome.depths[task.id], 4)
        facts = [f"P{task.priority}"] if task.priority != 2 else []
        facts += [task.type] if task.type != "task" else []
        facts += [count(len(task.steps), "step")] if task.steps else []
        facts += [f"#{label}" for label in task.labels[:2]]
        facts += [f"@{task.assignee}"] if task.assignee else []
        left = ((f" {indent}{mark} ", role), span(task.title, "muted" if task.closed else ""))
        return spread(left, (span(" ".join(facts), "faint"),), width, keep=width // 2)

    def take_key(self, key: str) -> bool:
        moves = STEPS | {"pagedown": self._room, "pageup": -self._room}
        if key in moves:
            self._top += moves[key]
            self.draw()
        elif key == "enter":
            self.close()
            self._create()
        elif key in ("escape", "q", "ctrl+c"):
            self.close()
        return True
