"""Defines what every format is read into: a plan, whose items name each other by local keys."""

from dataclasses import dataclass, field
from typing import Literal

from oa_tui.core.base.errors import over_limit
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import shorten

Format = Literal[
    "markdown",
    "steps",
    "cursor",
    "gsd",
    "bmad",
    "ralph",
    "csv",
    "taskmaster",
    "backlog",
    "github",
    "array",
    "beads",
    "oa",
]
DESCRIBED: dict[Format, str] = {
    "markdown": "a Markdown plan",
    "steps": "a plan with steps",
    "cursor": "a Cursor plan",
    "gsd": "a GSD roadmap",
    "bmad": "BMAD epics",
    "ralph": "Ralph stories",
    "csv": "a table of tasks",
    "taskmaster": "Taskmaster",
    "backlog": "Backlog.md",
    "github": "GitHub issues",
    "array": "a list of tasks",
    "beads": "beads",
    "oa": "an oa board",
}
WRITTEN_IN_MARKDOWN: tuple[Format, ...] = ("markdown", "steps", "gsd", "bmad")
KNOWN = "`oa import --help` lists the formats, and --format names one."
MOST_TASKS = 100_000


def check_size(number: int, what: str = "tasks", limit: int = MOST_TASKS) -> None:
    """Refuses a plan that is too large, before the work of reading it."""
    if number > limit:
        reason = f"The plan has over {limit:,} {what}, which is the limit."
        raise over_limit(reason, "Import it in parts.", f"plan_{what}", limit, number)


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

    whole_description: str | None = None
    """Its description as written, if lines were left out that its fields and links now say."""

    @property
    def title(self) -> str:
        return str(self.fields["title"])

    @property
    def label(self) -> str:
        """How messages name the item."""
        return f'{self.key} "{shorten(self.title, 40)}"'.lstrip()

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
    unlinked: list[str] = field(default_factory=list)
    """A line for each link that the plan states, and that was not understood."""
    context: str = ""
    """The prose that belongs to no task. Whoever takes one of them is given it."""
    unread: int = 0
    """How many of its rows or files could not be read."""
    has_lasting_keys: bool = False
    """Whether a key names the same task in every version of the file."""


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
