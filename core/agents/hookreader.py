"""Reads a hook's payload, and the process behind it, in the form that most agents share."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import partial
from typing import Any

from oa_tui.core.agents import payloads
from oa_tui.core.agents.payloads import text
from oa_tui.core.base import processes
from oa_tui.core.base.processes import Process
from oa_tui.core.hosts.current import HOST
from oa_tui.core.sessions.observation import (
    Json,
    Kind,
    Limits,
    ListChange,
    Observation,
    Place,
    Signal,
    Tools,
)

_SHELLS = ("sh", "bash", "dash", "zsh", "fish")
_INTERPRETERS = ("node", "bun", "deno", "python", *_SHELLS)
_WRAPPERS = ("env", "timeout", "nice", "nohup", "sudo", "uv", "uvx", "pipx", "poetry", "xargs")
_NOT_AT_WORK = ("shell", "monitor", "teammate")
"""Background tasks, such as a dev server, that stay listed while the agent is idle."""


class HookReader(ABC):
    """The part of an `Agent` that its hooks use. A vendor overrides whatever differs."""

    @property
    @abstractmethod
    def name(self) -> str:
        """Its name in oa's commands, which is also the name of its package and of its program."""

    @property
    @abstractmethod
    def events(self) -> Mapping[str, Kind]:
        """The hook events that set-up asks for, and the kind of observation that each one is."""

    listening_events: tuple[str, ...] = ("SessionStart", "UserPromptSubmit", "PostToolUse")
    """The events whose hook's reply reaches the model."""
    limits = Limits()
    tools = Tools()
    question_tools: tuple[str, ...] = ()
    """The tools with which it asks the person a question."""
    subagent_tool: str | None = None
    """A tool during which a subagent's calls carry its parent's id."""
    project_variable: str | None = None
    """The variable that tells a hook which folder the session began in."""
    borrows_hooks = False
    """Whether it also runs the hooks that were set up for another agent."""

    def has_sent(self, payload: Json) -> bool:
        """Whether it ran this hook itself. Only an agent whose hooks others run need tell."""
        return True

    def in_usual_shape(self, payload: Json) -> Json | None:
        """Returns a hook's payload with the usual names for its fields. None if it is another's."""
        return payload

    def session_folder(self, payload: Json) -> str | None:
        """Returns the folder that a session works in, if a payload's `cwd` may be another."""
        return os.environ.get(self.project_variable) if self.project_variable else None

    def export_identity(self, session: str) -> None:  # noqa: B027
        """Has a new session's shell commands carry `OA_ACTOR` and `OA_SESSION`, if a hook can."""

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        """Returns what a finished tool call did to the TODO list, if anything.

        Raises ValueError if it is a list tool's call in a shape that is not known.
        """
        return None

    def signal(self, payload: Json) -> Signal | None:
        """Reads one hook's payload. Returns None if it tells nothing."""
        event, session = text(payload, "hook_event_name"), text(payload, "session_id")
        seen = Observation(self.events[event], time.time(), model=payloads.name(payload, "model"))
        if (observed := self.observe(seen, payload)) is None:
            return None
        parent = text(payload, "parent_id") or None
        if subagent := text(payload, "agent_id"):
            session, parent = f"{session}.{subagent}", session
        elif event.startswith("Subagent"):
            return None
        change, fault, given = None, "", payload.get("tool_input")
        if observed.kind == "tool_end" and "Failure" not in event:
            given = given if isinstance(given, dict) else {}
            try:
                change = self.list_change(observed.tool, given, payload.get("tool_response"))
            except ValueError as error:
                fault = f"{observed.tool} has changed its shape: {error}"
        return Signal(
            self.name,
            session,
            observed,
            parent,
            name=(payloads.name(payload, "agent_type") or None) if parent else None,
            title=text(payload, "session_title") or None,
            change=change,
            place=self.place(payload, observed.kind),
            can_listen=event in self.listening_events,
            after_clear=observed.kind == "start" and payload.get("source") in ("clear", "fork"),
            may_stop=partial(self.may_stop, payload),
            subagent_tool=self.subagent_tool,
            limits=self.limits,
            fault=fault,
        )

    def observe(self, seen: Observation, payload: Json) -> Observation | None:
        """Fills in an observation from a payload. By default it reads the usual fields."""
        if seen.kind == "start" and payload.get("source") == "compact":
            return seen._replace(kind="compact")
        if seen.kind == "prompt":
            return seen._replace(text=payloads.note(text(payload, "prompt")))
        if seen.kind == "stop":
            return self._stop(seen, payload)
        if seen.kind == "failure":
            causes = filter(None, (text(payload, "error"), text(payload, "error_details")))
            return seen._replace(text=payloads.note(": ".join(causes)))
        if seen.kind == "end":
            return seen._replace(text=payloads.name(payload, "reason"))
        seen, given = payloads.tool_call(seen, payload), payload.get("tool_input")
        if seen.kind in ("tool_start", "request") and seen.tool in self.question_tools:
            return payloads.question(seen, given)
        if seen.kind == "request":
            if seen.tool.lower() in self.tools.edit:
                diff = seen.diff or payloads.change_in(given, text(payload, "cwd"))
                seen = seen._replace(diff=diff)
            return payloads.permission(seen, payloads.what_is_asked(seen.tool, given))
        return seen._replace(failed=seen.kind == "tool_end" and self.has_failed(payload))

    def has_failed(self, payload: Json) -> bool:
        """Whether a tool call that has ended is known to have failed."""
        return text(payload, "hook_event_name").endswith("Failure") or payload.get("failed") is True

    def _stop(self, seen: Observation, payload: Json) -> Observation:
        from oa_tui.core.sessions import questions

        said = text(payload, "last_assistant_message") or text(payload, "prompt_response")
        seen = seen._replace(text=payloads.note(said))
        if asked := questions.find(said):
            options = tuple(option[:200] for option in asked.options)
            seen = seen._replace(question=payloads.note(asked.text), options=options)
        if isinstance(background := payload.get("background_tasks"), list):
            tasks = [task if isinstance(task, dict) else {"id": task} for task in background]
            at_work = [str(t.get("id"))[:200] for t in tasks if t.get("type") not in _NOT_AT_WORK]
            seen = seen._replace(
                background=tuple(at_work[:50]),
                lists_background=True,
                has_teammates=any(task.get("type") == "teammate" for task in tasks),
            )
        return seen

    def may_stop(self, payload: Json) -> bool:
        """Whether the stop guard must let it go: it plans, or left something that will wake it."""
        modes = (text(payload, "permission_mode"), text(payload, "agent_type").lower())
        return "plan" in modes or bool(
            payload.get("background_tasks") or payload.get("session_crons")
        )

    def place(self, payload: Json, kind: Kind) -> Place | None:
        """Returns where the session runs, as this hook's own process sees it."""
        place = Place(text(payload, "cwd"), text(payload, "transcript_path"), HOST.place_of() or "")
        if (caller := calling_process()) is None:
            return place
        # A Node script may have started the agent, and the person's screen dies with either.
        own = [caller]
        above = processes.find(caller.parent)
        if above and os.path.basename(above.words[0]) == "node" and self.is_program(above):
            own.append(above)
        tokens = tuple(process.token for process in own)
        return place._replace(
            processes=tokens, is_certain=self.is_program(caller), runner=tokens[0]
        )

    def is_program(self, process: Process) -> bool:
        """Whether a process is plainly this agent's program, such as `toy` or `node toy.js`."""
        names = [os.path.basename(word) for word in process.words if not word.startswith("-")]
        is_script = bool(names) and names[0].lower().startswith(_INTERPRETERS)
        return any(
            name.startswith(self.name) and not name[len(self.name) :][:1].isalpha()
            for name in names[: 2 if is_script else 1]
        )

    def reply(self, payload: Json, message: str, *, send_on: bool) -> Json:
        """Returns the hook's output that gets a message to the model."""
        if send_on:
            return {"decision": "block", "reason": message}
        event = payload["hook_event_name"]
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": message}}


def calling_process() -> Process | None:
    """Returns the program that ran this hook, past any shell or wrapper that lives only for it."""
    for process in processes.ancestors():
        program, *arguments = process.words
        program = os.path.basename(program)
        is_one_command = program in _SHELLS and any(a in ("-c", "-lc") for a in arguments[:3])
        if not is_one_command and program not in _WRAPPERS:
            return process
    return None


def is_called_by_a_script() -> bool:
    """Tells whether a shell or Python ran this hook."""
    caller = calling_process()
    program = os.path.basename(caller.words[0]).removeprefix("-").lower() if caller else ""
    return program in _SHELLS or program.startswith("python")
