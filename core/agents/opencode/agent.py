"""OpenCode 1.x and 2.x. It has no command hooks, so a plugin of ours calls `oa hook` for it."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oa_tui.core.agents import payloads
from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.configfiles import in_force, lookup
from oa_tui.core.agents.payloads import list_in
from oa_tui.core.base.files import jsontext
from oa_tui.core.sessions import usagelimits
from oa_tui.core.sessions.observation import Json, ListChange, Observation, Tools
from oa_tui.core.sessions.status import TitleSign

if TYPE_CHECKING:
    from oa_tui.core.agents.source import Source
    from oa_tui.core.agents.wiring import OwnFile, Part
    from oa_tui.core.sessions.model import LiveSession, Session

_CONFIGS = ("opencode.jsonc", "opencode.json")
"""It merges the two, and the first outranks the second."""
_OUR_INSTRUCTIONS = ".opencode/oa.md"
_READER, _SETTINGS_VARIABLE = "oa-reader", "OPENCODE_CONFIG_CONTENT"
_TODO_SWITCH = ("experimental", "todo")


def _user_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"


def version_2_lacks_todo_tool(folder: Path) -> bool:
    user = _user_folder()
    files = (place / name for place in (folder, *folder.parents, user) for name in _CONFIGS)
    return not in_force(files, *_TODO_SWITCH)


def _config(root: Path) -> str:
    """Names the settings file that set-up has edited before, or else the one that it should."""
    present = [name for name in _CONFIGS if (root / name).exists()]
    edited = [name for name in present if lookup(root / name, "mcp", "oa")]
    return (edited or present or ["opencode.json"])[0]


class OpenCode(Agent):
    name = "opencode"
    tools = Tools(shell=("bash", "shell"), edit=("edit", "multiedit", "write", "apply_patch"))
    events = {  # noqa: RUF012
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "tool_start",
        "Notification": "request",
        "Answered": "answered",
        "PostToolUse": "tool_end",
        "PostCompact": "compact",
        "Stop": "stop",
        "StopFailure": "failure",
        "Interrupt": "interrupt",
        "Idle": "idle",
        "Spent": "spend",
        "SessionEnd": "end",
    }
    question_tools = ("question",)
    has_telling_title = True
    json_may_have = ("comments", "trailing commas")
    after_setup = "Restart OpenCode to load the plugin."
    caches = (
        ".opencode/node_modules/",
        ".opencode/.gitignore",
        ".opencode/package.json",
        ".opencode/package-lock.json",
        ".opencode/bun.lock",
    )
    identity_variables = ("OPENCODE", "OPENCODE_PID", "OPENCODE_SESSION_ID")
    server_words = ("serve", "web", "acp")
    models_options = ("models",)
    ignores_unknown_model = True
    folder_variables = ("OPENCODE_DB",)
    worker_variables = (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_BASE_URL",
        "OPENAI_API_KEY",
        "OPENAI_BASE_URL",
        "OPENCODE_API_KEY",
        "OPENCODE_CONFIG",
        "OPENCODE_CONFIG_DIR",
    )

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        return list_in(given, "todos") if tool == "todowrite" else None

    def observe(self, seen: Observation, payload: Json) -> Observation | None:
        tokens = payload.get("tokens")
        if isinstance(tokens, list) and all(type(number) is int for number in tokens):
            seen = seen._replace(tokens=tuple(tokens[:4]))
        if seen.kind == "failure" and type(retry := payload.get("retry_at")) is int:
            seen = seen._replace(resets_at=usagelimits.believable(retry / 1000, seen.at))
        if seen.kind == "tool_start":  # A question is announced again, once it is on screen.
            return payloads.tool_call(seen, payload)
        if seen.kind == "request" and isinstance(folders := payload.get("folders"), list):
            diff = payloads.hunks_of(payloads.text(payload, "diff"))
            seen = seen._replace(folders=tuple(map(str, folders)), diff=diff)
        return super().observe(seen, payload)

    def read_title(self, title: str, session: "Session") -> TitleSign | None:
        """The title is the bare name with no session open, and until a session has its own."""
        return "another session" if title == "OpenCode" and session.has_own_title else None

    def reporter(self, program: list[str]) -> "OwnFile":
        from oa_tui.core.agents.wiring import OwnFile

        source = Path(__file__).with_name("plugin.js")
        return OwnFile.script(".opencode/plugins/oa.js", source, program, "plugin")

    def settings_files(self, root: Path) -> list[str]:
        return [*super().settings_files(root), *_CONFIGS, "tui.json", "tui.jsonc", "CONTEXT.md"]

    def edited_files(self, request: Observation, top: Path) -> list[str]:
        """A patch names its files from the top, with commas. Its diff heads all but the first."""
        names = request.text.split(", ")
        if len(names) != 1 + request.diff.count("\nIndex: "):
            return []
        return [os.path.join(top, name) for name in names]

    def user_folder(self) -> Path:
        return _user_folder()

    def user_reporter(self, program: list[str]) -> "OwnFile":
        plugin = self.reporter(program).script_for_user(self.name)
        return plugin._replace(content=plugin.content.replace('id: "oa"', 'id: "oa-user"'))

    def user_settings(self) -> "list[Part]":
        from oa_tui.core.agents.wiring import Setting

        return [Setting(_config(_user_folder()), _TODO_SWITCH, True, "TODO tool")]

    def wiring(self, root: Path, program: list[str]) -> "list[Part]":
        from oa_tui.core.agents.wiring import Setting

        server = {"type": "local", "command": [*program, "mcp", "--as", self.name]}
        return [
            self.reporter(program),
            Setting(_config(root), _TODO_SWITCH, True, "TODO tool"),
            Setting(_config(root), ("mcp", "oa"), server, "MCP server"),
        ]

    def extra_instructions(self, root: Path, paragraph: str) -> "list[Part]":
        from oa_tui.core.agents.wiring import Block, ListItem

        return [
            Block(_OUR_INSTRUCTIONS, paragraph),
            ListItem(_config(root), ("instructions",), _OUR_INSTRUCTIONS, "instructions"),
        ]

    def command(self, prompt: str, board: Path, session: str | None = None) -> list[str]:
        return ["opencode", "--session", session] if session else ["opencode", "--prompt", prompt]

    def headless_command(self, *, may_edit: bool, is_sandboxed: bool) -> list[str]:
        return ["opencode", "run", "--agent", "build" if may_edit else _READER]

    def headless_variables(self, *, may_edit: bool) -> dict[str, str]:
        """Defines an agent that only reads. Its own `plan` can write through the shell."""
        read = {"*": "allow", "*.env": "deny", "*.env.*": "deny"}  # As its own agents have it.
        permission = {"*": "deny", "read": read, "grep": "allow", "glob": "allow"}
        own = jsontext.object_in(os.fsencode(os.environ.get(_SETTINGS_VARIABLE, ""))) or {}
        reader = {_READER: {"mode": "primary", "permission": permission}}
        settings = own | {"agent": payloads.section(own, "agent") | reader}
        return {} if may_edit else {_SETTINGS_VARIABLE: json.dumps(settings)}

    def scratch_options(self, program: str) -> list[str]:
        """Version 2 would use a shared server, which lacks our variables and outlives the run."""
        import subprocess

        asked = [program, "run", "--help"]
        with suppress(subprocess.TimeoutExpired):
            done = subprocess.run(asked, cwd="/", input=b"", capture_output=True, timeout=60)
            if b"--standalone" not in done.stdout + done.stderr:
                return []
        return ["--standalone"]

    def variables_to_resume(self, prompt: str, session: str) -> dict[str, str]:
        return {"OA_RESUMED": json.dumps({"id": session, "text": prompt})}

    def interrupt(self, session: "LiveSession") -> None:
        from oa_tui.core.sessions.routes import mailbox
        from oa_tui.core.sessions.routes.route import unreachable

        if not (folder := mailbox.folder_of(session.session_id)).is_dir():
            raise unreachable("This OpenCode takes no orders from oa. Version 2 never does.")
        mailbox.Mailbox(folder).interrupt()

    def source(self) -> "Source":
        from oa_tui.core.agents.opencode.store import OpenCodeStore

        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
        return OpenCodeStore(data / "opencode", version_2_lacks_todo_tool)


AGENT = OpenCode()
