"""Imports a plan or a board as one change, and takes an import back.

What was written elsewhere is taken as it is, rules or not.
"""

from collections import Counter
from dataclasses import dataclass, field

from oa_tui.core import clock
from oa_tui.core.commands import transfer, undo
from oa_tui.core.commands.placing import Placer
from oa_tui.core.draft import Draft
from oa_tui.core.errors import OaError, invalid
from oa_tui.core.files.jsontext import compact
from oa_tui.core.models.base import Json
from oa_tui.core.models.task import Task
from oa_tui.core.plans import matching, provenance
from oa_tui.core.plans.model import DESCRIBED, Format, Plan, Records
from oa_tui.core.plans.provenance import EVENT, Provenance
from oa_tui.core.rules import ready
from oa_tui.core.storage import ledger, taskfile, taskline
from oa_tui.core.text import count

_COLUMNS = {"ready": "ready", "active": "in progress", "waiting": "waiting", "done": "closed"}


@dataclass
class Outcome:
    """Says what an import did, or would do."""

    format: Format
    notes: list[str]
    tasks: list[Task] = field(default_factory=list)
    """Those that it added or replaced."""
    skipped: list[str] = field(default_factory=list)
    """The ids of those that were imported before."""
    columns: dict[str, ready.Column] = field(default_factory=dict)
    depths: dict[str, int] = field(default_factory=dict)
    unread: int = 0
    """How many rows of the file could not be read."""
    finished_there: int = 0
    """How many of the skipped tasks are finished in the file, but not here."""
    settings: list[str] = field(default_factory=list)
    """A line for each setting that an export changes."""

    def to_json(self) -> Json:
        imported = [task.id for task in self.tasks]
        return {"imported": imported, "skipped": self.skipped, "unmapped": self.notes} | (
            {"settings": self.settings} if self.settings else {}
        )

    def summary(self, verb: str) -> list[str]:
        """Returns a few lines, of which the first begins with a verb such as `Imported`."""
        first = f"{verb} {count(len(self.tasks), 'task')} from {DESCRIBED[self.format]}"
        if self.skipped:
            first += f"; {len(self.skipped):,} already here"
        sizes = Counter[str](self.columns.values())
        lines = [first, ", ".join(f"{sizes[c]:,} {w}" for c, w in _COLUMNS.items() if sizes[c])]
        if self.unread:
            lines.append(f"{count(self.unread, 'row')} of the file could not be read")
        if self.finished_there:
            lines.append(f"{self.finished_there:,} finished in the file, but not here")
        return [*filter(None, lines), *self.settings]

    def skip(self, task: Task, *, differs: bool, closed_there: bool) -> None:
        self.skipped.append(task.id)
        if differs:
            self.notes.append(f"{task.id} is already here and differs; --overwrite replaces it")
            self.finished_there += closed_there and not task.closed


def add(
    draft: Draft, source: Plan | Records, name: str = "", *, overwrite: bool = False
) -> Outcome:
    """Adds the tasks that are new. `name` is the file's, from `provenance.name_of`."""
    draft.origin = "import"
    outcome = Outcome(source.format, list(source.notes))
    if isinstance(source, Plan):
        _add_plan(draft, source, name, outcome, overwrite=overwrite)
    else:
        outcome.unread = source.unread
        _add_records(draft, source, name, outcome, overwrite=overwrite)
    board = draft.board
    for task in outcome.tasks:
        outcome.columns[task.id] = ready.column(board, task)
        outcome.depths[task.id] = board.depth(task.id)
        for blocker in board.blockers(task):
            if blocker not in board:
                outcome.notes.append(f"{task.id} waits on {blocker}, which is missing")
        if task.parent_id and task.parent_id not in board:
            outcome.notes.append(f"{task.id} belongs to {task.parent_id}, which is missing")
    if outcome.tasks or outcome.settings:
        origin = name or DESCRIBED[source.format]
        draft.note(EVENT, f"imported {count(len(outcome.tasks), 'task')} from {origin}")
    return outcome


