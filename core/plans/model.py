"""Defines what every format is read into: a plan, whose items name each other by local keys."""

from dataclasses import dataclass, field
from typing import Literal

from oa_tui.core.models.base import Json

Format = Literal["markdown", "taskmaster", "backlog", "github", "array", "beads", "oa"]

DESCRIBED: dict[Format, str] = {
    "markdown": "a Markdown plan",
    "taskmaster": "Taskmaster",
    "backlog": "Backlog.md",
    "github": "GitHub issues",
    "array": "a list of tasks",
    "beads": "beads",
    "oa": "an oa board",
}


@dataclass(slots=True, eq=False)
class Item:
    """Holds one task of a plan, before it has an id."""

    key: str
    """What the plan calls it, such as `T001` or `4.2`. It is empty if the plan does not say."""
    fields: Json
    """The task's fields, spelt as they are stored. There is always a title."""
    parent: "Item | None" = None
    after: list[str] = field(default_factory=list)
    """The keys of the tasks that it waits on."""
    blockers: "list[Item]" = field(default_factory=list)
    """More that it waits on, which the reader has found itself."""
    on_board: list[str] = field(default_factory=list)
    """More that it waits on, by their ids on the board or parts of those."""
    is_section: bool = False
    """Whether it only groups other items, as a heading does."""
    asides: "dict[str, list[Item]]" = field(default_factory=dict)
    """Parts of its title, such as ` (after 3)`, each with the items that it names.

    The board leaves one out once all of those are linked. Importing again goes by the whole title.
    """

    @property
    def title(self) -> str:
        return str(self.fields["title"])

    def without_asides(self, title: str) -> str:
        for aside in self.asides:
            title = title.replace(aside, "", 1)
        return title

    @property
    def closed(self) -> bool:
        return self.fields.get("status") == "closed"


@dataclass
class Plan:
    format: Format
    items: list[Item] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """A line for everything that was approximated or left out."""

    @property
    def has_lasting_keys(self) -> bool:
        """Whether a key names the same task in every version of the file."""
        return self.format in ("taskmaster", "backlog", "github")


@dataclass
class Records:
    """Holds the tasks of a format whose ids are kept, each as it will be stored."""

    format: Format
    tasks: list[Json]
    notes: list[str]
    backup: Json | None = None
    """The whole document, if it is an export of ours."""
    unread: int = 0
    """How many of the file's rows could not be read."""
