"""Shows the help, which is made from the table of actions."""

from collections.abc import Mapping, Sequence
from functools import partial

from oa_tui.ui.lines import span, wrap_indented
from oa_tui.ui.state.page import View, ViewSize
from oa_tui.ui.state.rows import Lane, Ref, Rows
from oa_tui.ui.state.scene import Scene

Sections = Mapping[str, Sequence[tuple[str, str]]]

_REFERENCE: Sections = {
    "Filter": (
        ("words", "In the id, title, labels or assignee"),
        ("label:api", "With a label; also #api"),
        ("type:bug", "Of a type"),
        ("p:0-1", "Of a priority, or in a range"),
        ("@claude", "Assigned to someone"),
        ("is:ready", "Also waiting, active, blocked, done"),
        ("-term", "Not matching the term"),
    ),
    "In a new task's title": (
        ("p1", "Its priority"),
        ("#auth", "A label; tab completes"),
        ("@claude", "Its assignee; tab completes"),
        ("bug", "Its type, after one of those"),
    ),
    "Marks": (
        ("○ ◌", "Ready, waiting"),
        ("▶ ✓ ✗", "In progress, done, cancelled"),
        ("•", "Changed just now, or while you were away"),
        ("◆ ◇", "Marked for the next edit"),
        ("▲", "Needs you"),
        ("! ↓", "A TODO of high or low priority"),
    ),
}


def help_view(keys: Sections) -> View:
    return View("help", partial(_lanes, {**keys, **_REFERENCE}), subject=Ref("page", "help"))


def _lanes(sections: Sections, _scene: Scene, _view_size: ViewSize) -> list[Lane]:
    rows = Rows()
    column = max(len(keys) for entries in sections.values() for keys, _ in entries)
    for title, entries in sections.items():
        rows.heading(title)
        for keys, label in entries:
            rows.text(partial(wrap_indented, (span(f"{keys:<{column}} ", "key"),), label, ""))
    return [rows.lane("Help")]
