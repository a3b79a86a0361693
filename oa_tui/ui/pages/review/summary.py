"""Draws the top of a review: each step with its lines and its outcome, then the flags."""

from functools import partial

from oa_tui.core.base.text import count, flat
from oa_tui.core.review.steps.account import Account
from oa_tui.core.review.steps.story import Part
from oa_tui.ui.kit.draw import todos
from oa_tui.ui.kit.lines import Line, Span, wrap_indented
from oa_tui.ui.kit.state.rows import Ref, Rows

_INDENT: Line = (("  ", ""),)
_FLAG: Line = (("▲ ", "warn"),)
_MARKS: dict[str, Span] = {
    "completed": ("✓ ", "good"),
    "in_progress": ("▶ ", "active"),
    "pending": ("○ ", "muted"),
}
_GONE: Span = ("✗ ", "faint")
_OUTCOMES: dict[bool | None, Span] = {
    False: ("✓ ", "good"),
    True: ("✗ ", "bad"),
    None: ("$ ", "faint"),
}
_MOST_COMMANDS = 12


def row_of(number: int) -> Ref:
    return Ref("step", str(number))


def add(rows: Rows, account: Account) -> None:
    parts = account.story.parts if account.story else []
    if account.why_no_story:
        rows.add(Ref("note", "no story"), partial(wrap_indented, _FLAG, account.why_no_story, ""))
    if account.story and parts:
        rows.heading(count(len(account.story.steps), "step"))
    for number, part in enumerate(parts):
        rows.add(row_of(number), partial(_part, part))
    if account.flags:
        rows.heading(count(len(account.flags), "flag"))
    for place, flag in enumerate(account.flags):
        about = (n for n, part in enumerate(parts) if _is_about(part, flag.kind, flag.step))
        number_of_part = next(about, None)
        row = Ref("note", "flag", str(place))
        if number_of_part is not None:
            row = Ref("step", str(number_of_part), f"flag {place}")
        rows.add(row, partial(wrap_indented, _FLAG, flag.text, "warn"))


def _is_about(part: Part, kind: str, step: str | None) -> bool:
    if kind == "outside_steps":
        return not part.steps
    return bool(part.files) and any(each.content == step for each in part.steps)


def _part(part: Part, width: int) -> list[Line]:
    lines: list[Line] = []
    margin: Line = ()
    if len(part.steps) > 1:
        lines += wrap_indented((), f"These {len(part.steps)} cannot be told apart:", "faint", width)
        margin = _INDENT
    for step in part.steps:
        mark = _MARKS.get(step.status, _GONE)
        role = "faint" if mark is _GONE else ""
        lines += wrap_indented((*margin, mark), step.content, role, width, 3)
    lines = lines or [(("· ", "faint"), ("With no step in progress", "muted"))]
    lines = todos.with_lines_changed(lines, part.lines, width)
    if part.outcome:
        lines.append((*_INDENT, (part.outcome, "bad" if part.ends_in_failure else "muted")))
    return lines


def add_part(rows: Rows, part: Part, parts: list[Part]) -> None:
    """Adds what stands above one step's diff: the step, and its latest commands."""
    rows.add(Ref("note", "step"), partial(_part, part))
    visits = [each for each in parts if each is part or set(each.steps) & set(part.steps)]
    if len(visits) > 1:
        rows.say(f"Part {visits.index(part) + 1} of {len(visits)} of this step.", "muted")
    if commands := part.commands:
        rows.heading(count(len(commands), "command"))
    if len(commands) > _MOST_COMMANDS:
        rows.say(f"… {len(commands) - _MOST_COMMANDS:,} earlier", "faint")
    for number, command in enumerate(commands[-_MOST_COMMANDS:]):
        draw = partial(wrap_indented, (_OUTCOMES[command.failed],), flat(command.detail), "muted")
        rows.add(Ref("note", "command", str(number)), draw)
    if not part.files:
        rows.say("It changed no file.", "muted")
