"""What oa needs to know of a coding agent. Each agent's module fills this in.

Hooks import these modules on every tool call, so they import nothing heavy at the top.
"""

import shlex
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from oa_tui.core.agents.wiring import Hooks, Part

if TYPE_CHECKING:
    from oa_tui.core.sessions.model import Session

NAMES = ("claude", "codex", "opencode", "gemini")

Json = dict[str, Any]
Kind = Literal["start", "prompt", "tool", "waiting", "stop", "failed", "end"]
ListChange = Callable[[list[Json]], list[Json]]
"""Makes the agent's new list from its last one."""


class Signal(NamedTuple):
    """One hook event, in terms that do not depend on the agent."""

    agent: str
    kind: Kind
    session: str
    parent: str | None = None
    name: str | None = None
    """What a subagent is called."""
    title: str | None = None
    prompt: str = ""
    change: ListChange | None = None
    planning: bool = False
    busy: bool = False
    """It is still at work: compacting its context, or to be woken by a background job."""
    asking: bool = False
    """Its last words were a question."""
    pane: str | None = None


class PartlyReadError(ValueError):
    """One of an agent's stores cannot be read. These are the sessions that are known."""

    def __init__(self, cause: str, sessions: "list[Session]") -> None:
        super().__init__(cause)
        self.sessions = sessions


class Source(Protocol):
    def poll(self, roots: Sequence[Path]) -> "list[Session]":
        """The sessions that ran in these folders. Cheap while nothing changes.

        Raises OSError or ValueError, with the cause, when the store cannot be read.
        """


class Agent:
    name: str
    events: Mapping[str, Kind]
    """The hook events that we ask for."""
    instructions = "AGENTS.md"
    """The file that it reads a project's instructions from."""
    after_setup = "Start a new session for this to take effect."

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        """What a finished tool call did to the TODO list, if anything."""
        raise NotImplementedError

    def wiring(self, program: list[str]) -> list[Part]:
        """Everything that set-up adds to a project, apart from the instructions."""
        raise NotImplementedError

    def todo_tool_is_off(self, root: Path) -> bool:
        return False

    def obstacles(self, root: Path) -> list[str]:
        """Reasons of this agent's own why its hooks would not run."""
        return []

    def source(self) -> Source | None:
        """Its own storage, where sessions can be found with no set-up."""
        return None

    def kind_of(self, payload: Json) -> Kind | None:
        kind = self.events.get(str(payload.get("hook_event_name")))
        notice = str(payload.get("notification_type", "permission")).lower()
        asks = "permission" in notice or "elicitation_dialog" in notice
        return None if kind == "waiting" and not asks else kind

    def signal(self, payload: Json) -> Signal | None:
        """The four agents' payloads share their main fields."""
        kind, session = self.kind_of(payload), text(payload, "session_id")
        if kind is None or session is None:
            return None
        parent, change = text(payload, "parent_id"), None
        if subagent := text(payload, "agent_id"):
            session, parent = f"{session}.{subagent}", session
        elif payload["hook_event_name"] == "SubagentStop":
            return None
        if kind == "tool" and isinstance(given := payload.get("tool_input"), dict):
            change = self.list_change(
                str(payload.get("tool_name")), given, payload.get("tool_response")
            )
        said = text(payload, "last_assistant_message") or text(payload, "prompt_response") or ""
        background = payload.get("background_tasks") or payload.get("session_crons")
        return Signal(
            self.name,
            kind,
            session,
            parent,
            name=text(payload, "agent_type") if parent else None,
            title=text(payload, "session_title"),
            prompt=(text(payload, "prompt") or "") if kind == "prompt" else "",
            change=change,
            planning="plan"
            in (payload.get("permission_mode"), text(payload, "agent_type", lower=True)),
            busy=bool(background) or payload.get("source") == "compact",
            asking=said.rstrip(" \t\r\n*_`\"')").endswith(("?", "？")),
        )

    def reply(self, payload: Json, message: str, *, send_on: bool) -> Json:
        """The hook's output that gets a message to the model."""
        if send_on:
            return {"decision": "block", "reason": message}
        event = payload["hook_event_name"]
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": message}}

    def hooks(
        self, file: str, program: list[str], timeout: int = 10, matchers: Mapping[str, str] = {}
    ) -> Hooks:
        command = shlex.join([*program, "hook", self.name])
        events = {event: matchers.get(event) for event in self.events}
        return Hooks(
            file, self.name, events, {"type": "command", "command": command, "timeout": timeout}
        )


def load(name: str) -> Agent:
    agent: Agent = import_module(f"oa_tui.core.agents.{name}").AGENT
    return agent


def text(payload: Json, key: str, *, lower: bool = False) -> str | None:
    value = payload.get(key)
    return (value.lower() if lower else value) or None if isinstance(value, str) else None


def whole_list(items: Any, content: str = "content") -> ListChange | None:
    """The change made by a tool that sends its whole list each time."""
    if not isinstance(items, list):
        return None
    todos = [
        {"content": str(item.get(content) or ""), "status": str(item.get("status") or "pending")}
        | {key: str(item[key]) for key in ("id", "priority") if item.get(key)}
        for item in items
        if isinstance(item, dict)
    ]
    return lambda _: todos
