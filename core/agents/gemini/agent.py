"""Gemini CLI: its hooks, its set-up, its transcripts and its commands."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oa_tui.core.agents import configfiles, payloads, records
from oa_tui.core.agents.agent import PROSE, Agent
from oa_tui.core.agents.payloads import list_in, section, text
from oa_tui.core.agents.records import Spent
from oa_tui.core.base.filenames import real_path
from oa_tui.core.sessions import usagelimits
from oa_tui.core.sessions.observation import Json, ListChange, Observation, Signal, Tools
from oa_tui.core.sessions.status import Ending, TitleSign

if TYPE_CHECKING:
    from oa_tui.core.agents.wiring import Hooks, Part
    from oa_tui.core.hosts.host import Picture
    from oa_tui.core.sessions.model import LiveSession, Session
    from oa_tui.core.sessions.routes.route import Route
    from oa_tui.core.sessions.routes.screens import ScreenReader

_SETTINGS = ".gemini/settings.json"
_NO_ANSWER = "[no response text]"
"""Ends a turn's text after an API error."""
_TITLES: dict[str, TitleSign] = {"◇": "ready", "✦": "working", "✋": "asking"}


def _home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())


def _is_trusted(root: Path) -> bool:
    """Whether Gemini CLI trusts a folder. Of the rules that cover it, the longest counts."""
    if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    if configfiles.lookup(_home() / _SETTINGS, "security", "folderTrust", "enabled") is False:
        return True
    moved = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    rules = configfiles.lookup(Path(moved or _home() / ".gemini/trustedFolders.json"))
    for path in sorted(rules if isinstance(rules, dict) else (), key=len, reverse=True):
        folder = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if root.is_relative_to(real_path(folder)):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


