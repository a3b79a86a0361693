"""Colours a diff's lines by their language, and only as far as they are looked at.

A file is read from its top, as a hunk alone cannot tell whether it starts inside a string.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice, repeat
from pathlib import PurePosixPath

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename

from oa_tui.core.base.text import one_line
from oa_tui.core.work.patch import LONGEST_LINE, DiffLine, FileDiff, Stretch
from oa_tui.ui.kit.lines import BLANK, Line, Span

_LONGEST_COLOURED = 400
"""Some lexers take seconds over one minified line."""
_NEAR = 150
"""Drawing a line waits for at most so many lines above it to be coloured."""
_ROLES = {
    token.Comment: "faint",
    token.String.Doc: "faint",
    token.String: "warn",
    token.Number: "wait",
    token.Keyword.Constant: "wait",
    token.Keyword: "active",
    token.Operator.Word: "active",
    token.Name.Builtin: "wait",
    token.Name.Function: "accent",
    token.Name.Class: "accent",
    token.Name.Decorator: "accent",
    token.Name.Tag: "accent",
    token.Name.Attribute: "wait",
    token.Generic.Heading: "accent strong",
    token.Generic.Subheading: "accent strong",
}


def warm_up() -> None:
    """Has pygments compile its table of file names, which it can do while git is at work."""
    _lexer_named("file.txt")


def lexer_for(path: str) -> Lexer | None:
    """Returns a file's lexer. The first call for a language is slow, so make it on a thread."""
    name = PurePosixPath(path)
    return _lexer_named(f"file{name.suffix}" if name.suffix else name.name)


@cache
def _lexer_named(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found(stripnl=False) if found else None


@cache
def _role_of(kind: "token._TokenType") -> str:
    if kind in _ROLES or kind.parent is None:
        return _ROLES.get(kind, "")
    return _role_of(kind.parent)


def shown(line: DiffLine) -> str:
    """Returns a line's text, safe to print."""
    text = line.text[:LONGEST_LINE].expandtabs(4)
    if line.sign == " ":
        text = text.removesuffix("\r")  # On a changed line it may be the whole change.
    text = one_line(text.replace("\r", "␍"))
    return f"{text}…" if len(line.text) > LONGEST_LINE else text


class Colours:
    """Holds the colours of one file, before and after the change."""

    def __init__(self, file: FileDiff) -> None:
        self._file, self._lexer = file, lexer_for(file.path)
        self._sides: dict[bool, _Side] = {}

    def of(self, line: DiffLine) -> Line | None:
        """Returns a line in its colours, or None if it is too far down to colour at once."""
        text, side = shown(line), self._side_of(line)
        if side is None or len(text) > _LONGEST_COLOURED:
            return ((text, ""),)
        if (distance := side.distance_to(line.number)) > _NEAR:
            return None
        side.read(distance)
        spans = tuple((one_line(part), role) for part, role in side.coloured.get(line.number, ()))
        # Whatever a lexer does, the reviewer sees the line's own text.
        return spans if "".join(part for part, _ in spans) == text else ((text, ""),)

    def steps_to(self, line: DiffLine) -> Iterator[None]:
        """Colours the file down to a line, and yields after each line on the way."""
        side = self._side_of(line)
        while side and side.distance_to(line.number):
            side.read(1)
            yield

    def _side_of(self, line: DiffLine) -> "_Side | None":
        is_old = line.sign == "-"
        if self._lexer and is_old not in self._sides:
            self._sides[is_old] = _Side(self._file.stretches(is_old=is_old), self._lexer)
        return self._sides.get(is_old)


class _Side:
    """Colours the old or the new file, in order."""

    def __init__(self, stretches: list[Stretch], lexer: Lexer) -> None:
        self.coloured: dict[int, Line] = {}
        """The lines so far, by number."""
        self._numbers = [each.first + n for each in stretches for n in range(len(each.lines))]
        self._coming = (line for each in stretches for line in _coloured(each.lines, lexer))
        self._done = 0

    def distance_to(self, number: int) -> int:
        """Returns how many lines are still to be coloured, down to this one."""
        return max(0, bisect_right(self._numbers, number) - self._done)

    def read(self, lines: int) -> None:
        for number in self._numbers[self._done : self._done + lines]:
            self.coloured[number] = next(self._coming)
            self._done += 1


def _coloured(lines: list[str], lexer: Lexer) -> Iterator[Line]:
    """Returns exactly one coloured line for each that is given."""
    short = (line if len(line) <= _LONGEST_COLOURED else "" for line in lines)
    # A lexer would take a carriage return for the end of a line.
    code = "\n".join(short).replace("\r", "␍").expandtabs(4)
    return islice(chain(_split(lexer.get_tokens(code)), repeat(BLANK)), len(lines))


def _split(tokens: "Iterable[tuple[token._TokenType, str]]") -> Iterator[Line]:
    line: list[Span] = []
    for kind, text in tokens:
        *whole, rest = text.split("\n")
        for part in whole:
            _extend(line, part, _role_of(kind))
            yield tuple(line)
            line = []
        _extend(line, rest, _role_of(kind))
    yield tuple(line)


def _extend(line: list[Span], text: str, role: str) -> None:
    """Adds a token. Neighbours of one colour become one span, as each span takes time to paint."""
    if line and line[-1][1] == role:
        line[-1] = (line[-1][0] + text, role)
    elif text:
        line.append((text, role))
