"""Keeps a review's working notes in local/reviews/: unsent comments, marks and outcomes."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from oa_tui.core.errors import io_errors
from oa_tui.core.files import atomic, disk, jsontext, lock
from oa_tui.core.files.names import file_name
from oa_tui.core.models.base import Model, reading
from oa_tui.core.project import Project
from oa_tui.core.text import one_line, shorten

_ObjectId = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]


class LineComment(Model):
    path: str
    """An empty one is about the whole change."""
    line: int = 0
    """0 is about the whole file."""
    is_removed: bool = False
    code: str = ""
    text: str

    @property
    def place(self) -> tuple[str, int, bool]:
        return self.path, self.line, self.is_removed

    @property
    def where(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    @property
    def as_todo(self) -> str:
        """Quotes the code, as line numbers move while the agent edits."""
        where = self.where
        if code := shorten(one_line(self.code).strip(), 160):
            where += f" ({'removed' if self.is_removed else 'at'} `{code}`)"
        return f"Review of {where}: {self.text}" if where else f"Review: {self.text}"


class TestRun(Model):
    command: str
    passed: bool
    output: str = ""


class Trial(Model):
    """Holds what came of merging and testing one version of the work."""

    version: str
    outcome: Literal["passed", "failed", "conflict"]
    problem: str = ""
    tests: tuple[TestRun, ...] = ()


class Span(Model):
    """Names two trees or commits, between which the work lies."""

    base: _ObjectId
    end: _ObjectId
    copied_head: _ObjectId | None = None
    """The branch's tip, if its commits were merged as copies without the files that oa lent."""


class Notes(Model):
    comments: tuple[LineComment, ...] = ()
    read: dict[str, str] = Field(default_factory=dict)
    """For each file that is marked as read, the content that it had."""
    shown: str | None = None
    """The version that `oa review` last printed."""
    last_round: Span | None = None
    trial: Trial | None = None
    accepted: Span | None = None
    """What an accept set out to merge. After a kill, the next one carries on with it."""


def load(project: Project, key: str) -> Notes:
    path = _path(project, key)
    if not (data := disk.read(path, disk.MAX_SMALL) or b"").strip():
        return Notes()
    with reading(str(path), "Correct or delete that file. It holds only a review's notes."):
        return Notes.model_validate(jsontext.loads_readable(data))


def change(project: Project, key: str, edit: Callable[[Notes], dict[str, object]]) -> Notes:
    """Sets the fields that `edit` returns for the notes as they are now."""
    project.make_local()
    with lock.locked(project.local / "locks" / "reviews.lock", lock.default_wait()):
        notes = load(project, key)
        notes = notes.model_copy(update=edit(notes))
        atomic.replace(_path(project, key), jsontext.pretty(notes.to_json()))
    return notes


def update(project: Project, key: str, **fields: object) -> Notes:
    return change(project, key, lambda _notes: fields)


def set_comment(project: Project, key: str, comment: LineComment) -> Notes:
    """Adds a comment, or replaces the one on its line. One with no text removes that."""

    def edit(notes: Notes) -> dict[str, object]:
        others = [other for other in notes.comments if other.place != comment.place]
        return {"comments": (*others, comment) if comment.text.strip() else tuple(others)}

    return change(project, key, edit)


def remove(project: Project, key: str) -> None:
    with io_errors("remove", _path(project, key)), suppress(FileNotFoundError):
        _path(project, key).unlink()


def _path(project: Project, key: str) -> Path:
    return project.local / "reviews" / file_name(key)
