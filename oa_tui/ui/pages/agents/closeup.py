"""Shows one agent: its facts, then its screen or its timeline."""

from collections.abc import Iterator, Sequence
from functools import partial

from oa_tui.core.agents import catalog
from oa_tui.core.agents.tokens import rounded
from oa_tui.core.base import clock
from oa_tui.core.base.text import count, flat
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.sessions.observation import Kind, Observation
from oa_tui.core.sessions.status import Status, asking_of
from oa_tui.ui.kit.draw import doing
from oa_tui.ui.kit.lines import Line, Span, rule, span, width_of, wrap_indented
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.pages.agents import columns

_EVENTS: dict[Kind, str] = {
    "start": "started",
    "answered": "got its answer",
    "compact": "compacted its context",
    "nudge": "was sent back to its TODO list",
    "stall": "stalled",
    "interrupt": "was interrupted",
    "end": "ended",
}


def close_up(session_id: str) -> View:
    lanes = partial(_lanes, session_id)
    return View("closeup", lanes, subject=Ref("session", session_id), watches=session_id)


def _lanes(session_id: str, scene: Scene, view_size: ViewSize) -> list[Lane]:
    rows, reading = Rows(), scene.readings.close_up
    if (session := scene.snapshot.sessions.get(session_id)) is None:
        return [rows.lane("")]
    is_read = reading.session == session_id
    above = _summary(scene, session, view_size)
    if view_size.height >= 12:
        shown = "timeline" if reading.screen is None else "screen"
        above.append(rule(((shown if is_read else "", "faint"),), view_size.width))
    rows.lines(above)
    if is_read and reading.screen is not None:
        room = max(1, view_size.height - len(above))
        rows.lines(reading.screen[-room:])
    elif is_read:
        for seen in _newest_first(reading.timeline):
            rows.text(partial(_event, scene, session, seen))
        if not reading.timeline:
            rows.say("No hook has reported anything for it.", "faint")
    return [rows.lane(doing.name(scene, session))]


def _summary(scene: Scene, session: LiveSession, view_size: ViewSize) -> list[Line]:
    """Draws the agent's facts, which the table may have had to cut or leave out."""
    width, is_roomy = view_size.width, view_size.height >= 12
    lines = _joined(list(_facts(scene, session)), width)[: 3 if is_roomy else 1]
    if is_roomy and (step := session.current):
        lines += wrap_indented((("▶ ", "active"),), step.content, "", width, 2)
    if alert := doing.alert(scene, session):
        limit = max(1, view_size.height // 4)
        mark = "◆ " if alert.role in ("accent", "active") else "▲ "
        lines += wrap_indented(((mark, alert.role),), alert.words, alert.role, width, limit)
    if need := scene.session_needs.get(session.session_id):
        lines += doing.failure(scene, need, width)
    return lines


def _facts(scene: Scene, session: LiveSession) -> Iterator[Line]:
    key = session.session_id
    need, usage = scene.session_needs.get(key), scene.readings.usage.get(key)
    yield (span(session.name, "active"),)
    if unread := doing.undelivered(session):
        yield ((unread, "warn"),)
    if need and need.holds_up:
        yield ((f"holds up {count(need.holds_up, 'task')}", "warn"),)
    if lines := columns.changed_lines(scene, session):
        yield lines
    if usage and usage.context:
        yield ("context ", "muted"), columns.context_fill(usage)
    if usage:
        yield ((f"tokens {rounded(usage.input)} in, {rounded(usage.output)} out", "muted"),)
    for detail in (session.branch, session.summary.model or (usage and usage.model)):
        if detail:
            yield (span(detail, "faint"),)


def _joined(facts: Sequence[Line], width: int) -> list[Line]:
    """Joins facts into lines, and never splits one between two lines."""
    lines: list[Line] = []
    for fact in facts:
        if lines and width_of(lines[-1]) + 3 + width_of(fact) <= width:
            lines[-1] = (*lines[-1], (" · ", "faint"), *fact)
        else:
            lines.append(fact)
    return lines


def _newest_first(timeline: Sequence[Observation]) -> Iterator[Observation]:
    """Yields the timeline's observations. A tool call that has ended appears only as its end."""
    ended: list[tuple[str, str, str]] = []
    answered: set[str] = set()
    for seen in reversed(timeline):
        if seen.kind == "answered" and seen.call:  # The dashboard and the agent both report it.
            if seen.call in answered:
                continue
            answered.add(seen.call)
        call = seen.by, seen.tool, seen.call or seen.detail
        if seen.kind == "tool_end":
            ended.append(call)
        if seen.kind == "tool_start" and call in ended:
            ended.remove(call)
        elif seen.kind != "idle":
            yield seen


def _event(scene: Scene, session: LiveSession, seen: Observation, width: int) -> list[Line]:
    mark, (text, role) = _worded(session, seen)
    age = clock.span(scene.now.timestamp() - seen.at)
    lead: Line = ((f"{age:>3} ", "faint"), ("│ " if seen.by else "", "rule"), mark)
    return wrap_indented(lead, text, role, width, 1 if seen.kind.startswith("tool") else 4)


def _worded(session: LiveSession, seen: Observation) -> tuple[Span, tuple[str, str]]:
    """Returns an observation's mark, and its words with their role."""
    call = doing.tool_call(seen, session)
    match seen.kind:
        case "prompt":
            return ("> ", "accent"), (flat(seen.text), "strong")
        case "tool_start":
            return ("▶ ", "active"), (call, "")
        case "tool_end" if seen.failed:
            return ("✗ ", "bad"), (call, "bad")
        case "tool_end":
            return ("✓ ", "good"), (call, "muted")
        case "request":
            asking = asking_of(seen, catalog.tools_of(session.source))
            as_it_was = session.model_copy(update={"status": Status(asking=asking)})
            return ("▲ ", "warn"), (as_it_was.request_in_brief, "warn")
        case "allowed":
            return ("✓ ", "accent"), (f"allowed by your rule: {flat(seen.text)}", "muted")
        case "failure":
            return ("✗ ", "bad"), (f"failed: {flat(seen.text)}", "bad")
        case "stop":
            return ("◆ ", "accent"), (flat(seen.text) or "ended its turn", "")
    return ("· ", "faint"), (_EVENTS.get(seen.kind, seen.kind), "faint")
