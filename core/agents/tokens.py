"""Works out the tokens of a session and of a task. A hook never does this."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import NamedTuple

from oa_tui.core.agents import catalog
from oa_tui.core.agents.meter import Meter
from oa_tui.core.agents.usage import Usage
from oa_tui.core.base import clock
from oa_tui.core.base.model import Json
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import activity, sessionfile
from oa_tui.core.sessions.model import Session
from oa_tui.core.sessions.summary import Summary
from oa_tui.core.tasks.task import Task

_MOST_METERS = 200


class TaskTokens(NamedTuple):
    """What a task's holders spent while they held it."""

    input: int
    output: int
    until: float = 0.0
    """No reply up to this time is counted again."""
    by: Mapping[str, tuple[int, int]] = MappingProxyType({})
    """Each agent's part of the input and the output. A task from an earlier release has none."""
    sessions: Mapping[str, tuple[int, int]] = MappingProxyType({})
    """The part of each session that oa launched, which tells what that has spent on no task."""

    def plus(self, task: Task | None, session: Session, spent: tuple[int, int]) -> "TaskTokens":
        """Adds what a session has spent. `task` is the task as the session held it, if it did."""
        agent = (task.assignee if task else session.launched_as) or session.name
        sessions = self.sessions
        if session.launched_for:
            sessions = _with_part(sessions, session.session_id, spent)
        by = _with_part(self.by, agent, spent)
        return TaskTokens(self.input + spent[0], self.output + spent[1], self.until, by, sessions)

    def __str__(self) -> str:
        return f"{rounded(self.input)} in, {rounded(self.output)} out"

    def to_json(self) -> Json:
        return {"input": self.input, "output": self.output}

    def to_stored(self) -> Json:
        by = {agent: list(part) for agent, part in self.by.items()}
        stored = self.to_json() | {"until": clock.iso(clock.at(self.until)), "by": by}
        if self.sessions:
            stored["sessions"] = {key: list(part) for key, part in self.sessions.items()}
        return stored


def _with_part(
    parts: Mapping[str, tuple[int, int]], key: str, spent: tuple[int, int]
) -> dict[str, tuple[int, int]]:
    own_in, own_out = parts.get(key, (0, 0))
    return {**parts, key: (own_in + spent[0], own_out + spent[1])}


def rounded(tokens: int) -> str:
    """Spells a count in at most four characters, such as `950`, `8.4k` or `12M`."""
    for size, unit in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if tokens >= 10 * size:
            return f"{tokens // size}{unit}"
        if tokens >= size:
            return f"{tokens * 10 // size / 10}{unit}"
    return str(tokens)


def kept_on(task: Task) -> TaskTokens | None:
    """Returns the tokens of a task's earlier holders, which are stored on it."""
    stored = task.stored_tokens
    if isinstance(stored, dict) and all(type(stored.get(k)) is int for k in ("input", "output")):
        with suppress(ValueError, OverflowError):
            until = clock.parse(str(stored.get("until"))).timestamp()
            by, sessions = _parts(stored.get("by")), _parts(stored.get("sessions"))
            return TaskTokens(stored["input"], stored["output"], until, by, sessions)
    return None


def _parts(stored: object) -> dict[str, tuple[int, int]]:
    parts = {}
    for agent, part in stored.items() if isinstance(stored, dict) else ():
        match part:
            case [int(spent_in), int(spent_out)]:
                parts[agent] = spent_in, spent_out
    return parts


class Counter:
    """Keeps a meter for each transcript, so that asking again reads only what is new."""

    def __init__(self, project: Project | None = None) -> None:
        self._project = project
        self._meters: dict[str, Meter] = {}
        self._lock = threading.Lock()

    def meter(self, session: Session, summary: Summary) -> Meter | None:
        """Returns the meter of a session whose tokens are in its transcript."""
        transcript = summary.place.transcript
        # A subagent's hooks may name its parent's transcript.
        if not transcript or session.parent_id:
            return None
        agent = catalog.find(session.source)
        if agent is None or not agent.usage_marker:
            return None
        with self._lock:
            meter = self._meters.pop(transcript, None) or Meter(agent, transcript)
            self._meters[transcript] = meter
            if len(self._meters) > _MOST_METERS:
                del self._meters[next(iter(self._meters))]  # The one unused for longest.
        return meter

    def of_session(self, session: Session, summary: Summary) -> Usage | None:
        """Returns a session's tokens, if its agent records them."""
        if len(summary.tokens) == 4:
            spent_in, spent_out, context, limit = summary.tokens
            return Usage(spent_in, spent_out, context or None, limit or None)
        meter = self.meter(session, summary)
        return meter.usage() if meter else None

    def of_task(self, task: Task, holder: Session, summary: Summary) -> TaskTokens | None:
        """Returns the tokens kept on a task, with those that its holder has spent on it so far."""
        holders = {each.session_id: (each, seen) for each, seen in self._cleared_holders(task)}
        holders[holder.session_id] = holder, summary
        spent = kept_on(task)
        for session, seen in sorted(holders.values(), key=lambda pair: pair[1].at):
            spent = self._with_holder(spent, task, session, seen)
        return spent

    def unclaimed(
        self, session: Session, summary: Summary, counted: Iterable[TaskTokens]
    ) -> tuple[int, int]:
        """Returns what a launched session has spent beyond its parts of these tasks' tokens."""
        if (usage := self.of_session(session, summary)) is None:
            return 0, 0
        parts = [each.sessions.get(session.session_id, (0, 0)) for each in counted]
        rest_in = usage.input - sum(part[0] for part in parts)
        rest_out = usage.output - sum(part[1] for part in parts)
        return max(rest_in, 0), max(rest_out, 0)

    def _cleared_holders(self, task: Task) -> Iterator[tuple[Session, Summary]]:
        """Yields the holders that were cleared since the last write, which keeps their tokens."""
        if self._project:
            for session in sessionfile.cleared_holders(self._project, task.id):
                log = activity.path_of(self._project, session.session_id)
                yield session, activity.read(log).summary

    def _with_holder(
        self, kept: TaskTokens | None, task: Task, holder: Session, summary: Summary
    ) -> TaskTokens | None:
        before = kept or TaskTokens(0, 0)
        since = max(clock.seconds(task.started_at), before.until)
        if len(summary.tokens) == 4:
            start_in, start_out = (holder.tokens_at_claim or {}).get(task.id, (0, 0))
            spent_in, spent_out = summary.tokens[0] - start_in, summary.tokens[1] - start_out
            until = since
        elif (meter := self.meter(holder, summary)) and task.started_at:
            replies = meter.since(since)
            spent_in = sum(reply.input for reply in replies)
            spent_out = sum(reply.output for reply in replies)
            until = max((reply.at for reply in replies), default=0.0)
        else:
            return kept
        if spent_in <= 0 and spent_out <= 0:
            return kept
        return before.plus(task, holder, (spent_in, spent_out))._replace(until=until)