def _add_plan(draft: Draft, plan: Plan, name: str, outcome: Outcome, *, overwrite: bool) -> None:
    board = draft.before
    archive = taskfile.parse(draft.project.archive.name, draft.archive())
    known = [*board.tasks.values(), *archive.tasks.values()]
    if not overwrite:
        known += _deleted_here(draft).values()
    matched = matching.match(plan, name, known, lambda other: _exists(draft, other))
    placer = Placer(draft, plan, matched)
    for position, item in enumerate(plan.items, 1):
        if (task := matched.tasks.get(item)) is None:
            outcome.tasks.append(placer.add(item, len(plan.items) - position))
            continue
        changes = placer.changes(item, task) if task.id in board.tasks else {}
        if changes and overwrite:
            outcome.tasks.append(placer.replace(task, changes))
        else:
            differs = bool(changes) and not item.is_section
            outcome.skip(task, differs=differs, closed_there=item.closed)
    outcome.notes += placer.notes


def _exists(draft: Draft, name: str) -> bool:
    try:
        return (draft.project.root / name).exists()
    except (OSError, ValueError):
        return False


def _deleted_here(draft: Draft) -> dict[str, Task]:
    """Returns the imported tasks that someone deleted. Undoing an import is not that."""
    deleted: dict[str, Task] = {}
    seen: set[str | None] = set()
    if not draft.live.tombstones:
        return deleted
    for entry in ledger.newest_first(draft.project.ledger, '"event":"task.deleted"'):
        is_wanted = provenance.KEY in (entry.before or {}) and not entry.undoes
        if is_wanted and entry.task not in seen and entry.task not in draft.before:
            if isinstance(task := taskline.parse_line(compact(entry.before).encode()), Task):
                deleted[task.id] = task
        seen.add(entry.task)
    return deleted


def _add_records(
    draft: Draft, source: Records, name: str, outcome: Outcome, *, overwrite: bool
) -> None:
    board, records, deleted = draft.before, source.tasks, dict[str, Task]()
    if source.backup is not None:
        outcome.settings = transfer.restore_rest(draft, source.backup, overwrite=overwrite)
    if source.format == "beads":
        deleted = {} if overwrite else _deleted_here(draft)
        present = {record["id"] for record in records} - deleted.keys()
        records = [_from_beads(draft, record, name, present, outcome.notes) for record in records]
    for record in records:
        line = compact(record).encode()
        if not isinstance(record, dict) or not isinstance(task_id := record.get("id"), str):
            task_id = transfer.parsed(line).id
        if task_id in deleted:
            outcome.skipped.append(task_id)
        elif task_id not in board:
            outcome.tasks.append(draft.put_again(line))
        else:
            task = transfer.parsed(line)
            here = board.tasks.get(task_id, task)
            differs = here.to_json() != task.to_json()
            if overwrite and differs:
                outcome.tasks.append(draft.put_again(line))
            else:
                outcome.skip(here, differs=differs, closed_there=task.closed)


def _from_beads(draft: Draft, record: Json, name: str, present: set[str], notes: list[str]) -> Json:
    """Completes an issue. In beads, a blocker that does not exist does not block."""
    deps = []
    for dep in record["deps"]:
        if dep["type"] == "blocks" and dep["id"] not in present and dep["id"] not in draft.before:
            notes.append(f"{record['id']} waits on {dep['id']}, which is missing")
            dep = dep | {"type": "related"}
        deps.append(dep)
    here = draft.before.tasks.get(record["id"])
    created = clock.iso((here and here.created_at) or draft.now)
    times = {key: record.get(key, created) for key in ("createdAt", "updatedAt")}
    comments = [{"createdAt": times["createdAt"]} | comment for comment in record["comments"]]
    record = record | times | {"deps": deps, "comments": comments}
    origin = provenance.of(here) if here else Provenance(name or "beads")
    return record | {provenance.KEY: origin.stored()} if origin else record


def take_back(draft: Draft) -> str:
    """Undoes the latest import that still stands, whoever made it, and returns what that did."""
    for entry in ledger.newest_first(draft.project.ledger, f'"event":"{EVENT}"'):
        if entry.event == EVENT and (change := undo.in_effect(draft, entry.change)):
            try:
                undo.take_back(draft, change)
            except OaError as error:
                error.remediation = "Put that back first, or remove tasks with `oa delete`."
                raise
            return entry.desc
    raise invalid("There is no import to undo.", "`oa log` shows what was done.", check="no_import")
