"""Holds what an open review page has read. It stays as it was shown until the person reloads it."""

from collections.abc import Callable, Sequence

from oa_tui.core.review.reading import Reading
from oa_tui.core.review.steps.story import Part
from oa_tui.core.review.work import Work
from oa_tui.core.work import anchors
from oa_tui.core.work.notes import DraftComment, LineComment, Notes, Place
from oa_tui.core.work.patch import DiffLine, FileDiff
from oa_tui.ui.kit.state.rows import Key, Ref
from oa_tui.ui.pages.review.syntax import Colours
from oa_tui.ui.pages.review.zoom import Zoom

_FIRST_LINES = 100


class OpenReview:
    """Holds the work under review, and what has been read of it."""

    def __init__(
        self, work: Work, readers: Callable[[], list[str]] = list, *, is_from_one_list: bool = False
    ) -> None:
        self.readers = readers
        """Names the agents that are forming a second opinion of it."""
        self.is_from_one_list = is_from_one_list
        """Whether it was opened over the side pane's list, which a zoom turns into the board."""
        self.work = work
        """The work as it was when its diff was read."""
        self.reading: Reading | None = None
        self.problem = ""
        """Why the diff could not be read."""
        self.part: Part | None = None
        """The step whose diff is shown in place of the whole."""
        self.diff: Sequence[FileDiff] = ()
        """What is shown, as git gave it."""
        self.files: dict[str, FileDiff] = {}
        """The same, with the context that is asked for."""
        self._numbers: dict[Place, int] = {}
        """The number that each comment's line has in what is shown, once that is looked up."""
        self.colours: dict[str, Colours] = {}
        self.diff_rows: list[Key] = []
        self.more_context = 0
        """How many unchanged lines are shown around each hunk, beyond git's three."""
        self.sought = ""
        """The text that was last searched for."""
        self.is_unfolded = False
        """Whether the long texts above the diff are shown whole."""
        self.dropped: list[DraftComment] = []
        """The drafts that were dropped on this page, which undo brings back."""
        self.zoom = Zoom()

    def show(
        self, work: Work, reading: Reading, files: Sequence[FileDiff], rows: list[Key]
    ) -> None:
        """Takes a new reading. `files` are its files, with the context that is asked for."""
        self.work, self.reading, self.problem = work, reading, ""
        self.show_part(None, reading.files, files, rows)

    def show_part(
        self,
        part: Part | None,
        diff: Sequence[FileDiff],
        files: Sequence[FileDiff],
        rows: list[Key],
    ) -> None:
        self.part, self.diff, self.colours = part, diff, {}
        self._numbers = {}
        self.show_files(files, rows)

    @property
    def parts(self) -> list[Part]:
        story = self.reading.account.story if self.reading else None
        return story.parts if story else []

    def in_the_whole(self, comment: LineComment) -> LineComment:
        """Returns a comment with the number that its line has in all of the work, if any."""
        return anchors.placed(comment, self.reading.files if self.reading else ())

    def _is_on(self, comment: LineComment, file: FileDiff, line: DiffLine | None) -> bool:
        if comment.path != file.path:
            return False
        if line is None or not comment.line:
            return line is None and not comment.line
        if comment.place not in self._numbers:
            self._numbers[comment.place] = anchors.placed(comment, self.diff).line
        if line.sign == "@" or comment.is_removed != (line.sign == "-"):
            return False
        return self._numbers[comment.place] == line.number

    def comments_under(self, file: FileDiff, line: DiffLine | None = None) -> list[LineComment]:
        """Returns the comments on a line that is shown, or with None those on the whole file."""
        return [comment for comment in self.comments if self._is_on(comment, file, line)]

    def is_drawn(self, comment: LineComment) -> bool:
        """Whether a comment's line is in the diff that is shown, so that it is drawn there."""
        if (file := self.files.get(comment.path)) is None:
            return False
        return any(self._is_on(comment, file, line) for line in (None, *file.lines))

    def show_files(self, files: Sequence[FileDiff], rows: list[Key]) -> None:
        self.files, self.diff_rows = {file.path: file for file in files}, rows

    def colours_of(self, path: str) -> Colours:
        if path not in self.colours:
            self.colours[path] = Colours(self.files[path])
        return self.colours[path]

    @property
    def comments(self) -> tuple[LineComment, ...]:
        return self.reading.notes.comments if self.reading else ()

    @property
    def drafts(self) -> list[DraftComment]:
        return self.reading.notes.drafts_on(self.reading.version) if self.reading else []

    def take_drafts(self, kept: Notes) -> None:
        if self.reading:
            notes = self.reading.notes.model_copy(update={"drafts": kept.drafts})
            self.reading = self.reading._replace(notes=notes)

    def drafts_under(self, file: FileDiff, line: DiffLine) -> list[DraftComment]:
        return [draft for draft in self.drafts if self._is_on(draft.comment, file, line)]

    def draft_at(self, key: Key | None) -> DraftComment | None:
        """Returns the draft that a row is, or the first that is drawn under it."""
        if (file := self.file_at(key)) and (line := self.line_at(key)):
            return next(iter(self.drafts_under(file, line)), None)
        return next((draft for draft in self.drafts if row_of_draft(draft) == key), None)

    def is_read(self, file: FileDiff) -> bool:
        """Returns whether a file is marked as read, and has not changed since."""
        return self.reading is not None and self.reading.notes.read.get(file.path) == file.blob

    def step_at(self, key: Key | None) -> str:
        """Returns the words of the step that a row is about: its own, a flag's, or the page's."""
        part = self.part
        if isinstance(key, Ref) and self.reading:
            flags = self.reading.account.flags
            if key.kind == "step" and not key.item:
                part = self.parts[int(key.id)]
            elif key.kind == "step" or (key.kind, key.id) == ("note", "flag"):
                return flags[int(key.item.removeprefix("flag "))].step or ""
        return " + ".join(step.content for step in part.steps) if part else ""

    def file_at(self, key: Key | None) -> FileDiff | None:
        if isinstance(key, Ref) and key.kind in ("file", "line"):
            return self.files.get(key.id)
        return None

    def line_at(self, key: Key | None) -> DiffLine | None:
        if isinstance(key, Ref) and key.kind == "line" and key.id in self.files:
            return self.files[key.id].lines[int(key.item)]
        return None


def heading_of(path: str) -> Ref:
    """Returns the row that a file's diff starts with."""
    return Ref("file", path, "diff")


def row_of_draft(draft: DraftComment) -> Ref:
    """Names a draft by all that it says, so that a key never acts on one that took its place."""
    return Ref("draft", draft.agent, f"{draft.comment.place} {draft.comment.text}")


def first_files(files: Sequence[FileDiff]) -> Sequence[FileDiff]:
    """Returns as many files as fill the first screen."""
    lines = 0
    for number, file in enumerate(files, 1):
        lines += len(file.lines) + 2
        if lines >= _FIRST_LINES:
            return files[:number]
    return files


def rows_of(files: Sequence[FileDiff]) -> list[Key]:
    """Returns a row for each file and line. This grows with the diff, so it runs on a thread."""
    rows: list[Key] = []
    for file in files:
        rows += [Ref("text", file.path, "gap"), heading_of(file.path)]
        for index, line in enumerate(file.lines):
            if line.sign != "@":
                rows.append(Ref("line", file.path, str(index)))
            elif index or line.number > 1:
                rows.append(Ref("text", file.path, str(index)))
    return rows
