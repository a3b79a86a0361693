"""Colours a diff's lines by their language, and only as far as they are looked at."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import PurePosixPath

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename

from oa_tui.core.base.text import one_line
from oa_tui.core.work.patch import LONGEST_LINE, DiffLine, FileDiff
from oa_tui.ui.kit.lines import Line, Span

_LONGEST_COLOURED = 400
"""Some lexers take seconds over one minified line."""
_BLOCK = 300
"""A long hunk is read afresh every so many lines, so that a jump to its end is quick."""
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
    def __init__(self, file: FileDiff) -> None:
        self._lines, self._lexer = file.lines, lexer_for(file.path)
        self._done: dict[int, Line] = {}
        self._readers: dict[tuple[int, bool], Iterator[tuple[int, Line]]] = {}

    def of(self, index: int) -> Line:
        text = shown(self._lines[index])
        if self._lexer is None or len(text) > _LONGEST_COLOURED:
            return ((text, ""),)
        if index not in self._done:
            for number, line in self._reader(index, self._lexer):
                self._done.setdefault(number, line)
                if number == index:
                    break
        line = self._done.get(index, ())
        # Whatever a lexer does, the reviewer sees the line's own text.
        return line if "".join(part for part, _ in line) == text else ((text, ""),)

    def _reader(self, index: int, lexer: Lexer) -> Iterator[tuple[int, Line]]:
        """Returns the reader of one side, old or new, of the block that a line is in."""
        lines, is_old = self._lines, self._lines[index].sign == "-"
        first = index
        while first % _BLOCK and lines[first].sign != "@":
            first -= 1
        if (first, is_old) not in self._readers:
            numbers = _side(lines, first, "+" if is_old else "-")
            texts = (shown(lines[number]) for number in numbers)
            code = "\n".join(text if len(text) <= _LONGEST_COLOURED else "" for text in texts)
            self._readers[first, is_old] = zip(
                numbers, _split(lexer.get_tokens(code)), strict=False
            )
        return self._readers[first, is_old]


def _side(lines: Sequence[DiffLine], first: int, left_out: str) -> list[int]:
    numbers = []
    for number in range(first, min(len(lines), (first // _BLOCK + 1) * _BLOCK)):
        if lines[number].sign == "@" and number > first:
            break
        if lines[number].sign not in ("@", left_out):
            numbers.append(number)
    return numbers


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
