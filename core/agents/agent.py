"""The abstract class that says what oa needs to know of a coding agent.

Each agent's package has a subclass of it. A hook imports that on every tool call, so it imports
anything heavy inside the method that needs it.
"""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from oa_tui.core.agents.hookreader import HookReader
from oa_tui.core.base import processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk
from oa_tui.core.sessions.observation import Json, Observation
from oa_tui.core.sessions.status import Ending, TitleSign

if TYPE_CHECKING:
    from oa_tui.core.agents.jsonc import Extra
    from oa_tui.core.agents.records import Spent
    from oa_tui.core.agents.source import Source
    from oa_tui.core.agents.wiring import Hooks, OwnFile, Part, Setting
    from oa_tui.core.hosts.host import Picture
    from oa_tui.core.project.paths import Project
    from oa_tui.core.sessions.model import LiveSession, Session
    from oa_tui.core.sessions.routes.route import Route
    from oa_tui.core.sessions.routes.screens import ScreenReader

PROSE = (".md", ".markdown", ".mdc", ".txt", "rules")
"""How the name of an instructions file ends. Set-up adds its paragraph to no other file."""


class HookResult(NamedTuple):
    """What a hook prints, and the status with which it exits."""

    stdout: str = ""
    stderr: str = ""
    status: int = 0


class Agent(HookReader):
    """One vendor's coding agent. It needs `name`, `events`, `reporter` and `command` alone."""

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
        import shlex

        from oa_tui.core.agents.wiring import Hooks

        command = shlex.join([*program, "hook", self.name])
        events = {event: matchers.get(event) for event in self.events}
        return Hooks(
            file, self.name, events, {"type": "command", "command": command, "timeout": timeout}
        )

    def mcp_server(
        self, file: str, program: list[str], key: str = "mcpServers", **more: str
    ) -> "Setting":
        """Returns oa's MCP server, in the form that most agents share."""
        from oa_tui.core.agents.wiring import Setting

        server = {**more, "command": program[0], "args": [*program[1:], "mcp", "--as", self.name]}
        return Setting(file, (key, "oa"), server, "MCP server")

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

    def headless_variables(self, *, may_edit: bool) -> dict[str, str]:
        """Returns the variables that `headless_command` needs."""
        return {}

    def scratch_options(self, program: str) -> list[str]:
        """Returns what a headless run needs in a folder that oa made, which is no repository."""
        return []

    def model_options(self, model: str) -> list[str]:
        """Returns what chooses its model. A name is never an option."""
        return [f"--model={model}"]

    models_options: tuple[str, ...] = ()
    """The arguments with which its program lists its models, if it can."""
    ignores_unknown_model = False
    """Whether it takes another model in place of one that it does not list, without a word."""

    def models_in(self, listing: str) -> list[str]:
        """Returns the names in what `models_options` printed."""
        return listing.split()

    def needs_structured_content(self, mcp_client: str) -> bool:
        """Whether this MCP client is its own, and fails on a result that is not a JSON object."""
        return False

    def variables_to_resume(self, prompt: str, session: str) -> dict[str, str]:
        """Returns what resuming a session needs beyond its command."""
        return {}

    # Stopping it

    server_words: tuple[str, ...] = ()
    """The arguments with which its program serves many sessions. oa never ends such a process."""

    def interrupt(self, session: "LiveSession") -> None:
        """Ends its turn, and the command that it runs. Raises OaError if it cannot."""
        from oa_tui.core.sessions.routes.route import unreachable

        raise unreachable(f"There is no safe way to interrupt {self.name} from here.")

    def end_in_server(self, session: "LiveSession") -> None:
        """Ends what a shared server runs for a session, which would outlive its screen."""

    # Answering it

    without_route = "There is no safe way to answer this from here."
    """What the dashboard says of a request when there is no route to the session."""
    has_a_mailbox_for_each_request = False
    """If so, its session's own mailbox takes messages alone."""
    commands_leave_its_sandbox = False
    """Whether a command that is allowed may leave its sandbox, though no request says so."""

    def edited_files(self, request: Observation, top: Path) -> list[str]:
        """Returns the absolute path of each file that an edit would change, or none if unsure.

        `top` is the top of its checkout.
        """
        return [request.text]

    def settings_files(self, root: Path) -> list[str]:
        """Names the files and folders in a project that instruct it, which no rule may edit."""
        parts = [*self.wiring(root, ["oa"]), *self.extra_instructions(root, "")]
        named = [*self.instruction_files(root), *self.hiding_files, *self.local_files]
        return [*(part.file for part in parts), *named]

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
    tells_limits_only_on_screen = False
    has_telling_title = False
    """Whether `read_title` can ever tell anything."""

    def source(self) -> "Source | None":
        """Returns the reader of its own storage, if sessions can be found there."""
        return None

    def last_ending(self, transcript: str) -> Ending | None:
        """Returns the latest turn that was interrupted or failed."""
        return None

    def limit_on_screen(self, picture: "Picture", since: float) -> Ending | None:
        """Returns the usage limit that its screen shows, if it `tells_limits_only_on_screen`."""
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


def _is_in(folder: Path, reporter: "Hooks | OwnFile") -> bool:
    try:
        return reporter.is_in((disk.read(folder / reporter.file) or b"").decode())
    except (OaError, ValueError):
        return False
