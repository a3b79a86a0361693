"""Writes and reads `imported`, the field that says which plan a task came from."""

from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import checkouts
from oa_tui.core.base.model import Json
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.task import Task

KEY = "imported"
EVENT = "board.imported"
"""The ledger's entry for an import as a whole."""


class Provenance(NamedTuple):
    plan: str
    """The plan's name, which is its path if it is a file."""
    key: str = ""
    """What the plan called the task."""
    digest: str = ""
    """Stands for its format and its title there, either of which may since have changed here."""

    def stored(self) -> Json:
        return {name: value for name, value in self._asdict().items() if value}


def of(task: Task) -> Provenance | None:
    stored = task.imported
    if "plan" not in stored:
        return None
    return Provenance(*(str(stored.get(name, "")) for name in Provenance._fields))


def base_of(task: Task) -> Json | None:
    base = task.imported.get("base")
    return base if isinstance(base, dict) else None


def digest(*texts: str) -> str:
    import hashlib  # Every command that counts needs imports this module, and few need this.

    data = "\n".join(texts).casefold().encode(errors="replace")
    return hashlib.sha256(data).hexdigest()[:12]


def name_of(path: Path, root: Path) -> str:
    """Returns a plan's name, which is the same from any folder, worktree or clone."""
    path = path.resolve()
    checkout = checkouts.checkout_of(path.parent)
    ours = checkouts.checkout_of(root)
    if checkout and ours and checkout.common == ours.common:
        path = ours.top / path.relative_to(checkout.top)
    if path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    return "/".join(["…", *path.parts[-2:]])


def has_its_imported_status(task: Task) -> bool:
    """Tells whether a task's status is another tool's, which no one has changed here."""
    return of(task) is not None and "status" not in fieldtimes.of_task(task)
