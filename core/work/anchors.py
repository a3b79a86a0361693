"""Ties a comment to its line, and finds that line again after the work has changed."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from oa_tui.core.work.notes import LineComment
from oa_tui.core.work.patch import FileDiff

_LONGEST_CODE = 400
_REACHES = (3, 1, 0)
"""How many lines on each side of a line go into each of its fingerprints."""


class _Side:
    """Holds what is known of a file before a change, or after it."""

    def __init__(self, file: FileDiff, *, is_old: bool) -> None:
        self.lines = {
            number: text
            for stretch in file.stretches(is_old=is_old)
            for number, text in enumerate(stretch.lines, stretch.first)
        }

    @cached_property
    def digest(self) -> str:
        return _digest(self.lines.values())

    def fingerprint(self, number: int, reach: int) -> str:
        return _digest(self.lines.get(n) for n in range(number - reach, number + reach + 1))

    def numbers_by_fingerprint(self, code: str) -> Mapping[str, int]:
        """Returns the lines that read `code`, by each fingerprint that only one of them has."""
        found: dict[str, list[int]] = {}
        for number, text in self.lines.items():
            if text[:_LONGEST_CODE] == code:
                for reach in _REACHES:
                    found.setdefault(self.fingerprint(number, reach), []).append(number)
        return {mark: numbers[0] for mark, numbers in found.items() if len(numbers) == 1}


def _digest(lines: Iterable[str | None]) -> str:
    return hashlib.sha256(ascii(list(lines)).encode()).hexdigest()[:16]


def comment_on(file: FileDiff, number: int, *, is_removed: bool) -> LineComment | None:
    """Returns an empty comment on a line, or None if there is none. `file` needs its content."""
    side = _Side(file, is_old=is_removed)
    if number not in side.lines or (is_removed and not _removes(file, number)):
        return None
    code = side.lines[number][:_LONGEST_CODE]
    own = [mark for mark, line in side.numbers_by_fingerprint(code).items() if line == number]
    place = {"path": file.path, "line": number, "isRemoved": is_removed}
    anchor = {"code": code, "fileDigest": side.digest, "fingerprints": own}
    return LineComment.model_validate(place | anchor | {"text": ""})


def placed(comment: LineComment, files: Sequence[FileDiff]) -> LineComment:
    """Returns a comment with the number that its line has in `files`, which need their contents.

    Where that is not certain, it names no line, and keeps the code that it was about.
    """
    if not comment.line:
        return comment
    file = next((each for each in files if each.path == comment.path), None)
    number = _number_in(_Side(file, is_old=comment.is_removed), comment) if file else 0
    if file and comment.is_removed and not _removes(file, number):
        number = 0
    return comment.model_copy(update={"line": number})


def _number_in(side: _Side, comment: LineComment) -> int:
    if comment.file_digest == side.digest:
        return comment.line
    if not comment.file_digest:  # Earlier releases kept only the number and the code.
        text = side.lines.get(comment.line)
        return comment.line if text is not None and text[:_LONGEST_CODE] == comment.code else 0
    numbers = side.numbers_by_fingerprint(comment.code)
    return next((numbers[mark] for mark in comment.fingerprints if mark in numbers), 0)


def _removes(file: FileDiff, number: int) -> bool:
    return any((line.sign, line.number) == ("-", number) for line in file.lines)
