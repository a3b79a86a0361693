"""Reads a task's trail, and the worktree's state at each of its marks."""

import shutil
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import invalid
from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.base.model import Items, Model, reading
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import trail as trails
from oa_tui.core.sessions.trail import Trail
from oa_tui.core.work.notes import ObjectId


class Call(Model):
    call: str
    detail: str = ""
    is_command: bool = False
    failed: bool | None = None
    """None where the agent does not tell."""
    is_test: bool = False


class Listed(Model):
    content: str
    status: str


class _Mark(Model):
    mark: Annotated[str, Field(pattern=f"^{trails.MARK}$")]
    at: float
    session: str
    steps: Items[Listed]


class State(Model):
    """Holds a worktree's files at one mark, and the commit that its work was then measured from."""

    base: ObjectId
    tree: ObjectId
    is_in_doubt: bool = False
    """Whether the agent merged its target in the moment before this was recorded."""


class Mark(NamedTuple):
    id: str
    at: float
    session: str
    steps: tuple[Listed, ...]
    calls: list[Call]
    """Those since the mark before."""
    state: State | None
    """None until it has been recorded."""


class Records(NamedTuple):
    marks: list[Mark]
    last_calls: list[Call]
    """Those since the last mark."""


def trail_of(project: Project, top: Path | None, task_id: str) -> Trail | None:
    checkout = checkouts.registered(project.root, top) if top else None
    return trails.of_task(checkout, task_id) if checkout else None


def read(trail: Trail) -> Records:
    """Reads a trail. One that is damaged or full raises, as its gaps would pass for facts."""
    data = disk.read(trail.folder / trails.ENTRIES, 2 * trails.MOST_BYTES) or b""
    if len(data) >= trails.MOST_BYTES:
        raise invalid("the record of its steps is full.", "")
    marks, calls = list[Mark](), list[Call]()
    with reading("the record of its steps is damaged"):
        for line in data.split(b"\n")[:-1]:  # A hook may be writing the last.
            if isinstance(entry := jsontext.loads(line), dict) and "mark" in entry:
                mark = _Mark.model_validate(entry)
                stored = disk.read(trails.state_of(trail, mark.mark), disk.MAX_SMALL)
                state = None if stored is None else State.model_validate_json(stored)
                marks.append(Mark(mark.mark, mark.at, mark.session, mark.steps, calls, state))
                calls = []
            else:
                calls.append(Call.model_validate(entry))
    return Records(marks, calls)


def remove(project: Project, top: Path | None, task_id: str) -> None:
    if trail := trail_of(project, top, task_id):
        shutil.rmtree(trail.folder, ignore_errors=True)
