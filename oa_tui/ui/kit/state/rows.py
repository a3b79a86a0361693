"""Defines what views produce and widgets show: lanes of rows that are drawn on demand."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple, TypeGuard

from oa_tui.ui.kit.lines import BLANK, Line, paragraph, rule, span

RefKind = Literal[
    "task",  # A task that may be in the lane more than once.
    "group",  # A heading that folds.
    "session",
    "todo",
    "need",
    "proposal",
    "rule",
    "action",  # What an empty page offers. Its id is the action's.
    "note",  # A line of activity that leads to no task.
    "project",  # Its item is the project's folder, as for every row among all projects.
    "file",  # A file of a diff: its heading, or its row in the list.
    "line",  # A line of a diff.
    "step",  # A step in a review's summary. Its id is its place there.
    "comment",  # A review comment whose line is not in the diff.
    "draft",  # A remark from a second opinion.
    "objection",  # What a pull request asks for.
    "choice",  # A row of a picker.
    "page",  # A whole page that is about no task, such as the help.
    "heading",  # A heading that does not fold. It cannot be selected.
    "text",  # Nor can this.
]


class Ref(NamedTuple):
    """Identifies a row that needs more than a task's id."""

    kind: RefKind
    id: str
    item: str = ""


Key = str | Ref
"""Identifies a row. A plain string is a task's id, which keeps a lane of 100,000 tasks cheap."""

Draw = Callable[[int], list[Line]]
"""Draws one row at a width."""


def selectable(key: Key) -> bool:
    return isinstance(key, str) or key.kind not in ("text", "heading")


def is_step(key: Key | None) -> TypeGuard[Ref]:
    return isinstance(key, Ref) and key.kind == "todo"


def task_id(key: Key | None) -> str | None:
    """Returns the id of the task that a row shows, or None."""
    if isinstance(key, Ref):
        return key.id if key.kind == "task" else None
    return key


@dataclass(frozen=True)
class Lane:
    """Holds one scrolling column of rows, and the function that draws a row."""

    title: str
    keys: Sequence[Key]
    draw: Callable[[Key, int], list[Line]]
    weight: int = 1
    """Its share of the width. At 0 it stays narrow until the person moves into it."""
    gap: int = 0
    """Blank lines after each row."""
    home: Key | None = None
    """The row to select first."""
    passes_over_steps: bool = False
    """Whether moving passes over TODOs, unless it starts in their list."""

    def stops_at(self, key: Key, coming_from: Key | None = None) -> bool:
        if self.passes_over_steps and is_step(key):
            return is_step(coming_from) and coming_from.id == key.id
        return selectable(key)

    def under_its_title(self) -> "Lane":
        """Returns the lane with its title as the first row, for a pane that has no frame."""
        title = Ref("text", "", "title")

        def draw(key: Key, width: int) -> list[Line]:
            if key == title:
                return [rule((span(self.title, "accent strong"),), width, "━")]
            return self.draw(key, width)

        return replace(self, keys=[title, *self.keys], draw=draw)


class Rows:
    """Builds a lane row by row."""

    def __init__(self, draw_task: Callable[[str, int], list[Line]] | None = None) -> None:
        self.keys: list[Key] = []
        self._draws: dict[Key, Draw] = {}
        self._draw_task = draw_task

    def add(self, key: Key, draw: Draw) -> None:
        """Adds a row, unless one with this key is already there."""
        if key not in self._draws:
            self.keys.append(key)
            self._draws[key] = draw

    def text(self, draw: Draw, name: str = "") -> None:
        """Adds a row that cannot be selected."""
        self.add(Ref("text", name or str(len(self._draws))), draw)

    def say(self, text: str, role: str = "") -> None:
        """Adds a paragraph that cannot be selected."""
        self.text(lambda width: paragraph(text, width, role))

    def line(self, line: Line) -> None:
        self.text(lambda _: [line])

    def lines(self, lines: Iterable[Line]) -> None:
        for line in lines:
            self.line(line)

    def blank(self) -> None:
        self.line(BLANK)

    def heading(self, title: str) -> None:
        if self.keys:
            self.blank()
        self.text(lambda width: [rule((span(title, "strong"),), width)], title)

    def tasks(self, keys: Iterable[Key]) -> None:
        """Adds rows that `draw_task` will draw."""
        self.keys.extend(keys)

    def include(self, lane: Lane) -> None:
        """Adds another lane's rows."""
        for key in lane.keys:
            if selectable(key):
                self.add(key, partial(lane.draw, key))
            else:
                self.text(partial(lane.draw, key))

    def draw(self, key: Key, width: int) -> list[Line]:
        if key in self._draws or self._draw_task is None:
            return self._draws[key](width)
        return self._draw_task(task_id(key) or "", width)

    def lane(self, title: str, home: Key | None = None, gap: int = 0) -> Lane:
        return Lane(title, self.keys, self.draw, home=home, gap=gap)
