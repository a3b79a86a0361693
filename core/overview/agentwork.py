"""Gathers what befell the agents in a period, what rules allowed them, and what they spent.

It reads the ledger and transcripts, so the dashboard calls it off its own thread.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import takewhile
from types import MappingProxyType
from typing import NamedTuple

from oa_tui.core.agents import tokens
from oa_tui.core.agents.tokens import TaskTokens
from oa_tui.core.base import clock
from oa_tui.core.base.model import Json
from oa_tui.core.overview import spending
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.storage import ledger
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.core.tasks.fieldtimes import status_since
from oa_tui.core.tasks.task import Task

_EVENTS = ("session.interrupted", "session.stopped", "session.stalled")
_UNKNOWN = "unknown"


class Incident(NamedTuple):
    at: datetime
    task: str | None
    text: str


class AgentWork(NamedTuple):
    incidents: Sequence[Incident] = ()
    """Failures, limits, handovers, stops and resumptions, oldest first."""
    allowed: Mapping[str | None, int] = MappingProxyType({})
    """By task, how many requests rules allowed. None stands for the agents that held none."""
    by_task: Mapping[str, TaskTokens] = MappingProxyType({})
    """All the tokens so far of each task that was worked on, the dearest first."""

    @property
    def total(self) -> TaskTokens:
        return _sum((spent.input, spent.output) for spent in self.by_task.values())

    @property
    def by_agent(self) -> dict[str, TaskTokens]:
        """The same tokens by who spent them, the dearest first."""
        parts: dict[str, list[tuple[int, int]]] = {}
        for spent in self.by_task.values():
            known = _sum(spent.by.values())
            for agent, part in spent.by.items():
                parts.setdefault(agent, []).append(part)
            if any(rest := (spent.input - known.input, spent.output - known.output)):
                parts.setdefault(_UNKNOWN, []).append(rest)
        return _dearest_first({agent: _sum(each) for agent, each in parts.items()})

    def to_json(self) -> Json:
        return {
            "incidents": [
                {"at": clock.iso(each.at), "id": each.task, "text": each.text}
                for each in self.incidents
            ],
            "allowed": [{"id": task, "requests": size} for task, size in self.allowed.items()],
            "tokens": self.total.to_json()
            | {
                "byTask": {key: spent.to_json() for key, spent in self.by_task.items()},
                "byAgent": {key: spent.to_json() for key, spent in self.by_agent.items()},
            },
        }


def since(snapshot: Snapshot, start: datetime) -> AgentWork:
    def entries(needle: str) -> list[LedgerEntry]:
        found = ledger.newest_first(snapshot.project.ledger, needle)
        return list(takewhile(lambda entry: entry.ts >= start, found))[::-1]

    of_tasks = [entry for entry in entries('"handedBack"') if "handedBack" in (entry.after or {})]
    incidents = [
        Incident(entry.ts, entry.task, f"{(entry.after or {})['handedBack']} handed it back")
        for entry in of_tasks
    ]
    noted = [e for e in entries('"event":"dispatch.') if e.event != "dispatch.dismissed"]
    noted += [entry for entry in entries('"event":"session.') if entry.event in _EVENTS]
    incidents += [
        Incident(entry.ts, entry.task, entry.desc) for entry in _with_restarts_once(noted)
    ]
    allowed = Counter(entry.task for entry in entries('"event":"request.allowed"'))
    pruned = entries('"event":"session.pruned"')
    spent_earlier = {entry.change for entry in pruned if _acted_at(entry) < start.timestamp()}
    counted = (entry for entry in entries('"tokens":') if entry.change not in spent_earlier)
    let_go = [entry.task for entry in counted if entry.event == "task.updated"]
    incidents.sort(key=lambda incident: incident.at)
    return AgentWork(incidents, allowed, _by_task(snapshot, start, let_go))


def _acted_at(pruned: LedgerEntry) -> float:
    at = (pruned.before or {}).get("actedAt")
    return at if isinstance(at, float) else 0.0


def _with_restarts_once(entries: list[LedgerEntry]) -> list[LedgerEntry]:
    """Leaves out the stop that each restart began with. One whose restart failed stays."""
    kept: list[LedgerEntry] = []
    restarted: set[str | None] = set()
    for entry in sorted(entries, key=lambda each: each.ts)[::-1]:
        if entry.event == "session.stopped" and entry.task in restarted:
            restarted.remove(entry.task)
            continue
        if entry.event == "dispatch.restarted":
            restarted.add(entry.task)
        kept.append(entry)
    return kept[::-1]


def _by_task(
    snapshot: Snapshot, start: datetime, let_go: list[str | None]
) -> dict[str, TaskTokens]:
    board, counter, first = snapshot.board, tokens.Counter(snapshot.project), start.timestamp()
    tasks = [
        *(task for task in board.in_progress if _last_worked_on(snapshot, task) >= first),
        *(task for task in board.in_review if status_since(task) >= first),
        *takewhile(lambda task: clock.seconds(task.finished_at) >= first, board.closed),
        *(board.tasks[key] for key in let_go if key and key in board.tasks),
    ]
    task_ids = dict.fromkeys(task.id for task in tasks)
    for session in snapshot.sessions.values():
        if session.launched_for and (session.state == "working" or session.summary.at >= first):
            task_ids[session.launched_for] = None
    return _dearest_first(spending.with_unclaimed(snapshot, task_ids, counter))


def _last_worked_on(snapshot: Snapshot, task: Task) -> float:
    session = snapshot.session_of(task)
    if session and session.state == "working":
        return clock.now().timestamp()
    return max(status_since(task), session.summary.at if session else 0.0)


def _sum(parts: Iterable[tuple[int, int]]) -> TaskTokens:
    listed = list(parts)
    return TaskTokens(sum(part[0] for part in listed), sum(part[1] for part in listed))


def _dearest_first(spent: Mapping[str, TaskTokens]) -> dict[str, TaskTokens]:
    return dict(sorted(spent.items(), key=lambda item: -item[1].input - item[1].output))
