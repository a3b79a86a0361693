"""The abstract class that says what oa needs to know of a coding agent.

Each agent's package has a subclass of it. A hook imports that on every tool call, so it imports
anything heavy inside the method that needs it.
"""

import os
import shlex
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from oa_tui.core.agents import payloads
from oa_tui.core.agents.payloads import text
from oa_tui.core.base import processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk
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
)
from oa_tui.core.sessions.status import EDIT_TOOLS, Ending, TitleSign

if TYPE_CHECKING:
    from oa_tui.core.agents.jsonc import Extra
    from oa_tui.core.agents.records import Spent
    from oa_tui.core.agents.wiring import Hooks, OwnFile, Part, Setting
    from oa_tui.core.project.paths import Project
    from oa_tui.core.sessions.model import LiveSession, Session
    from oa_tui.core.sessions.routes.route import Route
    from oa_tui.core.sessions.routes.screens import ScreenReader

PROSE = (".md", ".markdown", ".mdc", ".txt", "rules")
"""How the name of an instructions file ends. Set-up adds its paragraph to no other file."""

_SHELLS = ("sh", "bash", "dash", "zsh", "fish")
_INTERPRETERS = ("node", "bun", "deno", "python", *_SHELLS)
_WRAPPERS = ("env", "timeout", "nice", "nohup", "sudo", "uv", "uvx", "pipx", "poetry", "xargs")
_NOT_AT_WORK = ("shell", "monitor", "teammate")
"""Background tasks, such as a dev server, that stay listed while the agent is idle."""


class PartlyReadError(ValueError):
    """Says that part of an agent's storage cannot be read, and holds the sessions that could."""

    def __init__(self, cause: str, sessions: "list[Session]") -> None:
        super().__init__(cause)
        self.sessions = sessions


class Source(Protocol):
    """Reads an agent's own storage, where its sessions can be found with no set-up."""

    def poll(self, roots: Sequence[Path]) -> "list[Session]":
        """Returns the sessions that ran in these folders. Cheap while nothing changes.

        Raises OSError or ValueError, with the cause, when the store cannot be read.
        """


class HookResult(NamedTuple):
    """What a hook prints, and the status with which it exits."""

    stdout: str = ""
    stderr: str = ""
    status: int = 0


