"""What oa needs to know of a coding agent. Each agent's module fills this in.

Hooks import these modules on every tool call, so they import nothing heavy at the top.
"""

import os
import shlex
import time
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from oa_tui.core.agents import payloads
from oa_tui.core.agents.payloads import text
from oa_tui.core.base import processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk
from oa_tui.core.base.processes import Process
from oa_tui.core.hosts.current import HOST
from oa_tui.core.sessions.observation import Json, Kind, ListChange, Observation, Place, Signal
from oa_tui.core.sessions.status import Ending, Screen

if TYPE_CHECKING:
    from oa_tui.core.agents.jsonc import Extra
    from oa_tui.core.agents.records import Spent
    from oa_tui.core.agents.wiring import Hooks, OwnFile, Part
    from oa_tui.core.sessions.model import Session

NAMES = ("claude", "codex", "opencode", "gemini")
PROSE = (".md", ".markdown", ".mdc", ".txt", "rules")
"""How the name of an instructions file ends. Set-up adds its paragraph to no other file."""
HIDING_FILES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md", "CLAUDE.local.md")
"""Where one of these exists, some agent leaves another instructions file unread."""

_SHELLS = ("sh", "bash", "dash", "zsh", "fish")
_WRAPPERS = ("env", "timeout", "nice", "nohup", "sudo", "uv", "uvx", "pipx", "poetry", "xargs")
_NOT_AT_WORK = ("shell", "monitor")
"""Background tasks, such as a dev server, that run on while the agent is idle."""


class PartlyReadError(ValueError):
    """One of an agent's stores cannot be read. These are the sessions that are known."""

    def __init__(self, cause: str, sessions: "list[Session]") -> None:
        super().__init__(cause)
        self.sessions = sessions


class Source(Protocol):
    def poll(self, roots: Sequence[Path]) -> "list[Session]":
        """Returns the sessions that ran in these folders. Cheap while nothing changes.

        Raises OSError or ValueError, with the cause, when the store cannot be read.
        """


