"""Words what an agent is doing, the same way in the sidebar, on a card and on the Agents page."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from oa_tui.core.agents import catalog
from oa_tui.core.base import clock
from oa_tui.core.base.text import count, flat, some
from oa_tui.core.overview.needs import Need
from oa_tui.core.sessions import failures
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.sessions.observation import Observation
from oa_tui.ui.kit.lines import Line, Span, span, wrap_indented
from oa_tui.ui.kit.state.rows import Ref
from oa_tui.ui.kit.state.scene import Scene

if TYPE_CHECKING:
    from oa_tui.core.review.overlaps import Overlap

_RECENT = 300
_LONG_SILENCE = 300
_OUTPUT_LINES = 8
_READABLE_ID = 12
_KEEPS_FAILING = 3
"""A command is flagged once it has failed this many times running."""


class Alert(NamedTuple):
    """Says why an agent deserves a look."""

    brief: str
    """A word or two, for a card."""
    words: str
    role: str = "warn"


def name(scene: Scene, session: LiveSession) -> str:
    """Returns what a session is called: its task if it has one, and its agent as a last resort."""
    if about := scene.snapshot.name_of(session):
        return about
    if len(session.session_id) <= _READABLE_ID and not session.parent_id:
        return session.session_id
    return session.name


def mark(scene: Scene, session: LiveSession) -> Span:
    if has_left_its_task(scene, session):
        return "✗ ", "bad"
    need = scene.session_needs.get(session.session_id)
    if need and need.kind == "review":
        return "◆ ", "accent"
    if session.needs_a_person or session.session_id in scene.session_needs:
        return "▲ ", "bad" if session.status.error else "warn"
    if session.finished:
        return ("✗ ", "faint") if session.unfinished else ("✓ ", "good")
    if session.state == "working" and session.summary.place.is_certain:
        return "● ", "good"  # Its process is seen to live, however long a tool takes.
    recent = scene.now.timestamp() - clock.seconds(session.updated_at) < _RECENT
    return ("● ", "good") if recent and session.state != "idle" else ("○ ", "muted")


def age(scene: Scene, session: LiveSession) -> str:
    """Returns how long a session has waited for a person, or else has been silent."""
    if session.needs_a_person and session.status.since:
        return clock.span(scene.now.timestamp() - session.status.since)
    return clock.age(session.updated_at, scene.now)


def score(session: LiveSession) -> str:
    done, total = session.progress
    return f"{done}/{total}" if total else ""


def has_left_its_task(scene: Scene, session: LiveSession) -> bool:
    need = scene.session_needs.get(session.session_id)
    return session.state == "ended" and need is not None and need.kind == "stale_claim"


def alert(scene: Scene, session: LiveSession) -> Alert | None:
    """Returns the most pressing thing about a session, if anything is amiss."""
    need, summary = scene.session_needs.get(session.session_id), session.summary
    if session.status.asking:
        return Alert("waits for you", session.request_in_brief)
    if need and need.kind == "proposal":
        return Alert("waits for you", "waiting for your approval")
    if need and need.kind == "review":
        return for_review(scene, need.subject)
    if need and need.kind == "worker_failed":
        return Alert("has failed", need.text.removeprefix(f"{session.name} "), "bad")
    if need and need.kind == "silent_launch":
        return Alert("is silent", "silent since it started: is it at a dialog?")
    if need and need.kind == "left_open":
        return Alert("has stopped", "stopped with its task still open")
    if session.state == "waiting":
        return Alert("waits for you", "waiting for you")
    if session.state == "stalled":
        return Alert("stalled", "stalled")
    if has_left_its_task(scene, session):
        if session.was_stopped:
            return Alert("was stopped", "stopped with its task unfinished")
        if summary.turn == "ended":
            return Alert("has quit", "quit with its task unfinished", "bad")
        return Alert("has died", "died with its task unfinished", "bad")
    if session.state == "ended":
        return None
    if (limit := session.status.limit) and limit.until:
        return Alert("at its limit", limit.words(scene.now.timestamp()).removeprefix("is "))
    if error := session.status.error:
        return Alert("has failed", f"failed: {flat(error)}", "bad")
    if need and need.kind == "blocked":
        return Alert("blocked", "marked its task blocked")
    if silence := _long_silence(scene, session):
        return silence
    if need:
        return Alert("", "silent, and still holds its task")
    if summary.failures >= _KEEPS_FAILING and session.state == "working":
        words = f"failed {summary.failures} times: {flat(summary.failing)}"
        return Alert("keeps failing", words, "bad")
    return None


def _long_silence(scene: Scene, session: LiveSession) -> Alert | None:
    """Says for how long a turn has shown no sign. It may be a slow command, so nothing is done."""
    summary = session.summary
    seconds = scene.now.timestamp() - summary.at
    if session.state != "working" or not summary.at or seconds < _LONG_SILENCE:
        return None
    brief = f"silent for {clock.span(seconds)}"
    if not summary.running:
        return Alert(brief, f"{brief} in its turn")
    return Alert(brief, f"{brief}: {tool_call(summary.running[-1], session)}")


def for_review(scene: Scene, task_id: str) -> Alert:
    """Returns how finished work stands: waiting, being merged, or found not to merge."""
    if (job := scene.jobs.get(task_id)) is None:
        return Alert("for review", "ready for review", "accent")
    if job.is_running:
        return Alert(job.words, job.words, "active")
    return Alert(job.words, f"not merged: {job.words}", "bad")


def failure(scene: Scene, need: Need, width: int) -> list[Line]:
    """Draws the command that a worker failed on, and the end of its output."""
    session, lines = scene.snapshot.sessions.get(need.session or ""), []
    for each in failures.of(session):
        if each.task_id == need.task:
            if each.command:
                lines += wrap_indented((("  $ ", "faint"),), each.command, "", width, 3)
            for text in each.output.splitlines()[-_OUTPUT_LINES:]:
                lines += wrap_indented((("  │ ", "rule"),), text, "muted", width, 2)
    return lines


def overlaps(scene: Scene, task_id: str | None, session_id: str | None) -> "Iterator[Overlap]":
    """Yields the files that a task's or a session's worktree shares with others, worst first."""
    by_row = scene.readings.overlaps
    own = by_row.get(task_id or "") or by_row.get(Ref("session", session_id or ""), ())
    # Worktrees are compared only now and then, so one may have been merged since.
    return (overlap for overlap in own if not _has_closed(scene, overlap))


def _has_closed(scene: Scene, found: "Overlap") -> bool:
    return any(side.task and scene.board.is_closed(side.task) for side in (found.own, found.other))


def overlap(scene: Scene, task_id: str | None, session_id: str | None) -> Span | None:
    """Returns the worst overlap in a few words, such as `≠ conflicts in src/cart.py`."""
    if (worst := next(overlaps(scene, task_id, session_id), None)) is None:
        return None
    if worst.conflicts:
        return span(f"≠ conflicts in {some(worst.conflicts, 1)}", "bad")
    return span(f"≠ overlaps in {some(worst.files, 1)}", "warn")


def overlap_in_full(found: "Overlap") -> str:
    if found.conflicts:
        return f'Conflicts with "{found.other.title}" in {some(found.conflicts)}'
    return f'"{found.other.title}" also changes {some(found.files)}'


def undelivered(session: LiveSession) -> str:
    """Returns words for the messages that have yet to reach the agent, or "" if none will."""
    waiting = len(session.undelivered)
    if not waiting or (session.state == "ended" and not session.task_id):
        return ""
    return f"{count(waiting, 'message')} not delivered yet"


def tool_call(call: Observation, session: LiveSession) -> str:
    """Returns a command as `$ npm test`, and any other call as `Read src/cart.py`."""
    worktree = session.worktree
    detail = flat(call.detail.removeprefix(f"{worktree}/") if worktree else call.detail)
    if detail and call.tool.lower() in catalog.tools_of(session.source).shell:
        return f"$ {detail}"
    return f"{call.tool} {detail}".strip()
