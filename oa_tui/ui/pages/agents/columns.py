"""Draws the table of agents. Its columns drop out, least useful first, as it narrows."""

from collections.abc import Sequence
from typing import Literal

from oa_tui.core.agents.tokens import rounded
from oa_tui.core.agents.usage import Usage
from oa_tui.core.base.text import flat, shorten
from oa_tui.core.sessions.model import LiveSession
from oa_tui.ui.kit.draw import doing
from oa_tui.ui.kit.lines import Line, Span, cut, pad, span, width_of, wrap_indented
from oa_tui.ui.kit.state.scene import Scene

Column = Literal[
    "task", "agent", "step", "doing", "overlap", "holds up", "age", "lines", "tokens", "context"
]
Cells = dict[Column, Line]
Widths = dict[Column, int]

NARROW = 60
"""Under this width there is no room for `doing`, so what is amiss takes a line of its own."""
_COLUMNS: tuple[Column, ...] = (
    *("task", "agent", "step", "doing", "overlap", "holds up"),
    *("age", "lines", "tokens", "context"),
)
_FIRST_TO_GO: tuple[Column, ...] = (
    *("tokens", "lines", "holds up", "context"),
    *("agent", "step", "age", "overlap"),
)
_ON_THE_LEFT = ("task", "agent", "doing", "overlap")
_GAP = 2
_LEAST_DOING = 32
_LEAST_BESIDE = 10
_LONGEST_AGENT = 12
_LONGEST_OVERLAP = 30
_NEARLY_FULL = 80


def cells(scene: Scene, session: LiveSession) -> Cells:
    key, readings = session.session_id, scene.readings
    need, usage = scene.session_needs.get(key), readings.usage.get(key)
    shared = doing.overlap(scene, None, key)
    role = "strong" if need else "muted" if session.finished else ""
    return {
        "task": (doing.mark(scene, session), span(doing.name(scene, session), role)),
        "agent": (span(shorten(session.agent or "", _LONGEST_AGENT), "muted"),),
        "step": ((doing.score(session), "muted"),),
        "doing": _doing(scene, session),
        "overlap": cut((shared,), _LONGEST_OVERLAP) if shared else (),
        "holds up": ((str(need.holds_up), "warn"),) if need and need.holds_up else (),
        "age": ((doing.age(scene, session), "warn" if need else "muted"),),
        "lines": changed_lines(scene, session),
        "tokens": ((rounded(usage.input + usage.output), "muted"),) if usage else (),
        "context": (context_fill(usage),) if usage else (),
    }


def changed_lines(scene: Scene, session: LiveSession) -> Line:
    lines = scene.readings.lines.get(session.session_id)
    if lines is None or not any(lines):
        return ()
    return (f"+{lines.added}", "good"), (f" -{lines.removed}", "bad")


def context_fill(usage: Usage) -> Span:
    """Returns a percentage if the agent tells its limit, and else the number of tokens."""
    if not usage.context:
        return "", ""
    if not usage.context_limit:
        return rounded(usage.context), "muted"
    percent = 100 * usage.context // usage.context_limit
    return f"{percent}%", "warn strong" if percent >= _NEARLY_FULL else "muted"


def _doing(scene: Scene, session: LiveSession) -> Line:
    if alert := doing.alert(scene, session):
        return (span(alert.words, alert.role),)
    summary, step = session.summary, session.current
    if session.state in ("idle", "ended"):
        said = f": {flat(summary.message)}" if summary.message else ""
        return (session.state, "muted"), span(said, "faint")
    line: Line = (span(step.content),) if step else ()
    call = summary.running[-1] if summary.running else summary.last_tool
    if call.tool:
        gap = " · " if line else ""
        line = (*line, span(gap + doing.tool_call(call, session), "muted"))
    return line or ((session.state or "", "muted"),)


def widths(table: Sequence[Cells], width: int) -> Widths:
    """Returns the width of each column that has something in it and fits."""
    is_narrow = width < NARROW
    found: Widths = {}
    for column in _COLUMNS:
        if column == "doing":
            if not is_narrow:
                found[column] = _LEAST_DOING
        elif widest := max(width_of(row[column]) for row in table):
            found[column] = max(widest, 3 if is_narrow else len(column))
    found["task"] = min(found["task"], 26 if is_narrow else max(24, width // 4))
    if is_narrow:  # These need their headings, which a narrow table does without.
        for column in ("tokens", "holds up", "context", "overlap"):
            found.pop(column, None)

    def spare() -> int:
        return width - sum(found.values()) - _gap(width) * (len(found) - 1)

    for column in _FIRST_TO_GO:
        if spare() < 0:
            found.pop(column, None)
    found["task" if is_narrow else "doing"] += spare()
    return found


def _gap(width: int) -> int:
    return _GAP if width >= 100 else 1


def headings(sizes: Widths, width: int) -> list[Line]:
    titles: Cells = {column: ((column, "faint"),) for column in sizes}
    return [_line(titles | {"task": (("  task", "faint"),)}, sizes, width)]


def row(scene: Scene, session: LiveSession, own: Cells, sizes: Widths, width: int) -> list[Line]:
    """Draws an agent. A narrow row has what is amiss under the name, and all else beside it."""
    shared = [(("  ", ""), *own["overlap"])] if own["overlap"] and "overlap" not in sizes else []
    if "doing" in sizes:
        return [_line(own, sizes, width), *shared]
    if alert := doing.alert(scene, session):
        under = wrap_indented((("  ", ""),), alert.words, alert.role, width, 1)
        return [_line(own, sizes, width), *under, *shared]
    if sizes["task"] - width_of(own["task"]) > _LEAST_BESIDE:
        beside = ((text, "faint") for text, _ in own["doing"])
        own = own | {"task": (*own["task"], ("  ", ""), *beside)}
    return [_line(own, sizes, width), *shared]


def _line(own: Cells, sizes: Widths, width: int) -> Line:
    line: list[Span] = []
    for column, size in sizes.items():
        if line:
            line.append((" " * _gap(width), ""))
        if column in _ON_THE_LEFT:
            line += pad(own[column], size)
        else:
            line += [(" " * (size - width_of(own[column])), ""), *own[column]]
    return tuple(line)
