"""Draws a diff: a file's name, a line of code, and the comment under one."""

import re
from collections.abc import Sequence
from itertools import groupby

from rich.cells import cell_len, chop_cells

from oa_tui.core.base.text import one_line
from oa_tui.core.work.notes import DraftComment, LineComment
from oa_tui.core.work.patch import DiffLine, FileDiff
from oa_tui.ui.kit.draw.todos import counts
from oa_tui.ui.kit.lines import Line, Span, cut, pad, rule, span, spread, width_of, wrap_indented

_SHADES = {"+": "added", "-": "removed", " ": ""}
_SIGNS = {"+": "good", "-": "bad", " ": ""}


def listed(file: FileDiff, width: int, *, is_read: bool, is_current: bool, comments: int) -> Line:
    """Draws a file in the list. A long path loses its start, as the name matters most."""
    mark: Span = ("✓ ", "good") if is_read else ("▸ " if is_current else "  ", "accent")
    right = counts(file.added, file.removed) or ((file.hidden or file.kind, "faint"),)
    if comments:
        right = ((f"◆{comments} ", "warn"), *right)
    role = "accent strong" if is_current else "muted" if is_read else ""
    name = _end_of(one_line(file.path), width - 3 - width_of(right))
    return spread((mark, (name, role)), right, width, 4)


def _end_of(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    text = text[-max(width - 1, 1) :]
    while len(text) > 1 and cell_len(text) > width - 1:
        text = text[1:]
    return f"…{text}"


def heading(file: FileDiff, width: int, *, is_read: bool) -> list[Line]:
    """Draws the top of a file's diff, with its whole path."""
    mark: Span = ("✓ ", "good") if is_read else ("━ ", "rule")
    lines = wrap_indented((mark,), one_line(file.path), "strong", width)
    size = counts(file.added, file.removed)
    if size and width_of(lines[-1]) + width_of(size) < width:
        lines[-1] = (*lines[-1], (" ", ""), *size)
    remark, under = span(f" {file.remark}", "muted"), []
    if file.remark and width_of((*lines[-1], remark)) < width:
        lines[-1] = (*lines[-1], remark)
    elif file.remark:
        under = wrap_indented((("  ", ""),), one_line(file.remark), "muted", width)
    return [*lines[:-1], rule(lines[-1], width, "━"), *under]


def gap(hunk: DiffLine, digits: int, width: int) -> Line:
    """Draws where lines are left out, with the function that the next ones are in."""
    return cut((("…".rjust(digits), "faint"), span(f"  {hunk.text}", "faint")), width)


def code(line: DiffLine, coloured: Line, digits: int, width: int) -> list[Line]:
    """Draws a line of code, wrapped and never cut. Its sign is on each of its rows."""
    shade, rows = _SHADES[line.sign], list[Line]()
    space = " " if width >= 60 else ""
    sign: Span = (f"{space}{line.sign}{space}", _SIGNS[line.sign])
    for part in _chopped(coloured, max(2, width - digits - len(sign[0]))):
        number = "" if rows else str(line.number)
        row = pad(((number.rjust(digits), "faint"), sign, *part), width)
        rows.append(tuple((text, f"{role} {shade}") for text, role in row))
    return rows


def pattern_for(sought: str) -> re.Pattern[str]:
    """Returns what finds a text. Case matters only if the text has a capital."""
    return re.compile(re.escape(sought), re.IGNORECASE if sought == sought.lower() else 0)


def highlighted(line: Line, sought: str) -> Line:
    """Returns a line in which each match of a search stands out."""
    if not sought:
        return line
    whole = "".join(text for text, _ in line)
    if not (matches := list(pattern_for(sought).finditer(whole))):
        return line
    roles = [role for text, role in line for _ in text]
    for match in matches:
        roles[match.start() : match.end()] = ["badge"] * len(match[0])
    runs = groupby(zip(whole, roles, strict=True), key=lambda pair: pair[1])
    return tuple(("".join(character for character, _ in run), role) for role, run in runs)


def _chopped(line: Line, width: int) -> list[Line]:
    if width_of(line) <= width:
        return [line]
    pieces = chop_cells("".join(text for text, _ in line), width)
    rows, spans = [], list(line)
    for piece in pieces:
        row, room = [], len(piece)
        while room and spans:
            text, role = spans.pop(0)
            row.append((text[:room], role))
            if len(text) > room:
                spans.insert(0, (text[room:], role))
            room -= min(room, len(text))
        rows.append(tuple(row))
    return rows


def comments(notes: Sequence[LineComment], indent: int, width: int) -> list[Line]:
    lead = ((" " * indent, ""), ("╰ you: ", "warn strong"))
    return [line for note in notes for line in wrap_indented(lead, note.text, "warn", width)]


def draft(remark: DraftComment, indent: int, width: int) -> list[Line]:
    lead = ((" " * indent, ""), ("╰ ", "accent strong"))
    return wrap_indented(lead, f"{remark.agent}'s draft: {remark.comment.text}", "accent", width)


def listed_draft(remark: DraftComment, width: int) -> list[Line]:
    """Draws a draft away from its line: where it is, the code there, and the remark."""
    note, agent = remark.comment, (span(remark.agent, "accent"),)
    where = _end_of(one_line(note.where), width - 3 - width_of(agent))
    lines = [spread((("○ ", "accent"), (where, "strong")), agent, width, 4)]
    if quoted := note.code.strip():
        lines.append(cut((span(f"  {'- ' if note.is_removed else ''}{quoted}", "faint"),), width))
    return [*lines, *wrap_indented((("  ", ""),), note.text, "", width)]