class Agent(ABC):
    """One vendor's coding agent. Only the four abstract members are required."""

    @property
    @abstractmethod
    def name(self) -> str:
        """Its name in oa's commands, which is also the name of its package and of its program."""

    @property
    @abstractmethod
    def events(self) -> Mapping[str, Kind]:
        """The hook events that set-up asks for, and the kind of observation that each one is."""

    @abstractmethod
    def reporter(self, program: list[str]) -> "Hooks | OwnFile":
        """Returns the hooks, or the plugin, through which it reports. `program` starts oa."""

    @abstractmethod
    def command(self, prompt: str, board: Path, session: str | None = None) -> list[str]:
        """Returns what opens its own screen with a first prompt, in a new session or an old one.

        It never has a flag that skips permissions.
        """

    # Set-up

    json_may_have: "tuple[Extra, ...]" = ()
    """What it accepts in its settings beyond standard JSON."""
    after_setup = "Start a new session for this to take effect."
    """The closing words of `oa setup`."""
    hiding_files: tuple[str, ...] = ()
    """Instructions files of its own that, by existing, leave another such file unread."""

    def wiring(self, root: Path, program: list[str]) -> "list[Part]":
        """Returns everything that set-up adds to a project, apart from the instructions."""
        return [self.reporter(program)]

    def user_folder(self) -> Path:
        """Returns where it keeps the settings that hold for all of a user's repositories."""
        return Path.home() / f".{self.name}"

    def user_reporter(self, program: list[str]) -> "Hooks | OwnFile":
        """Returns `reporter` as it goes in the user's folder, calling `oa hook NAME --user`."""
        return self.reporter(program).for_user()

    def user_settings(self) -> "list[Part]":
        """Returns what else goes in the user's folder: never the MCP server or instructions."""
        return []

    def is_wired(self, root: Path) -> bool:
        return _is_in(root, self.reporter(["oa"]))

    def is_wired_for_user(self) -> bool:
        return _is_in(self.user_folder(), self.user_reporter(["oa"]))

    def instruction_files(self, root: Path) -> list[str]:
        """Names the files that it reads a project's instructions from, the preferred one first."""
        return ["AGENTS.md"]

    def extra_instructions(self, root: Path, paragraph: str) -> "list[Part]":
        """Returns where oa's paragraph goes if the project has none of `instruction_files`.

        It must not create a file that would hide the project's own instructions from any agent.
        """
        return []

    def hooks(
        self, file: str, program: list[str], timeout: int = 10, matchers: Mapping[str, str] = {}
    ) -> "Hooks":
        """Returns a hook for each of `events`, in the JSON form that most agents share."""
        from oa_tui.core.agents.wiring import Hooks

        command = shlex.join([*program, "hook", self.name])
        events = {event: matchers.get(event) for event in self.events}
        return Hooks(
            file, self.name, events, {"type": "command", "command": command, "timeout": timeout}
        )

    def waiting_hooks(self, program: list[str]) -> "list[Hooks]":
        """Returns the hooks that wait for the dashboard, which `--no-answers` leaves out."""
        return []

    def without_answers(self, file: str) -> "Setting | None":
        """Returns the setting by which set-up remembers `--no-answers`, in the hooks' own file."""
        return None

    def todo_tool_is_off(self, root: Path) -> bool:
        """Whether its settings leave it without its own TODO tool."""
        return False

    def obstacles(self, root: Path) -> list[str]:
        """Returns reasons of this agent's own why its hooks would not run."""
        return []

    def user_obstacles(self, root: Path) -> list[str]:
        """Returns the `obstacles` to the hooks in the user's folder."""
        return self.obstacles(root)

    def notes(self, root: Path, board: Path) -> list[str]:
        """Returns advice of this agent's own for working in `root`."""
        return []

    # Running it

    local_files: tuple[str, ...] = ()
    """The files and folders in a project that it reads, and that people often leave uncommitted."""
    caches: tuple[str, ...] = ()
    """The files that it makes in a project by itself, and makes again. A folder ends in `/`."""
    identity_variables: tuple[str, ...] = ()
    """The variables that tell its commands which session ran them. `*` stands for any text."""
    session_variable: str | None = None
    """The one of those that holds the session's id. Only a built-in agent's is read."""
    shell_variable: str | None = None
    """With no such id, one that is set in all its commands. Only a built-in agent's is read."""
    folder_variables: tuple[str, ...] = ()
    """The variables that move its own files. `oa tmux` passes them on, so none may be a secret."""
    worker_variables: tuple[str, ...] = ()
    """The variables by which a headless run finds its settings and signs in."""

    def headless_command(self, *, may_edit: bool, is_sandboxed: bool) -> list[str] | None:
        """Returns what reads a prompt from stdin and prints the answer, if it can be a worker.

        `model_options` and the person's own arguments may be added after it.
        """
        return None

    def model_options(self, model: str) -> list[str]:
        """Returns what chooses the model of a headless run. A name is never an option."""
        return [f"--model={model}"]

    def needs_structured_content(self, mcp_client: str) -> bool:
        """Whether this MCP client is its own, and fails on a result that is not a JSON object."""
        return False

    def variables_to_resume(self, prompt: str, session: str) -> dict[str, str]:
        """Returns what resuming a session needs beyond its command."""
        return {}

    # Answering it

    without_route = "There is no safe way to answer this from here."
    """What the dashboard says of a request when there is no route to the session."""
    has_a_mailbox_for_each_request = False
    """If so, its session's own mailbox takes messages alone."""

    def screen_reader(self) -> "ScreenReader | None":
        """Returns what reads its screen, if it can be answered by pressing keys."""
        return None

    def route(self, session: "LiveSession") -> "Route | None":
        """Returns the way to reach a session that has no mailbox open. By default that is keys."""
        from oa_tui.core.sessions.routes.keys import KeyPresses

        place, screen = session.summary.place, self.screen_reader()
        # A dead agent leaves its last picture behind, over a shell that would take the keys.
        is_alive = place.processes and all(map(processes.is_alive, place.processes))
        return KeyPresses(place.pane, screen) if screen and place.pane and is_alive else None

    def wait(self, project: "Project", payload: Json) -> HookResult:
        """Runs one of its `waiting_hooks`, which call `oa hook NAME --wait`."""
        raise ValueError(f"usage: oa hook {self.name} takes no --wait")

    # Its own records

    usage_marker = b""
    """Text that is in every line of its transcript that records tokens."""
    has_telling_title = False
    """Whether `read_title` can ever tell anything."""

    def source(self) -> Source | None:
        """Returns the reader of its own storage, if sessions can be found there."""
        return None

    def last_ending(self, transcript: str) -> Ending | None:
        """Returns the latest turn that was interrupted or failed."""
        return None

    def has_result(self, transcript: str, call: str) -> bool:
        """Whether its transcript shows that a tool call is over."""
        return False

    def spent(self, line: Json) -> "Spent | None":
        """Returns the tokens that a line of its transcript records."""
        return None

    def other_transcripts(self, transcript: str) -> list[str]:
        """Names the other files with a session's tokens: its subagents', and its earlier runs'."""
        return []

    def read_title(self, title: str, session: "Session") -> TitleSign | None:
        """Returns what the title of a session's pane says."""
        return None

    # Its hooks

    listening_events: tuple[str, ...] = ("SessionStart", "UserPromptSubmit", "PostToolUse")
    """The events whose hook's reply reaches the model."""
    limits = Limits()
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
            if seen.tool.lower() in EDIT_TOOLS:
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
        # A launcher may stand in front of the agent, and the person's screen dies with either.
        own = [caller]
        if (launcher := processes.find(caller.parent)) and self.is_launcher(launcher):
            own.append(launcher)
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

    def is_launcher(self, process: Process) -> bool:
        """Whether a process is the Node script that starts this agent's real program."""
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
