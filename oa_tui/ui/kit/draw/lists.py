"""Shares the lines of a pane among the sessions' TODO lists, and adds the steps that got one."""

from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import NamedTuple

from oa_tui.core.sessions.model import LiveSession, Todo
from oa_tui.ui.kit.draw import todos
from oa_tui.ui.kit.lines import Line, spread
from oa_tui.ui.kit.state.rows import Draw, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene


class Share(NamedTuple):
    """Says how much of one list is shown."""

    steps: Sequence[Todo] = ()
    lines: int = 0
    is_cut: bool = False
    """Whether its one step is cut to a line."""


def whole(session: LiveSession) -> Share:
    return Share(session.todos)


def share_out(
    sessions: Sequence[LiveSession], room: int, width: int, pressing: Container[str]
) -> dict[str, Share]:
    """Returns each session's share of `room` lines, by its id.

    Every list gets its current step before any gets those still to do, and those before any gets
    its finished ones. A `pressing` session has a line about its need, so the others come first.
    """
    in_turn = sorted(sessions, key=lambda session: session.session_id in pressing)
    shares = {session.session_id: Share() for session in in_turn}

    def offer(session: LiveSession, steps: Sequence[Todo], *, is_cut: bool = False) -> bool:
        nonlocal room
        spare = room + shares[session.session_id].lines
        if len(steps) > spare:
            return False
        lines = sum(len(_draw(session, step, is_cut=is_cut)(width)) for step in steps)
        if lines <= spare:
            shares[session.session_id], room = Share(steps, lines, is_cut), spare - lines
        return lines <= spare

    for session in in_turn:
        if session.session_id not in pressing and session.unfinished:
            offer(session, _by_relevance(session)[:1], is_cut=True)
    levels: tuple[Callable[[LiveSession], Sequence[Todo]], ...] = (
        lambda session: session.unfinished,
        lambda session: session.todos,
    )
    for steps_of in levels:
        has_fitted = [offer(session, steps_of(session)) for session in in_turn]
        if not all(has_fitted):
            break
    for session in in_turn:  # What is left goes a step at a time, so that no line stays blank.
        steps = _by_relevance(session) if room > 0 else []
        for number in range(len(shares[session.session_id].steps) + 1, len(steps) + 1):
            if not offer(session, steps[:number]):
                break
    return shares


def add_steps(rows: Rows, scene: Scene, session: LiveSession, share: Share) -> None:
    """Adds a row for each step of a share, in the list's own order."""
    shown = {step.id for step in share.steps}
    changed = scene.readings.steps.get(session.session_id, {})
    for step in session.todos if shown else ():
        if step.id in shown:
            draw = _draw(session, step, share.is_cut)
            if step.finished and changed and (lines := changed.get(session.name_of(step))):
                draw = partial(_with_lines_changed, draw, lines)
            rows.add(Ref("todo", session.session_id, step.id), draw)


def _with_lines_changed(draw: Draw, changed: tuple[int, int], width: int) -> list[Line]:
    """Ends a step's last line in its counts. They take no line more, as those are shared out."""
    *lines, last = draw(width)
    return [*lines, spread(last, todos.counts(*changed), width, keep=width // 2)]


def _draw(session: LiveSession, step: Todo, is_cut: bool) -> Draw:
    delivered = dict(session.steering).get(step.id)
    draw = partial(todos.item, step, delivered=delivered, limit=1 if is_cut else None)
    return partial(todos.nested, draw) if session.parent_id else partial(_indented, draw)


def _indented(draw: Draw, width: int) -> list[Line]:
    return [((" ", ""), *line) for line in draw(width - 1)]


def _by_relevance(session: LiveSession) -> list[Todo]:
    """Returns the current item, then those still to do, then the finished, latest first."""
    waiting = sorted(session.unfinished, key=lambda todo: todo.status != "in_progress")
    return [*waiting, *(todo for todo in reversed(session.todos) if todo.finished)]
