"""Derives what a session is doing. This is the one place where that is decided.

Hooks miss Esc, approvals and deaths, so their summary is corrected by the other signs.
"""

from typing import Literal, NamedTuple

from oa_tui.core.sessions import usagelimits
from oa_tui.core.sessions.observation import END_OF_TURN, Observation, RequestKind, Tools
from oa_tui.core.sessions.summary import Summary
from oa_tui.core.sessions.usagelimits import UsageLimit

State = Literal["working", "idle", "waiting", "stalled", "ended"]
TitleSign = Literal["asking", "working", "ready", "another session"]
"""What a pane's title says of the agent in it."""

TITLE_LAG = 3.0
"""A title can be this many seconds behind a hook."""


class Ending(NamedTuple):
    """A turn that the agent's own records show was interrupted, or failed."""

    at: float
    error: str = ""
    resets_at: float = 0.0
    """When the usage limit that caused the error ends."""


class Signs(NamedTuple):
    """All that is known of a session apart from its hooks."""

    is_alive: bool | None = None
    ending: Ending | None = None
    settled: tuple[Observation, ...] = ()
    """The requests whose command is seen running, or whose call has a result."""
    screen: TitleSign | None = None
    awaits_approval: bool = False
    """Whether a proposal of its own is pending."""
    dismissed_at: float = 0.0
    """When a person last said that they need no more telling."""
    tools: Tools = Tools()


class Asking(NamedTuple):
    """The request that a waiting session shows to the person."""

    kind: RequestKind
    text: str | None
    options: tuple[str, ...] = ()
    tool: str | None = None
    diff: str = ""
    is_a_command: bool = False
    is_an_edit: bool = False

    @property
    def verb(self) -> str:
        """The words that lead up to its text, or that stand alone if it has none."""
        if self.kind == "question":
            return "asks" if self.text else "asks a question"
        if self.text and self.is_a_command:
            return "wants to run"
        if self.text and self.is_an_edit:
            return "wants to edit"
        return f"wants to use {self.tool}" if self.tool else "asks permission"


class Status(NamedTuple):
    """What a session is doing now."""

    state: State | None = None
    since: float = 0.0
    """When it began to wait, or came to be in its state."""
    asking: Asking | None = None
    error: str | None = None
    cleared: bool = False
    """Whether the person has cleared it, so that another session is about to take its place."""
    limit: UsageLimit | None = None
    """The usage limit that has stopped it. That holds even once its need is dismissed."""


def derive(summary: Summary, signs: Signs, now: float) -> Status:
    """Returns the status that the hooks report, as corrected by the other signs."""
    state: State = summary.turn
    since, error, subagents = summary.since, summary.error, summary.subagents
    requests = [r for r in summary.requests if r not in signs.settled]
    resets_at = summary.resets_at
    title_is_current = now - summary.at > TITLE_LAG

    ending = signs.ending
    if ending is None or ending.at < summary.pushed_at:
        ending = Ending(summary.at) if signs.screen == "ready" and title_is_current else None
    if ending and state in ("working", "idle"):
        state, subagents = "idle", ()
        requests = [request for request in requests if request.call == END_OF_TURN]
        if ending.error:
            since, error, resets_at = ending.at, ending.error, ending.resets_at
    if signs.screen == "working" and title_is_current:
        requests = [request for request in requests if request.asks != "permission"]

    limit = usagelimits.of_error(error, since, resets_at) if state == "idle" else None
    if since <= signs.dismissed_at:
        error = ""
        if state == "stalled":
            state = "idle"
    requests = [request for request in requests if request.at > signs.dismissed_at]

    if state == "stalled" and summary.at > summary.since:
        return Status("stalled", since)  # It ended before anyone could see that.
    if state == "ended" or signs.is_alive is False:
        return Status("ended", since, error=error or None, cleared=summary.cleared)
    if signs.screen == "another session" and state != "working" and not subagents:
        return Status("ended", since, cleared=True)
    if requests:
        return Status("waiting", requests[0].at, asking_of(requests[0], signs.tools))
    if state == "idle" and subagents:
        return Status("working", since)
    if state == "idle" and signs.awaits_approval:
        return Status("waiting", since)
    return Status(state, since, error=error or None, limit=limit)


def without_hooks(stored: State | None, since: float, signs: Signs) -> Status:
    """Derives the status of a session that has only its file: a worker's, or an old one."""
    if signs.is_alive is False and stored != "stalled":
        return Status("ended", since)
    return Status(stored, since)


def asking_of(request: Observation, tools: Tools) -> Asking:
    kind, name = request.asks or "permission", request.tool.lower()
    shown = request.text or None, request.options, request.tool or None, request.diff
    return Asking(kind, *shown, name in tools.shell, kind == "permission" and name in tools.edit)
