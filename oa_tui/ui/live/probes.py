"""Reads what only some pages show: agents' screens, tokens, changed lines and overlaps."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from oa_tui.core.agents import tokens
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk
from oa_tui.core.git import linecount
from oa_tui.core.git.linecount import LineCount
from oa_tui.core.hosts.current import HOST
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.sessions import activity
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.store.reader import Reader
from oa_tui.ui.kit.state.rows import Key, Ref
from oa_tui.ui.kit.state.scene import CloseUp, Readings, Wanted
from oa_tui.ui.live import background, screentext

if TYPE_CHECKING:
    from oa_tui.core.review.overlaps import Finder, Overlap
    from oa_tui.core.review.steps.steplines import StepLines

_TIMELINE_LENGTH = 200
_LIVELY_SECONDS, _CALM_SECONDS = 0.25, 2.0
"""A screen is read often while it changes, and ever more seldom while it does not."""
_TOKEN_SECONDS = 2.0
_IDLE_SECONDS = 6.0
"""The longest pause between readings of agents that are not at work."""
_GIT_SECONDS, _QUIET_GIT_SECONDS = 3.0, 300.0
"""A worktree is counted again this soon after an agent acts in it, and this late otherwise."""
_GIT_REST = 9
"""After running git, its thread rests this many times as long as that took."""
_OVERLAP_REST, _SLOWEST_OVERLAPS = 40, 60.0
"""Worktrees are compared whatever page is open, so that rests longer."""


class _Counted(NamedTuple):
    at: float
    lines: LineCount | None


class Probes:
    """Keeps `readings` up to date. A slow git or a long transcript never holds up the screen."""

    def __init__(
        self,
        reader: Reader,
        snapshot: Snapshot,
        on_update: Callable[[], object],
        on_crash: background.OnCrash,
    ) -> None:
        self.readings = Readings()
        self._reader, self._snapshot, self._wanted = reader, snapshot, Wanted()
        self._on_update = on_update
        self._lock = threading.Lock()
        self._has_stopped = False
        self._counted: dict[tuple[str, str | None], _Counted] = {}
        self._last_seen: object = None
        self._screen_pause = _LIVELY_SECONDS
        self._finder: Finder | None = None
        self._found: list[Overlap] = []
        self._close_up = background.Loop("screen", self._read_close_up, on_crash)
        self._tokens = background.Loop("tokens", self._read_tokens, on_crash)
        self._lines = background.Loop("lines", self._read_lines, on_crash)
        self._overlaps = background.Loop("overlaps", self._read_overlaps, on_crash)
        self._step_lines: StepLines | None = None
        self._steps = background.Loop("steps", self._read_steps, on_crash)
        self._loops = self._close_up, self._tokens, self._lines, self._overlaps, self._steps
        for loop in self._loops:
            loop.start()

    def want(self, wanted: Wanted, snapshot: Snapshot) -> None:
        """Says what the page now shows. It returns at once."""
        before, was = self._wanted, self._selected()
        self._wanted, self._snapshot = wanted, snapshot
        if wanted.timeline != before.timeline or self._selected() is not was:
            self._close_up.wake()
        if wanted.task != before.task or set(wanted.sessions) != set(before.sessions):
            self._tokens.wake()
            self._lines.wake()
        if wanted.overlaps != before.overlaps:
            self._overlaps.wake()
            self._steps.wake()

    def stop(self) -> None:
        self._has_stopped = True
        for loop in self._loops:
            loop.stop()

    def _publish(self, **fields: Any) -> None:
        with self._lock:
            old, self.readings = self.readings, self.readings._replace(**fields)
            has_changed = self.readings != old
        if has_changed and not self._has_stopped:
            self._on_update()

    def _selected(self) -> LiveSession | None:
        return self._snapshot.sessions.get(self._wanted.selected or "")

    def _listed(self) -> list[LiveSession]:
        sessions = self._snapshot.sessions
        return [sessions[key] for key in self._wanted.sessions if key in sessions]

    def _read_close_up(self) -> float | None:
        if (session := self._selected()) is None:
            self._last_seen = None
            self._publish(close_up=CloseUp())
            return None
        key, captured = session.session_id, None
        # Once an agent has ended, its pane shows something else.
        if session.pane and session.state != "ended" and not self._wanted.timeline:
            captured = capture_screen(session.pane)
        log = activity.path_of(self._reader.project, key)
        seen = key, disk.signature(log) if captured is None else captured
        if seen == self._last_seen:
            longest = _CALM_SECONDS if session.state == "working" else _IDLE_SECONDS
            self._screen_pause = min(self._screen_pause * 2, longest)
            return self._screen_pause
        self._last_seen, self._screen_pause = seen, _LIVELY_SECONDS
        if captured is None:
            self._publish(close_up=CloseUp(key, None, activity.timeline(log, _TIMELINE_LENGTH)))
        else:
            self._publish(close_up=CloseUp(key, screentext.parse(captured)))
        return self._screen_pause

    def _read_tokens(self) -> float | None:
        sessions, snapshot = self._listed(), self._snapshot
        task = snapshot.board.tasks.get(self._wanted.task or "")
        if not sessions and task is None:
            return None
        with self._reader.shared(tokens.Counter) as shared:
            counter = shared  # It has locks of its own, so a long read holds up no one.
        task_tokens = {}
        if task and (holder := snapshot.sessions.get(task.session or "")):
            task_tokens[task.id] = counter.of_task(task, holder, holder.summary)
        usage = {s.session_id: counter.of_session(s, s.summary) for s in sessions}
        self._publish(usage=usage or self.readings.usage, task_tokens=task_tokens)
        is_busy = task is not None or any(session.state == "working" for session in sessions)
        return _TOKEN_SECONDS if is_busy else _IDLE_SECONDS

    def _read_lines(self) -> float | None:
        if not (sessions := self._listed()):
            return None
        began, lines = time.monotonic(), {}
        for session in sessions:
            if self._has_stopped or not self._wanted.sessions:
                return None
            if session.worktree:
                lines[session.session_id] = self._lines_of(session, session.worktree)
        self._publish(lines=lines)
        return max(_GIT_SECONDS, _GIT_REST * (time.monotonic() - began))

    def _read_overlaps(self) -> float | None:
        if not self._wanted.overlaps:
            self._found = []
            self._publish(overlaps={})
            return None
        from oa_tui.core.review.overlaps import Finder

        self._finder, began = self._finder or Finder(), time.monotonic()
        if (found := self._finder.find(self._snapshot)) != self._found:
            self._found = found
            self._publish(overlaps=_by_row(found))
        rest = _OVERLAP_REST * (time.monotonic() - began)
        return min(max(_GIT_SECONDS, rest), _SLOWEST_OVERLAPS)

    def _read_steps(self) -> float | None:
        snapshot = self._snapshot
        if not self._wanted.overlaps:
            return None
        if any(task.is_dispatched for task in snapshot.board.held):
            from oa_tui.core.review.steps.steplines import StepLines

            self._step_lines = self._step_lines or StepLines()
        if self._step_lines:
            self._publish(steps=self._step_lines.by_session(snapshot))
        is_busy = any(session.state == "working" for session in snapshot.sessions.values())
        return _TOKEN_SECONDS if is_busy else _IDLE_SECONDS

    def _lines_of(self, session: LiveSession, worktree: str) -> LineCount | None:
        task, now = self._snapshot.task_of(session), time.time()
        start_commit = task.start_commit if task else None
        last = self._counted.get((worktree, start_commit))
        has_acted = last is not None and session.summary.at > last.at
        if last is None or now - last.at > (_GIT_SECONDS if has_acted else _QUIET_GIT_SECONDS):
            last = _Counted(
                now, linecount.count(self._snapshot.project.root, Path(worktree), start_commit)
            )
            self._counted[worktree, start_commit] = last
        return last.lines


def _by_row(overlaps: "list[Overlap]") -> "dict[Key, list[Overlap]]":
    """Groups overlaps for the rows that show them. Thirty worktrees can have 870."""
    found: dict[Key, list[Overlap]] = {}
    for overlap in overlaps:
        if overlap.own.task:
            found.setdefault(overlap.own.task, []).append(overlap)
        if overlap.own.session:
            found.setdefault(Ref("session", overlap.own.session), []).append(overlap)
    return found


def capture_screen(place: str) -> str | None:
    """Returns a pane's rows with their escape sequences, or None if it is gone."""
    with suppress(OaError):
        return pane.coloured_rows() if (pane := HOST.pane_at(place)) else None
    return None
