"""Reads git's unified diff into files and numbered lines."""

import codecs
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from oa_tui.core.base.model import Json

MOST_LINES = 5_000
"""A file whose diff is longer is named, not drawn."""
LONGEST_LINE = 2000
"""A longer line is cut."""

Kind = Literal["added", "deleted", "modified", "renamed"]
Sign = Literal["+", "-", " ", "@"]
Hidden = Literal["binary", "huge"]

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@ ?(.*)")


class DiffLine(NamedTuple):
    sign: Sign
    """`@` starts a hunk, and its text is the enclosing function if git found one."""
    number: int
    """In the new file, or in the old one for a removed line."""
    text: str


class Stretch(NamedTuple):
    """Holds consecutive lines of a file."""

    first: int
    """The number of the first."""
    lines: list[str]


@dataclass(frozen=True)
class FileDiff:
    path: str
    kind: Kind = "modified"
    old_path: str | None = None
    blob: str = ""
    """Names its new content, or its old one if it is deleted."""
    mode: str | None = None
    """Its new mode, if that is not what it had, or not a plain file's."""
    added: int = 0
    removed: int = 0
    hidden: Hidden | None = None
    body: str = ""
    content: str | None = None
    """The whole new file, where that has been read."""

    @cached_property
    def lines(self) -> Sequence[DiffLine]:
        found, old, new = [], 0, 0
        for text in self.body.split("\n"):
            sign = text[:1]
            if sign == " ":
                found.append(DiffLine(" ", new, text[1:]))
                old, new = old + 1, new + 1
            elif sign == "+":
                found.append(DiffLine("+", new, text[1:]))
                new += 1
            elif sign == "-":
                found.append(DiffLine("-", old, text[1:]))
                old += 1
            elif hunk := _HUNK.match(text):
                old, new = int(hunk[1]), int(hunk[2])
                found.append(DiffLine("@", new, hunk[3]))
        return found

    def with_more_context(self, more: int) -> "FileDiff":
        """Returns it with so many more unchanged lines around each hunk. That needs `content`."""
        if not self.content or not more:
            return self
        text = [f" {line}" for line in self.content.removesuffix("\n").split("\n")]
        hunks, body, shown = _hunks(self.body), list[str](), 0
        limits = [*(hunk.above for hunk in hunks[1:]), len(text)]
        for hunk, limit in zip(hunks, limits, strict=False):
            start = max(shown, hunk.above - more)
            before = text[start : hunk.above]
            if start > shown or not body:
                is_in_view = any(line.startswith(f" {hunk.function}") for line in before)
                function = "" if is_in_view else hunk.function
                body.append(f"@@ -{hunk.old_start - len(before)} +{start + 1} @@ {function}")
            end = hunk.above + sum(line.startswith((" ", "+")) for line in hunk.lines)
            shown = min(end + more, limit)
            body += [*before, *hunk.lines, *text[end:shown]]
        return replace(self, body="\n".join(body))

    def stretches(self, *, is_old: bool) -> list[Stretch]:
        """Returns what is known of the old or the new file. With `content`, that is all of it."""
        if self.content and not self.body:
            return [Stretch(1, self.content.removesuffix("\n").split("\n"))]
        signs = (" ", "-" if is_old else "+")
        return [
            Stretch(
                hunk.old_start if is_old else hunk.above + 1,
                [line[1:] for line in hunk.lines if line.startswith(signs)],
            )
            for hunk in _hunks(self.with_more_context(sys.maxsize).body)
        ]

    @property
    def is_drawn_whole(self) -> bool:
        """Whether a reader of the page sees all that it adds."""
        if self.kind == "deleted":
            return True
        added = (line for line in self.body.split("\n") if line.startswith("+"))
        return not self.hidden and all(
            len(line) <= LONGEST_LINE and "\r" not in line for line in added
        )

    @property
    def remark(self) -> str:
        """Says what its lines do not: that it is new, renamed, binary and so on."""
        words = {"added": "new", "deleted": "deleted", "renamed": f"renamed from {self.old_path}"}
        modes = {"100755": "executable", "120000": "link", "160000": "submodule"}
        mode = modes.get(self.mode, f"mode {self.mode}") if self.mode else None
        hidden = "too large to show" if self.hidden == "huge" else self.hidden
        return ", ".join(filter(None, [words.get(self.kind), mode, hidden]))

    def to_json(self) -> Json:
        return {
            "path": self.path,
            "change": self.kind,
            "oldPath": self.old_path,
            "added": self.added,
            "removed": self.removed,
            "hidden": self.hidden,
            "diff": self.body,
        }