class Agent:
    name: str
    events: Mapping[str, Kind]
    """The hook events that we ask for."""
    listening_events: tuple[str, ...] = ("SessionStart", "UserPromptSubmit", "PostToolUse")
    """Those whose reply reaches the model."""
    question_tools: tuple[str, ...] = ()
    subagent_tool: str | None = None
    """A tool during which a subagent's calls carry its parent's id."""
    json_may_have: "tuple[Extra, ...]" = ()
    """What it accepts in its settings beyond standard JSON."""
    after_setup = "Start a new session for this to take effect."
    has_telling_title = False
    """Whether `read_title` can ever tell anything."""
    local_files: tuple[str, ...] = ()
    """The files and folders in a project that it reads, and that people often leave uncommitted."""
    usage_marker = b""
    """Text that is in every line of its transcript that records tokens."""

    # Set-up

    def reporter(self, program: list[str]) -> "Hooks | OwnFile":
        """Returns the hooks, or the plugin, through which it reports to oa."""
        raise NotImplementedError

    def wiring(self, root: Path, program: list[str]) -> "list[Part]":
        """Returns everything that set-up adds to a project, apart from the instructions."""
        raise NotImplementedError

    def user_folder(self) -> Path:
        """Returns where it keeps the settings that hold for all of a user's repositories."""
        raise NotImplementedError

    def user_reporter(self, program: list[str]) -> "Hooks | OwnFile":
        """Returns `reporter` as it goes in the user's folder."""
        raise NotImplementedError

    def user_settings(self) -> "list[Part]":
        """Returns what else goes there. The MCP server and the instructions are for projects."""
        return []

    def is_wired(self, root: Path) -> bool:
        return _is_in(root, self.reporter(["oa"]))

    def is_wired_for_user(self) -> bool:
        return _is_in(self.user_folder(), self.user_reporter(["oa"]))

    def instruction_files(self, root: Path) -> list[str]:
        """Names the files that it reads a project's instructions from, the preferred one first."""
        return ["AGENTS.md"]

    def extra_instructions(self, root: Path, paragraph: str) -> "list[Part]":
        """Returns what has it read a paragraph, without creating any of `HIDING_FILES`."""
        raise NotImplementedError

    def hooks(
        self, file: str, program: list[str], timeout: int = 10, matchers: Mapping[str, str] = {}
    ) -> "Hooks":
        from oa_tui.core.agents.wiring import Hooks

        command = shlex.join([*program, "hook", self.name])
        events = {event: matchers.get(event) for event in self.events}
        return Hooks(
            file, self.name, events, {"type": "command", "command": command, "timeout": timeout}
        )

    def waiting_hooks(self, program: list[str]) -> "list[Hooks]":
        """Returns the hooks that wait for the dashboard. They are added only if a person asks."""
        return []

    def todo_tool_is_off(self, root: Path) -> bool:
        return False

    def obstacles(self, root: Path) -> list[str]:
        """Returns reasons of this agent's own why its hooks would not run."""
        return []

    def user_obstacles(self, root: Path) -> list[str]:
        """Returns the same for the hooks in the user's folder."""
        return self.obstacles(root)

    def notes(self, root: Path, board: Path) -> list[str]:
        """Returns advice of this agent's own for working in `root`."""
        return []

    # Starting it

    def command(self, prompt: str, board: Path, session: str | None = None) -> list[str]:
        """Returns what opens its own screen with a first prompt, in a new session or an old one.

        It never has a flag that skips permissions.
        """
        raise NotImplementedError

    def variables_to_resume(self, prompt: str, session: str) -> dict[str, str]:
        """Returns what resuming a session needs beyond its command."""
        return {}

    # Its own records

    def source(self) -> Source | None:
        """Returns its own storage, where sessions can be found with no set-up."""
        return None

    def last_ending(self, transcript: str) -> Ending | None:
        """Returns the latest turn that was interrupted or failed."""
        return None

    def has_result(self, transcript: str, call: str) -> bool:
        """Whether a tool call is over."""
        return False

    def spent(self, line: Json) -> "Spent | None":
        """Returns the tokens that a line of its transcript records."""
        return None

    def read_title(self, title: str, session: "Session") -> Screen | None:
        """Returns what the title of a session's pane says."""
        return None

    # Its hooks

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        """Returns what a finished tool call did to the TODO list, if anything."""
        raise NotImplementedError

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
        change, given = None, payload.get("tool_input")
        if observed.kind == "tool_end" and isinstance(given, dict) and "Failure" not in event:
            change = self.list_change(observed.tool, given, payload.get("tool_response"))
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
            after_clear=observed.kind == "start" and payload.get("source") == "clear",
            may_stop=partial(self.may_stop, payload),
            subagent_tool=self.subagent_tool,
        )

    def observe(self, seen: Observation, payload: Json) -> Observation | None:
        """Fills in an observation from a payload. The four agents share their main fields."""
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
            tasks = (task if isinstance(task, dict) else {"id": task} for task in background)
            at_work = [str(t.get("id"))[:200] for t in tasks if t.get("type") not in _NOT_AT_WORK]
            seen = seen._replace(background=tuple(at_work[:50]), lists_background=True)
        return seen

    def may_stop(self, payload: Json) -> bool:
        """Whether it plans, or is to be woken by something that it left running."""
        modes = (text(payload, "permission_mode"), text(payload, "agent_type").lower())
        return "plan" in modes or bool(
            payload.get("background_tasks") or payload.get("session_crons")
        )

    def place(self, payload: Json, kind: Kind) -> Place | None:
        """Returns where the session runs, as this hook's own process sees it."""
        place = Place(text(payload, "cwd"), text(payload, "transcript_path"), HOST.place_of() or "")
        if (caller := calling_process()) is None:
            return place
        # A launcher may stand in front of the agent, and the person's screen dies with either.
        own = [caller]
        if (launcher := processes.find(caller.parent)) and self.is_launcher(launcher):
            own.append(launcher)
        tokens = tuple(process.token for process in own)
        return place._replace(
            processes=tokens, is_certain=self.is_program(caller), runner=tokens[0]
        )

    def is_program(self, process: Process) -> bool:
        """Whether a process is plainly this agent's program."""
        words = [word for word in process.words if not word.startswith("-")]
        return any(os.path.basename(word).startswith(self.name) for word in words[:2])

    def is_launcher(self, process: Process) -> bool:
        return os.path.basename(process.words[0]) == "node" and self.is_program(process)

    def reply(self, payload: Json, message: str, *, send_on: bool) -> Json:
        """Returns the hook's output that gets a message to the model."""
        if send_on:
            return {"decision": "block", "reason": message}
        event = payload["hook_event_name"]
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": message}}


def _is_in(folder: Path, reporter: "Hooks | OwnFile") -> bool:
    try:
        return reporter.is_in((disk.read(folder / reporter.file) or b"").decode())
    except (OaError, ValueError):
        return False


def calling_process() -> Process | None:
    """Returns the program that ran this hook, past any shell or wrapper that lives only for it."""
    for process in processes.ancestors():
        program, *arguments = process.words
        program = os.path.basename(program)
        is_one_command = program in _SHELLS and any(a in ("-c", "-lc") for a in arguments[:3])
        if not is_one_command and program not in _WRAPPERS:
            return process
    return None


def load(name: str) -> Agent:
    agent: Agent = import_module(f"oa_tui.core.agents.{name}").AGENT
    return agent


def wired(root: Path) -> list[str]:
    """Names the agents that are set up in a folder. Reads one small file for each."""
    return [name for name in NAMES if load(name).is_wired(root)]
