"""Keeps the person's rules for what agents may always do, one file each in the state folder.

Any front end may list or remove them. Only `always`, which belongs to the dashboard, adds one.
"""

import hashlib
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from oa_tui.core.base import authority, clock
from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.base.model import ClosedModel, Json, Time, reading
from oa_tui.core.base.text import reveal
from oa_tui.core.project.paths import Project
from oa_tui.core.storage import ledger
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.board import Board

_SUFFIX = ".json"


class Rule(ClosedModel):
    """Says what is allowed. Every field must be in its file, so a damaged one is never wider."""

    kind: Literal["command", "prefix", "edits"]
    command: str
    """The whole command, or its program and subcommand. For edits it is empty."""
    folder: str
    """Where the command runs, from the top of its worktree."""
    unsandboxed: bool
    """Whether the command may also leave its agent's sandbox."""
    task: str
    """The task that it holds for. Empty for the whole project."""
    made_at: Time

    @property
    def id(self) -> str:
        """Is the same for two rules that allow the same."""
        facts = (self.kind, self.command, self.folder, self.unsandboxed, self.task)
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:8]

    @property
    def words(self) -> str:
        """What it allows, such as `git add …, in docs/`."""
        what = {"command": self.command, "prefix": f"{self.command} …", "edits": "edits"}
        parts = [what[self.kind]]
        if self.folder != ".":
            parts.append(f"in {self.folder}/")
        if self.unsandboxed:
            parts.append("even outside a sandbox")
        return reveal(", ".join(parts)).replace("\n", "")

    def includes(self, other: "Rule") -> bool:
        """Whether this rule allows all that another would."""
        return (
            (self.kind, self.command, self.folder) == (other.kind, other.command, other.folder)
            and self.task in ("", other.task)
            and (self.unsandboxed or not other.unsandboxed)
        )

    def to_listing(self) -> Json:
        return {"id": self.id, **self.to_json(), "task": self.task or None}


class Listing(NamedTuple):
    """Holds a project's rules, oldest first, and by id the error of each that cannot be read."""

    rules: list[Rule]
    damaged: dict[str, OaError]


def path_of(folder: Path, rule_id: str) -> Path:
    return folder / f"{rule_id}{_SUFFIX}"


def version(project: Project) -> object:
    """Returns something that changes whenever a rule does, and is false if there is none."""
    return disk.signatures(authority.to_read(project.root, "rules"))


def in_force(project: Project, board: Board) -> Listing:
    """Returns the rules of the project, and of those of its tasks that have not ended."""
    stored = _stored(project)
    on_the_board = (rule for rule in stored.rules if not rule.task or rule.task in board.tasks)
    return stored._replace(rules=[r for r in on_the_board if not _has_ended(project, board, r)])


def forget_ended(project: Project, board: Board) -> None:
    """Deletes the rules of the tasks that have ended."""
    for rule in _stored(project).rules:
        if _has_ended(project, board, rule):
            _delete(project, rule.id)


def remove(project: Project, rule_id: str, *, missing_ok: bool = False) -> None:
    if rule_id in _ids(project):
        _delete(project, rule_id)
    elif not missing_ok:
        raise OaError("not_found", f"There is no rule {rule_id!r}.", "See `oa allowed`.")


def remove_all(project: Project) -> None:
    for rule_id in _ids(project):
        _delete(project, rule_id)


def _ids(project: Project) -> list[str]:
    names = disk.listing(authority.to_read(project.root, "rules"), _SUFFIX, strict=True)
    return [name.removesuffix(_SUFFIX) for name in names]


def _stored(project: Project) -> Listing:
    folder, found = authority.to_read(project.root, "rules"), Listing([], {})
    for rule_id in _ids(project):
        path, how = path_of(folder, rule_id), f"Drop it with `oa allowed --remove {rule_id}`."
        try:
            with reading(f"The rule in {path} cannot be read, and allows nothing", how):
                if (data := disk.read(path, disk.MAX_SMALL)) is None:
                    continue  # It has just been removed.
                rule = Rule.model_validate(jsontext.loads(data))
                if rule.id != rule_id:
                    raise ValueError("it has changed since it was made")
                found.rules.append(rule)
        except OaError as error:
            found.damaged[rule_id] = error
    found.rules.sort(key=lambda rule: rule.made_at)
    return found


def _has_ended(project: Project, board: Board, rule: Rule) -> bool:
    """Whether a rule's task was closed or deleted since it was made, even if it is back now."""
    if not rule.task:
        return False
    task = board.tasks.get(rule.task)
    if task and task.closed:
        return True
    if task and fieldtimes.status_since(task) < clock.seconds(rule.made_at):
        return False
    entries = ledger.of_task(project.ledger, rule.task)
    return any(
        entry.event == "task.deleted" or (entry.after or {}).get("status") == "closed"
        for entry in takewhile(lambda entry: entry.ts >= rule.made_at, entries)
    )


def _delete(project: Project, rule_id: str) -> None:
    path = path_of(authority.to_read(project.root, "rules"), rule_id)
    with io_errors("remove", path):
        path.unlink(missing_ok=True)