class _Hunk(NamedTuple):
    old_start: int
    above: int
    """How many lines of the new file come before it."""
    function: str
    lines: list[str]


def _hunks(body: str) -> list[_Hunk]:
    hunks: list[_Hunk] = []
    for line in body.split("\n"):
        if header := _HUNK.match(line):
            hunks.append(_Hunk(int(header[1]), int(header[2]) - 1, header[3], []))
        elif hunks:
            hunks[-1].lines.append(line)
    return hunks


def as_text(content: bytes) -> str:
    """Returns a file's content as its lines read in a diff."""
    return content.decode(errors="replace").replace("\r\n", "\n")


def parse(text: str) -> list[FileDiff]:
    """Returns a diff's files. Lines of content start with a sign, so none passes for a header."""
    if not text.lstrip().startswith("diff --git "):
        return _without_headers(text)
    files: list[FileDiff] = []
    for section in f"\n{text.lstrip()}".split("\ndiff --git ")[1:]:
        file = _file(section)
        if files and files[-1].path == file.path:  # A file became a link, or the reverse.
            earlier = files.pop()
            body = "\n".join(filter(None, [earlier.body, file.body]))
            counts = file.added, earlier.removed
            file = FileDiff(file.path, "modified", None, file.blob, file.mode, *counts, body=body)
        files.append(file)
    return files


def _without_headers(text: str) -> list[FileDiff]:
    """Reads a diff that lacks git's headers, as a worker may send one."""
    if not text.strip():
        return []
    return [_with_body(FileDiff("(as reported)"), f"@@ -1 +1 @@\n{text}")]


def _file(section: str) -> FileDiff:
    head, has_hunks, rest = section.partition("\n@@ ")
    names, *lines = head.split("\n")
    path = _path_in(names)
    kind: Kind = "modified"
    old_path, blob, mode = None, "", None
    hidden: Hidden | None = None
    for line in lines:
        if line.startswith("new file mode "):
            kind, mode = "added", None if line.endswith("100644") else line[-6:]
        elif line.startswith("deleted file mode "):
            kind = "deleted"
        elif line.startswith("new mode "):
            mode = line[-6:]
        elif line.startswith("rename from "):
            kind, old_path = "renamed", _unquoted(line.removeprefix("rename from "))
        elif line.startswith("rename to "):
            path = _unquoted(line.removeprefix("rename to "))
        elif blobs := re.match(r"index (\w+)\.\.(\w+)( 160000)?", line):
            blob = blobs[1] if kind == "deleted" else blobs[2]
            mode = "160000" if blobs[3] else mode
        elif line.startswith("Binary files "):
            hidden = "binary"
    file = FileDiff(path, kind, old_path, blob, mode, hidden=hidden)
    return _with_body(file, f"@@ {rest}".rstrip("\n")) if has_hunks else file


def _with_body(file: FileDiff, body: str) -> FileDiff:
    counts = body.count("\n+"), body.count("\n-")
    about = (file.path, file.kind, file.old_path, file.blob, file.mode)
    if body.count("\n") > MOST_LINES:
        return FileDiff(*about, *counts, hidden="huge")
    return FileDiff(*about, *counts, body=body)


def _path_in(names: str) -> str:
    """Reads `a/NAME b/NAME`. Unless the file is renamed, its two halves are equally long."""
    return _unquoted(names[len(names) // 2 + 1 :]).removeprefix("b/")


def _unquoted(name: str) -> str:
    if len(name) < 2 or not (name.startswith('"') and name.endswith('"')):
        return name
    try:
        escaped = codecs.decode(name[1:-1].encode(), "unicode_escape")
        return escaped.encode("latin-1").decode(errors="replace")
    except UnicodeError:
        return name
