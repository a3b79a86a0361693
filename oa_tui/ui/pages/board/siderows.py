"""Draws the side pane's row for a task and its agent, or for a need that has neither."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import clock, filenames
from oa_tui.core.base.text import count
from oa_tui.core.overview.kinds import KINDS
from oa_tui.core.overview.needs import Need
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit.draw import doing, offers, pulls, todos
from oa_tui.ui.kit.lines import Line, Span, cut, fitting, span, spread, width_of, wrap_indented
from oa_tui.ui.kit.state.rows import Key
from oa_tui.ui.kit.state.scene import Scene

_INDENT: Line = (("  ", ""),)
_ROLES = {"decision": "warn", "warning": "warn", "fault": "bad"}
_ABOUT_THE_AGENT = ("waiting", "stalled", "failed", "silent_launch", "left_open")
"""The needs that `doing.alert` puts in fewer words."""


class Entry(NamedTuple):
    """Holds what one row is about. It has at least one of a task, a session and a need."""

    key: Key
    task: Task | None
    session: LiveSession | None
    needs: Sequence[Need] = ()


def draw(scene: Scene, entry: Entry, width: int, *, most: int, is_selected: bool) -> list[Line]:
    """Draws a row's name and its notes, each in at most `most` lines unless it is selected."""
    if entry.task is None and entry.session is None:
        lines = wrap_indented((_mark(scene, entry),), entry.needs[0].text, "", width, 10)
    else:
        lines = _name(scene, entry, width, 3 if is_selected else most)
        for text, role in _notes(scene, entry, is_selected=is_selected):
            lines += wrap_indented(_INDENT, text, role, width, 6 if is_selected else most)
    if is_selected and entry.needs:
        lines += _ways_out(scene, entry.needs, width)
    return lines


def _ways_out(scene: Scene, needs: Sequence[Need], width: int) -> list[Line]:
    """Draws what a worker failed on, and the keys for the first need, unless Enter is its one."""
    failures = (doing.failure(scene, n, width) for n in needs if n.kind == "worker_failed")
    lines = [line for failure in failures for line in failure]
    if not any(action_id in ("answer", "review") for action_id, _ in offers.of(scene, needs[0])):
        lines += offers.draw(scene, needs[0], width)
    return lines


def _mark(scene: Scene, entry: Entry) -> Span:
    if entry.session and (not entry.needs or entry.needs[0].session == entry.session.session_id):
        mark = doing.mark(scene, entry.session)
        if entry.needs or entry.task is None or not entry.session.finished:
            return mark
    if not entry.needs:
        return ("↑ " if entry.task and entry.task.is_pushed else "○ "), "muted"
    if entry.needs[0].kind == "review":
        return "◆ ", "accent"
    if entry.needs[0].kind == "pull_ready":
        return "↑ ", "good"
    return "▲ ", _ROLES[KINDS[entry.needs[0].kind].weight]


def _name(scene: Scene, entry: Entry, width: int, most: int) -> list[Line]:
    """Draws the title, and as many details after it as take no room from it."""
    session = entry.session
    title = entry.task.title if entry.task else _without_a_task(scene, session) if session else ""
    role = "muted" if session and session.finished and not (entry.task or entry.needs) else "strong"
    lines = wrap_indented((_mark(scene, entry),), title, role, width, most)
    details = [detail for detail in _details(scene, entry, title) if detail[0]]
    room = width - width_of(lines[-1]) - 1
    while len(details) > 1 and width_of(details) + len(details) - 1 > room:
        details.pop(0)
    if width_of(details) <= room:
        lines[-1] = spread(lines[-1], fitting(details, room), width)
    return [cut(line, width) for line in lines]


def _without_a_task(scene: Scene, session: LiveSession) -> str:
    """Names a session's own row, but never after a task that has a row elsewhere.

    A dispatched agent keeps its task's title as its own, even once the task is taken from it.
    """
    name = doing.name(scene, session)
    worktrees_task = filenames.name_of(Path(session.worktree or "").name)
    for task in (scene.snapshot.task_of(session), scene.board.tasks.get(worktrees_task)):
        if task and not task.closed and task.title == name:
            return session.branch or session.name
    return name


def _details(scene: Scene, entry: Entry, title: str) -> Iterator[Span]:
    """Yields who has it and how it stands. The last is the last to be left out."""
    session, task = entry.session, entry.task
    who = (session.agent if session else None) or (task.assignee if task else None) or ""
    yield span("" if who == title else who, "muted")
    if entry.needs:
        since = entry.needs[0].since
        yield (clock.span(scene.now.timestamp() - since) if since else ""), "warn"
    elif session and session.todos:
        yield doing.score(session), "muted"
    elif session:
        yield doing.age(scene, session), "faint"


def _notes(scene: Scene, entry: Entry, *, is_selected: bool) -> Iterator[tuple[str, str]]:
    session, task = entry.session, entry.task
    alert = doing.alert(scene, session) if session else None
    for need in entry.needs:
        if need.kind == "review" and task:
            yield _for_review(scene, task, session)
        elif alert and session and _is_told_by_its_alert(scene, need, session):
            yield alert.words, alert.role
        else:
            yield _without_title(need.text, task), _ROLES[KINDS[need.kind].weight]
    if task and task.is_pushed and session is None and _has_more_to_say(scene, entry):
        words, role = pulls.facts(scene, task)
        yield words, str(role)
    if alert and not entry.needs:
        yield alert.words, alert.role
    if task and (job := scene.jobs.get(task.id)) and job.is_running and not task.in_review:
        yield job.words, "active"
    if task and (shared := doing.overlap(scene, task.id, None)):
        yield shared[0], str(shared[1])
    if session:
        yield from todos.notes(scene, session, folded=session.finished and not is_selected)
    if is_selected and entry.needs and (held_up := entry.needs[0].holds_up):
        yield f"holds up {count(held_up, 'task')}", "muted"


def _has_more_to_say(scene: Scene, entry: Entry) -> bool:
    """Whether a pull request's row needs a line on how that stands, beside its needs."""
    pull = scene.snapshot.pulls.get(str(entry.key))
    return not entry.needs or entry.key in scene.jobs or bool(pull and pull.problem)


def _is_told_by_its_alert(scene: Scene, need: Need, session: LiveSession) -> bool:
    if need.kind == "stale_claim":
        return doing.has_left_its_task(scene, session)
    return need.kind in _ABOUT_THE_AGENT and need.session == session.session_id


def _for_review(scene: Scene, task: Task, session: LiveSession | None) -> tuple[str, str]:
    verdict = doing.for_review(scene, task.id)
    if task.id in scene.jobs:
        return verdict.words, verdict.role
    facts = [verdict.brief]
    if session and session.todos:
        facts.append(count(len(session.todos), "step"))
    if session and (lines := scene.readings.lines.get(session.session_id)) and any(lines):
        facts.append(f"+{lines.added} -{lines.removed}")
    if machine := scene.machines.get(task.id):
        facts.append(f"on {machine}")
    return " · ".join(facts), verdict.role


def _without_title(text: str, task: Task | None) -> str:
    """Returns a need's words less its task's title, which stands above them."""
    if task is None:
        return text
    for joined in (f" · {task.title}", f": {task.title}", f" on {task.title}"):
        text = text.replace(joined, "", 1)
    return text.removeprefix(f"{task.title} ")
