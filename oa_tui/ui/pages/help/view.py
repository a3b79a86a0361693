"""Shows the help, which is made from the table of actions, in as many columns as fit."""

from collections.abc import Mapping, Sequence
from functools import partial

from oa_tui.ui.kit.lines import BLANK, Line, rule, side_by_side, span, wrap_indented
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene

Sections = Mapping[str, Sequence[tuple[str, str]]]

_NARROWEST_COLUMN = 37
_MOST_COLUMNS = 5
_GUTTER = 2

_REFERENCE: Sections = {
    "Filter": (
        ("words", "In any of its text"),
        ("#api @aux", "A label, an assignee"),
        ("type:bug", "Of a type"),
        ("p:0-1", "Of these priorities"),
        ("is:ready", "Or active, stale, done…"),
        ("parent:ID", "Anywhere under that task"),
        ("updated:2d", "Changed lately; or >30d"),
        ("-term", "Not matching the term"),
    ),
    "In a new task's title": (
        ("p1 #auth", "Its priority, a label"),
        ("@aux bug", "Its assignee, its type"),
        ("after:ID", "A task that it waits on"),
    ),
    "Marks": (
        ("○ ◌ ▶", "Ready, later, in progress"),
        ("✓ ✗", "Done; dropped, failed or dead"),
        ("▲ ◆", "Needs you, for review"),
        ("•", "Just changed"),
        ("◇ ◆", "In the margin: marked to edit"),
        ("! ↓", "A TODO of high, low priority"),
    ),
}


def help_view(keys: Sections) -> View:
    lanes = partial(_lanes, {**keys, **_REFERENCE})
    return View("help", lanes, subject=Ref("page", "help"), whole_width=True)


def _lanes(sections: Sections, _scene: Scene, view_size: ViewSize) -> list[Lane]:
    room = view_size.width + _GUTTER
    across = max(1, min(room // _NARROWEST_COLUMN, _MOST_COLUMNS))
    width = room // across
    drawn = [_section(title, entries, width - _GUTTER) for title, entries in sections.items()]
    columns = _shortest_columns(drawn, across)
    if across > 1 and max(map(len, columns)) > view_size.height:
        # Splitting a section between two columns is better than scrolling.
        columns = _shortest_columns([[line] for part in drawn for line in part], across)
    rows = Rows()
    for line in side_by_side(columns, width):
        rows.line(_without_gutter(line))
    return [rows.lane("Help")]


def _section(title: str, entries: Sequence[tuple[str, str]], width: int) -> list[Line]:
    lines = [rule((span(title, "strong"),), width)]
    key_width = min(max(8, *(len(keys) for keys, _ in entries)), 10)
    for keys, words in entries:
        lines += wrap_indented((span(f"{keys:<{key_width}} ", "key"),), words, "", width)
    return [*lines, BLANK]


def _shortest_columns(blocks: list[list[Line]], across: int) -> list[list[Line]]:
    """Deals the blocks into columns in order, so that the tallest is as short as it can be."""
    height = sum(map(len, blocks)) // across
    while True:
        columns: list[list[Line]] = [[]]
        for block in blocks:
            if columns[-1] and len(columns[-1]) + len(block) > height:
                columns.append([])
            if columns[-1] or block != [BLANK]:
                columns[-1] += block
        if len(columns) <= across:
            return [column[:-1] if column[-1:] == [BLANK] else column for column in columns]
        height += 1


def _without_gutter(line: Line) -> Line:
    """Returns the line without the blanks at its end, which the last column has no room for."""
    while line and not line[-1][0].strip():
        line = line[:-1]
    return line
