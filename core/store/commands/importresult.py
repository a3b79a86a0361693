"""Says what an import did, or would do."""

from collections import Counter
from dataclasses import dataclass, field

from oa_tui.core.base.model import Json
from oa_tui.core.base.text import count
from oa_tui.core.plans.model import DESCRIBED, Format
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task

_COLUMNS = {"ready": "ready", "active": "in progress", "waiting": "waiting", "done": "closed"}
_MOST_NAMED = 5


@dataclass
class ImportResult:
    format: Format
    notes: list[str]
    tasks: list[Task] = field(default_factory=list)
    """Those that it added, or replaced for `--overwrite`."""
    overwritten: int = 0
    skipped: list[str] = field(default_factory=list)
    """The ids of those that were imported before."""
    updated: list[Task] = field(default_factory=list)
    """Those of the skipped tasks that took a change from the file."""
    clashes: list[str] = field(default_factory=list)
    """A line for each task in which the file and the board have changed the same thing."""
    unlinked: list[str] = field(default_factory=list)
    """A line for each link that the file states, and the board does not get."""
    columns: dict[str, ready.Column] = field(default_factory=dict)
    depths: dict[str, int] = field(default_factory=dict)
    unread: int = 0
    """How many rows of the file could not be read."""
    settings: list[str] = field(default_factory=list)
    """A line for each setting that an export changes."""

    def to_json(self) -> Json:
        data = {"imported": [task.id for task in self.tasks], "skipped": self.skipped}
        data["unmapped"] = [*self.unlinked, *self.notes]
        more = {"updated": [task.id for task in self.updated], "clashes": self.clashes}
        more |= {"unlinked": self.unlinked, "settings": self.settings}
        return data | {name: lines for name, lines in more.items() if lines}

    def summary(self, verb: str, *, in_full: bool = False) -> list[str]:
        """Returns a few lines, of which the first begins with a verb such as `Imported`."""
        first = f"{verb} {count(len(self.tasks), 'task')} from {DESCRIBED[self.format]}"
        if self.skipped:
            first += f"; {len(self.skipped):,} already here"
        sizes = Counter[str](self.columns[task.id] for task in self.tasks)
        lines = [first, ", ".join(f"{sizes[c]:,} {w}" for c, w in _COLUMNS.items() if sizes[c])]
        if self.overwritten:
            lines.append(f"{self.overwritten:,} of those overwrote what was here")
        if self.updated:
            lines.append(f"{len(self.updated):,} updated from the file")
        if self.unread:
            lines.append(f"{count(self.unread, 'row')} of the file could not be read")
        for lead, found in (("Not linked", self.unlinked), ("Clash", self.clashes)):
            named = found if in_full else found[:_MOST_NAMED]
            lines += [f"{lead}: {line}" for line in named]
            if len(named) < len(found):
                lines.append(f"and {len(found) - len(named):,} more like that")
        if self.clashes:
            lines.append("A clash stays as it is here; --overwrite takes the file's side")
        return [*filter(None, lines), *self.settings]