class Gemini(Agent):
    name = "gemini"
    tools = Tools(shell=("run_shell_command",), edit=("write_file", "replace"))
    json_may_have = ("comments",)
    usage_marker = b'"tokens"'
    events = {  # noqa: RUF012
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "tool_start",
        "Notification": "request",
        "AfterTool": "tool_end",
        "PreCompress": "compact",
        "AfterAgent": "stop",
        "SessionEnd": "end",
    }
    listening_events = ("SessionStart", "BeforeAgent", "AfterTool")
    question_tools = ("ask_user",)
    subagent_tool = "invoke_agent"
    has_telling_title = True
    tells_limits_only_on_screen = True
    after_setup = (
        "Start a new session, and trust this folder when asked: until then it runs no hooks. "
        "Gemini CLI has its TODO tool only on Gemini 2 models; "
        "on others the instructions have it keep its list with `oa todo`."
    )
    project_variable = "GEMINI_PROJECT_DIR"
    identity_variables = (
        "GEMINI_CLI",
        "GEMINI_CLI_IN_SHELL",
        "GEMINI_SESSION_ID",
        "GEMINI_PROJECT_DIR",
        "GEMINI_CWD",
    )
    server_words = ("--acp", "--experimental-acp")
    shell_variable = "GEMINI_CLI"
    folder_variables = ("GEMINI_CLI_HOME",)
    worker_variables = ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GEMINI_CLI_HOME")

    def reporter(self, program: list[str]) -> "Hooks":
        # Its timeouts are in milliseconds. An `auto` compression comes before every request.
        return self.hooks(_SETTINGS, program, 10_000, {"PreCompress": "manual"})

    def user_folder(self) -> Path:
        return _home() / ".gemini"

    def wiring(self, root: Path, program: list[str]) -> "list[Part]":
        return [self.reporter(program), self.mcp_server(_SETTINGS, program)]

    def instruction_files(self, root: Path) -> list[str]:
        named = configfiles.in_force((root / _SETTINGS, _home() / _SETTINGS), "context", "fileName")
        listed = named if isinstance(named, list) else [named]
        names = [name.strip() for name in listed if isinstance(name, str) and name.strip()]
        return [*names, "GEMINI.md"]

    def extra_instructions(self, root: Path, paragraph: str) -> "list[Part]":
        from oa_tui.core.agents.instructions import hiding_files
        from oa_tui.core.agents.wiring import Block

        hiding = hiding_files()
        names = [n for n in self.instruction_files(root) if "/" not in n and n not in hiding]
        return [Block(next(n for n in names if n.lower().endswith(PROSE)), paragraph)]

    def obstacles(self, root: Path) -> list[str]:
        if _is_trusted(root):
            return []
        return ["this folder is not trusted, so it runs no hooks: start it here, and trust it"]

    def command(self, prompt: str, board: Path, session: str | None = None) -> list[str]:
        resuming = ["--resume", session] if session else []
        return ["gemini", *resuming, "--prompt-interactive", prompt]

    def headless_command(self, *, may_edit: bool, is_sandboxed: bool) -> list[str]:
        """With no screen, its plan mode approves its own exit. So a policy keeps it to reading."""
        if may_edit:
            return ["gemini", "--approval-mode=auto_edit"]
        policy = Path(__file__).with_name("read-only.toml")
        # A machine's own policies make it ignore the first, and a user's outrank the second.
        return [
            *("gemini", "--approval-mode=default"),
            *(f"--admin-policy={policy}", f"--policy={policy}"),
        ]

    def scratch_options(self, program: str) -> list[str]:
        return ["--skip-trust"]

    def needs_structured_content(self, mcp_client: str) -> bool:
        """Given none, it parses a result's text as that, and fails unless it is an object."""
        return mcp_client.startswith("gemini-cli")

    def screen_reader(self) -> "ScreenReader":
        from oa_tui.core.agents.gemini.screen import GeminiScreen

        return GeminiScreen()

    def interrupt(self, session: "LiveSession") -> None:
        from oa_tui.core.agents.gemini.screen import shows_a_turn
        from oa_tui.core.sessions.routes.keys import escape_from_turn

        escape_from_turn(session.summary.place, shows_a_turn)

    def route(self, session: "LiveSession") -> "Route | None":
        from oa_tui.core.agents.gemini.screen import GeminiKeys

        return GeminiKeys(session.summary.place.pane) if super().route(session) else None

    def limit_on_screen(self, picture: "Picture", since: float) -> Ending | None:
        from oa_tui.core.agents.gemini.screen import limit_dialog

        if not (lines := limit_dialog(picture)):
            return None
        return Ending(since, lines[0], usagelimits.time_named_in(" ".join(lines), since))

    def last_ending(self, transcript: str) -> Ending | None:
        for line in records.newest_first(transcript, b"Request cancelled.", b"[API Error"):
            if line.get("type") == "info" and line.get("content") == "Request cancelled.":
                return Ending(records.time_of(line))
            if line.get("type") == "error":
                return Ending(records.time_of(line), records.cause(text(line, "content")))
        return None

    def spent(self, line: Json) -> Spent | None:
        if line.get("type") != "gemini" or not (tokens := section(line, "tokens")):
            return None
        sent, output = records.total(tokens, "input"), records.total(tokens, "output", "thoughts")
        model = text(line, "model") or None
        return Spent(text(line, "id"), records.time_of(line), sent, output, sent, model=model)

    def other_transcripts(self, transcript: str) -> list[str]:
        """A chat's name ends in the start of the id by which its subagents' folder is named."""
        chat = Path(transcript)
        if not (found := re.fullmatch(r"session-.*-(\w{8})", chat.stem)):
            return []
        runs = chat.parent.glob(f"session-*-{found[1]}.jsonl")
        return [str(path) for path in (*runs, *chat.parent.glob(f"{found[1]}-*/*.jsonl"))]

    def read_title(self, title: str, session: "Session") -> TitleSign | None:
        return _TITLES.get(title[:1])

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        if tool != "write_todos" or (isinstance(response, dict) and response.get("error")):
            return None
        return list_in(given, "todos", "description")

    def has_failed(self, payload: Json) -> bool:
        response = section(payload, "tool_response")
        has_exit_code = re.search(r"^Exit Code: [1-9]", text(response, "llmContent"), re.MULTILINE)
        return bool(response.get("error") or has_exit_code)

    def signal(self, payload: Json) -> Signal | None:
        signal = super().signal(payload)
        if signal and signal.after_clear:  # It drops what this hook says.
            return signal._replace(can_listen=False)
        return signal

    def observe(self, seen: Observation, payload: Json) -> Observation | None:
        if seen.kind == "compact" and payload.get("trigger") != "manual":
            return None
        if seen.kind == "stop" and text(payload, "prompt_response").endswith(_NO_ANSWER):
            return seen._replace(kind="interrupt")  # The transcript has the error, if it was one.
        if seen.kind != "request":
            folder = text(section(payload, "tool_input"), "dir_path")
            seen = seen._replace(folders=payloads.other_folder(folder, text(payload, "cwd")))
            return super().observe(seen, payload)
        if payload.get("notification_type", "ToolPermission") != "ToolPermission":
            return None
        details = section(payload, "details")
        seen = seen._replace(diff=payloads.hunks_of(text(details, "fileDiff")))
        if details.get("type") == "ask_user":
            return payloads.question(seen._replace(tool="ask_user"), None)
        if details.get("type") == "sandbox_expansion":  # It would pass for the command itself.
            return payloads.permission(seen, "its latest command, in a wider sandbox")
        if command := text(details, "command"):
            call = {"tool_name": "run_shell_command", "tool_input": {"command": command}}
            return payloads.permission(payloads.tool_call(seen, call), command)
        return payloads.permission(seen, text(details, "filePath"))


AGENT = Gemini()
