"""Keeps a review's unsent comments, marks and outcomes, out of the agent's reach."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from oa_tui.core.base import authority
from oa_tui.core.base.errors import io_errors
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk, fence, jsontext, lock
from oa_tui.core.base.model import Items, Json, Members, Model, reading
from oa_tui.core.base.text import one_line, shorten
from oa_tui.core.git import inherited
from oa_tui.core.project.paths import Project

ObjectId = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
Place = tuple[str, int, bool, str, str]
"""Identifies what a comment was made on."""


class LineComment(Model):
    path: str
    """An empty one is about the whole change, or about `step`."""
    line: int = 0
    """0 is about the whole file, or about `code` that is no longer found in it."""
    is_removed: bool = False
    code: str = ""
    text: str
    step: str = ""
    """The words of the step that it is about, if it is about one."""
    file_digest: str = ""
    """Names the version of the file in which its line has that number."""
    fingerprints: Items[str] = ()
    """What told its line from every other in that version. `anchors.py` finds it by them."""

    @property
    def place(self) -> Place:
        return self.path, self.line, self.is_removed, self.file_digest, self.step

    @property
    def where(self) -> str:
        if self.step:
            return f'the step "{shorten(one_line(self.step), 120)}"'
        return f"{self.path}:{self.line}" if self.line else self.path

    @property
    def as_todo(self) -> str:
        return f"Review of {self.where}: {self.text}" if self.where else f"Review: {self.text}"

    @property
    def quotation(self) -> str:
        """The code that it is about, as line numbers move while the agent edits."""
        if code := shorten(one_line(self.code).strip(), 160):
            if not self.line:
                verb = "had lost" if self.is_removed else "had"
                return f"In the version that I read, {self.path} {verb} `{code}`"
            return (
                f"{self.where} {'was removed, and read' if self.is_removed else 'reads'} `{code}`"
            )
        return ""


class DraftComment(Model):
    """Holds a remark from a second opinion. It is never sent unless the person keeps it."""

    agent: str
    version: str
    """The version of the work that the agent read."""
    comment: LineComment

    def to_json_for_callers(self) -> Json:
        about = self.comment.to_json()
        return {"agent": self.agent} | {k: about[k] for k in ("path", "line", "isRemoved", "text")}


class TestRun(Model):
    command: str
    passed: bool
    output: str = ""


class Trial(Model):
    """Holds what came of merging and testing one version of the work."""

    version: str
    outcome: Literal["passed", "failed", "conflict"]
    problem: str = ""
    tests: Items[TestRun] = ()
    against: str = ""
    """The branch that it conflicts with."""


class Span(Model):
    """Names two trees or commits, between which the work lies."""

    model_config = ConfigDict(populate_by_name=True)

    base: ObjectId
    end: ObjectId
    copied_head: ObjectId | None = None
    """The branch's tip, if its work landed as one commit or as copies of its commits."""
    reviewed: "Span | None" = None
    """The work as it was shown, if that differs from what it became on the target."""


class Notes(Model):
    comments: Items[LineComment] = ()
    drafts: Items[DraftComment] = ()
    asked_unprompted: Items[str] = ()
    """The versions on which the user's settings have had a second opinion asked for."""
    read: Members[str, str] = Field(default_factory=dict)
    """For each file that is marked as read, the content that it had."""
    shown: str | None = None
    """The version that `oa review` last printed."""
    shown_head: str | None = None
    """The head of the pull request that `oa pr` last printed."""
    last_round: Span | None = None
    trial: Trial | None = None
    accepted: Span | None = None
    """What an accept set out to merge. After a kill, the next one carries on with it."""
    others_head: str | None = None
    """The tip of the pull request's branch, once the person has been told of others' commits."""

    def drafts_on(self, version: str) -> list[DraftComment]:
        return [draft for draft in self.drafts if draft.version == version]


def load(project: Project, key: str) -> Notes:
    path = authority.to_read(project.root, "reviews") / file_name(key)
    if disk.signature(path):
        return _read(path)
    # A false `accepted` would close the task with its work unmerged.
    return _from_format_2(project, key).model_copy(update={"accepted": None})


def earlier_accept(project: Project, key: str) -> Span | None:
    """Returns what an accept by the release that wrote format 2 had begun to merge."""
    return _from_format_2(project, key).accepted


def _from_format_2(project: Project, key: str) -> Notes:
    """Reads the notes that format 2 kept in local/reviews/, unless they have changed since."""
    path = _place_in_format_2(project, key)
    if inherited.is_from_format_2(project.root, path):
        return _read(path)
    return Notes()


def _place_in_format_2(project: Project, key: str) -> Path:
    return project.local / "reviews" / file_name(key)


def _read(path: Path) -> Notes:
    if not (data := disk.read(path, disk.MAX_SMALL) or b"").strip():
        return Notes()
    with reading(str(path), "Correct or delete that file. It holds only a review's notes."):
        return Notes.model_validate(jsontext.loads_readable(data))


def change(project: Project, key: str, edit: Callable[[Notes], dict[str, object]]) -> Notes:
    """Sets the fields that `edit` returns for the notes as they are now."""
    folder = authority.to_write(project.root, "reviews")
    with lock.locked(folder.with_suffix(".lock"), lock.default_wait()):
        notes = load(project, key)
        notes = notes.model_copy(update=edit(notes))
        atomic.replace(folder / file_name(key), jsontext.pretty(notes.to_json()), atomic.PRIVATE)
    return notes


def update(project: Project, key: str, **fields: object) -> Notes:
    return change(project, key, lambda _notes: fields)


def set_comment(project: Project, key: str, comment: LineComment) -> Notes:
    """Adds a comment, or replaces the one on its line. One with no text removes that."""

    def edit(notes: Notes) -> dict[str, object]:
        others = [other for other in notes.comments if other.place != comment.place]
        return {"comments": (*others, comment) if comment.text.strip() else tuple(others)}

    return change(project, key, edit)


def settle_draft(project: Project, key: str, draft: DraftComment, *, keep: bool) -> Notes:
    """Drops a draft, or makes it the person's own comment, after any that its line has."""

    def edit(notes: Notes) -> dict[str, object]:
        drafts, place = tuple(d for d in notes.drafts if d != draft), draft.comment.place
        if not keep or draft not in notes.drafts:
            return {"drafts": drafts}
        others = [comment for comment in notes.comments if comment.place != place]
        texts = [c.text for c in (*notes.comments, draft.comment) if c.place == place]
        kept = draft.comment.model_copy(update={"text": " ".join(texts)})
        return {"drafts": drafts, "comments": (*others, kept)}

    return change(project, key, edit)


def restore_draft(project: Project, key: str, draft: DraftComment) -> Notes:
    def edit(notes: Notes) -> dict[str, object]:
        return {"drafts": (*(other for other in notes.drafts if other != draft), draft)}

    return change(project, key, edit)


def remove(project: Project, key: str) -> None:
    path = authority.to_read(project.root, "reviews") / file_name(key)
    with io_errors("remove", path):
        fence.remove(path)
    for leftover in (_place_in_format_2(project, key), project.review_details(key)):
        with suppress(OSError):
            fence.remove(leftover)
