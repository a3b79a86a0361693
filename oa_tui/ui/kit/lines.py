"""Builds lines of styled text, measured in terminal cells, and makes their text safe to print."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells, get_character_cell_size, set_cell_size
from rich.style import Style

from oa_tui.core.base.text import one_line, printable

Role = str | Style
"""Names from styles/roles.tcss, separated by spaces, or a style that Markdown chose."""
Span = tuple[str, Role]
Line = tuple[Span, ...]

BLANK: Line = ()
_WORDS = re.compile(r" *[^ ]+")


def span(text: str, role: Role = "") -> Span:
    """Returns a piece of text, made safe and kept to one line, with its role."""
    # No line is this wide, so the rest of a huge value need not be looked at.
    return one_line(text[:2000]), role


def width_of(line: Iterable[Span]) -> int:
    width = 0
    for text, _ in line:
        width += len(text) if text.isascii() else cell_len(text)
    return width


def widest(text: str) -> int:
    """Returns the most cells that a terminal may give to a text.

    Some give a cell to each vowel sign of an Indic script, and draw joined emoji one by one.
    """
    if text.isascii():
        return len(text)
    signs = sum(unicodedata.category(character) == "Mc" for character in text)
    return max(cell_len(text), sum(map(get_character_cell_size, text)) + signs)


def cut(line: Line, width: int) -> Line:
    """Returns the line, cut with an ellipsis if it is wider than `width`."""
    if width_of(line) <= width:
        return line
    if width <= 0:
        return ()
    kept: list[Span] = []
    room = width - 1
    for text, role in line:
        if (size := cell_len(text)) > room:
            return (*kept, (set_cell_size(text, room).rstrip() + "…", role))
        kept.append((text, role))
        room -= size
    return tuple(kept)


def pad(line: Line, width: int) -> Line:
    """Returns the line, padded or cut to exactly `width`."""
    room = width - width_of(line)
    if room < 0:
        line = cut(line, width)
        room = width - width_of(line)
    return (*line, (" " * room, "")) if room > 0 else line


def spread(left: Line, right: Line, width: int, keep: int = 12) -> Line:
    """Puts `left` and `right` at the two ends. Drops `right` if `left` would get under `keep`."""
    room = width - width_of(right) - 1
    if not width_of(right) or room < min(keep, width_of(left)):
        return cut(left, width)
    return (*pad(left, room), (" ", ""), *right)


def fitting(spans: Iterable[Span], width: int, gap: Span = (" ", "")) -> Line:
    """Joins as many spans as fit whole. The first is cut rather than dropped."""
    line: Line = ()
    for part in spans:
        text, _ = part
        if text:
            longer = (*line, gap, part) if line else cut((part,), width)
            if width_of(longer) > width:
                break
            line = longer
    return line


def wrap(text: str, width: int, limit: int | None = None) -> list[str]:
    """Wraps text, at spaces where it can. Text beyond `limit` lines ends in an ellipsis."""
    width = max(width, 2)
    text = printable(text) if limit is None else one_line(text[: width * limit * 4 + 8])
    lines = [line for paragraph in text.split("\n") for line in _wrap(paragraph, width)]
    if limit is not None and len(lines) > limit:
        last = set_cell_size(" ".join(lines[limit - 1 : limit + 1]), width - 1).rstrip()
        return [*lines[: limit - 1], last + "…"]
    return lines


def _wrap(text: str, width: int) -> list[str]:
    if widest(text) <= width:
        return [text]
    lines, used = [""], 0
    for word in _WORDS.findall(text):
        size = widest(word)
        if used + size <= width:
            lines[-1] += word
            used += size
        else:
            if used == 0:
                lines.pop()
            lines += chop_cells(word.lstrip(" "), width)
            used = widest(lines[-1])
    return lines


def wrap_indented(
    lead: Line, text: str, role: Role, width: int, limit: int | None = None
) -> list[Line]:
    """Wraps text after `lead`, and indents the later lines to match."""
    indent = width_of(lead)
    first, *rest = wrap(text, width - indent, limit)
    return [(*lead, (first, role)), *(((" " * indent, ""), (line, role)) for line in rest)]


def paragraph(text: str, width: int, role: Role = "") -> list[Line]:
    return wrap_indented((), text, role, width)


def rule(title: Line, width: int, stroke: str = "─") -> Line:
    """Draws a title, followed by a horizontal line to the full width."""
    room = width - width_of(title) - 1
    return (*title, (" " + stroke * room, "rule")) if room > 0 else cut(title, width)


def side_by_side(columns: Sequence[Sequence[Line]], width: int) -> list[Line]:
    """Joins columns of lines, each `width` wide."""
    rows = zip_longest(*columns, fillvalue=BLANK)
    return [tuple(part for line in row for part in pad(line, width)) for row in rows]


def bar(done: int, total: int, width: int, role: str = "good") -> Line:
    """Draws a progress bar."""
    filled = max(width, 0) * done // total if total else 0
    return ("━" * filled, role), ("─" * (width - filled), "rule")
