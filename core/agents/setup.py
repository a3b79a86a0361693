"""Wiring an agent to a project, unwiring it, and saying why its list is not arriving."""

import difflib
import json
import shlex
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core import program
from oa_tui.core.agents import agent as agents
from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.wiring import Block, Part
from oa_tui.core.errors import OaError, io_errors
from oa_tui.core.files import atomic, disk, jsontext
from oa_tui.core.models.base import reading
from oa_tui.core.project import Project

INSTRUCTIONS = """\
## Tasks

This project's tasks are on a shared board. Use `oa`; never edit `.openagents/` yourself.

- `oa next --json` claims the next ready task, or prints `null`. Hold one task at a time.
- `oa close ID --reason "what was done"` finishes it, and `oa release ID` gives it back.
- `oa create "Title" --description "…"` records new work. `oa show ID` explains a task.
- Pass `--as YOUR_NAME`, and `--session ID` if you were told one, on every call.
- Keep a TODO list as you work: with your own TODO tool, or else with `oa todo --help`.
"""


class FileChange(NamedTuple):
    path: Path
    name: str
    before: str
    after: str
    is_first: bool
    """Whether the file exists, free of any earlier set-up: as removing should leave it."""

    @property
    def diff(self) -> str:
        old, new = self.before.splitlines(), self.after.splitlines()
        return "\n".join(difflib.unified_diff(old, new, self.name, self.name, lineterm="", n=1))


def _text(path: Path) -> str:
    with reading(str(path), "Save it as UTF-8."):
        return (disk.read(path) or b"").decode()


def _parts(agent: Agent) -> dict[str, list[Part]]:
    command = program.portable()
    where = "" if command == ["oa"] else f"\nHere `oa` is `{shlex.join(command)}`.\n"
    by_file = defaultdict(list)
    for part in [*agent.wiring(command), Block(agent.instructions, INSTRUCTIONS + where)]:
        by_file[part.file].append(part)
    return by_file


def _originals_file(project: Project) -> Path:
    return project.local / "setup.json"


def _originals(project: Project) -> dict[str, str]:
    """Each file as it was before set-up first touched it, by path."""
    with suppress(ValueError, TypeError):
        return dict(json.loads(_text(_originals_file(project))))
    return {}


def _added(parts: list[Part], text: str) -> str:
    for part in parts:
        text = part.add(text)
    return text


def plan(project: Project, root: Path, agent: Agent, *, remove: bool = False) -> list[FileChange]:
    """The changes to the files in `root`. A file that cannot be understood stops it all."""
    others = [other for other in map(agents.load, agents.NAMES) if other is not agent]
    still_read = {(root / o.instructions).resolve() for o in others if remove and is_wired(root, o)}
    changes, wired = [], is_wired(root, agent)
    for name, parts in _parts(agent).items():
        path = root / name
        before = after = _text(path)
        with reading(name, "Correct that file first. Nothing was changed."):
            if not remove:
                after = _added(parts, before)
            elif path.resolve() not in still_read:
                original = _originals(project).get(str(path))
                for part in parts:
                    after = part.remove(after, original or "")
                if original is not None and _added(parts, original) == before != original:
                    after = original
        if after != before:
            is_first = path.exists() and not wired and not Block.is_in(before)
            changes.append(FileChange(path, name, before, after, is_first))
    return changes


def apply(project: Project, changes: list[FileChange], *, remove: bool = False) -> None:
    originals = _originals(project)
    if not remove:
        originals = originals | {str(c.path): c.before for c in changes if c.is_first}
        atomic.replace(_originals_file(project), jsontext.pretty(originals))
    for change in changes:
        if change.after or change.path.is_symlink() or originals.get(str(change.path)) == "":
            atomic.replace(change.path, change.after.encode())
        else:
            with io_errors("remove", change.path):
                change.path.unlink()
            for folder in change.path.parents[: change.name.count("/")]:
                with suppress(OSError):
                    folder.rmdir()
    if remove and originals:
        gone = {str(change.path) for change in changes}
        kept = {path: text for path, text in originals.items() if path not in gone}
        atomic.replace(_originals_file(project), jsontext.pretty(kept))


def is_wired(root: Path, agent: Agent) -> bool:
    """Whether its hooks, or its plugin, are there."""
    hooks = agent.wiring(["oa"])[0]
    with suppress(OaError, ValueError):
        return hooks.remove(text := _text(root / hooks.file), "") != text
    return False


def diagnose(project: Project, root: Path, agent: Agent) -> list[str]:
    """Why this agent's list would not arrive. Empty when nothing is in the way."""
    again = f"run `oa setup {agent.name}`"
    try:
        outdated = [c.name for c in plan(project, root, agent) if c.name != agent.instructions]
    except OaError as error:
        return [error.reason.rstrip(".")]
    if not is_wired(root, agent):
        return [f"not set up: {again}"]
    how = f": {again}" if outdated else " by a setting that outranks the project's"
    reasons = [f"its TODO tool is switched off{how}"] if agent.todo_tool_is_off(root) else []
    reasons += [
        f"{name} is not as this version sets it up, or oa has moved: {again}" for name in outdated
    ]
    return reasons + agent.obstacles(root)
