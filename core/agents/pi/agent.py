"""pi. It has no hooks and no TODO tool, so an extension of ours gives it both."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oa_tui.core.agents import configfiles
from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.payloads import list_in, section, text
from oa_tui.core.sessions.observation import Json, ListChange, Tools

if TYPE_CHECKING:
    from oa_tui.core.agents.records import Spent
    from oa_tui.core.agents.wiring import OwnFile, Part
    from oa_tui.core.sessions.model import LiveSession


def _home() -> Path:
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or Path.home() / ".pi/agent").expanduser()


def _is_trusted(root: Path) -> bool:
    """Whether pi trusts a folder. The decision that is saved for the nearest folder counts."""
    saved = section(configfiles.lookup(_home() / "trust.json"))
    for folder in (root, *root.parents):
        if isinstance(decision := saved.get(str(folder)), bool):
            return decision
    return bool(configfiles.lookup(_home() / "settings.json", "defaultProjectTrust") == "always")


class Pi(Agent):
    name = "pi"
    tools = Tools(shell=("bash",), edit=("edit", "write"))
    usage_marker = b'"usage"'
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
        "SessionEnd": "end",
    }
    listening_events = ("UserPromptSubmit", "PostToolUse")
    question_tools = ("dialog",)
    after_setup = (
        "Restart pi, and trust this folder when asked: until then it does not load the extension."
    )
    local_files = (".pi/settings.json", ".pi/skills", ".pi/prompts", ".agents/skills")
    identity_variables = (
        "AI_AGENT",
        "PI_CODING_AGENT",
        "PI_MODEL",
        "PI_PROVIDER",
        "PI_REASONING_LEVEL",
        "PI_SESSION_FILE",
        "PI_SESSION_ID",
    )
    models_options = ("--list-models",)
    session_variable = "PI_SESSION_ID"
    folder_variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")
    worker_variables = (
        "ANTHROPIC_API_KEY",
        "GEMINI_API_KEY",
        "OPENAI_API_KEY",
        "OPENROUTER_API_KEY",
        "PI_CODING_AGENT_DIR",
    )

    def reporter(self, program: list[str]) -> "OwnFile":
        from oa_tui.core.agents.wiring import OwnFile

        source, purpose = Path(__file__).with_name("extension.js"), "extension, with a TODO tool"
        return OwnFile.script(".pi/extensions/oa.js", source, program, purpose)

    def user_folder(self) -> Path:
        return _home()

    def user_reporter(self, program: list[str]) -> "OwnFile":
        return self.reporter(program).script_for_user(self.name)

    def wiring(self, root: Path, program: list[str]) -> "list[Part]":
        # With any other exposure, only its scripts can call the tool.
        return [self.reporter(program), self.mcp_server(".pi/mcp.json", program, exposure="direct")]

    def instruction_files(self, root: Path) -> list[str]:
        return ["AGENTS.override.md", "AGENTS.md"]

    def extra_instructions(self, root: Path, paragraph: str) -> "list[Part]":
        """The extension reads this file. pi's own APPEND_SYSTEM.md would hide the user's."""
        from oa_tui.core.agents.wiring import Block

        return [Block(".pi/oa.md", paragraph)]

    def obstacles(self, root: Path) -> list[str]:
        if _is_trusted(root):
            return []
        return ["this folder is not trusted, so it loads no extension: start it here, and trust it"]

    def user_obstacles(self, root: Path) -> list[str]:
        return []

    def command(self, prompt: str, board: Path, session: str | None = None) -> list[str]:
        resuming = ["--session", session] if session else []
        return ["pi", *resuming, prompt]

    def headless_command(self, *, may_edit: bool, is_sandboxed: bool) -> list[str]:
        read_only = ["--tools", "read,grep,find,ls", "--no-mcp"]
        return ["pi", "--print", *([] if may_edit else read_only)]

    def scratch_options(self, program: str) -> list[str]:
        return ["--no-session"]

    def model_options(self, model: str) -> list[str]:
        """It refuses `--model=NAME`."""
        return ["--model", model.lstrip("-")]

    def models_in(self, listing: str) -> list[str]:
        """It prints a table that starts with the provider and the model."""
        rows = [line.split() for line in listing.splitlines()]
        if not rows or rows[0][:2] != ["provider", "model"]:
            return []
        return ["/".join(row[:2]) for row in rows[1:] if row]

    def interrupt(self, session: "LiveSession") -> None:
        from oa_tui.core.sessions.routes import mailbox

        mailbox.Mailbox(mailbox.folder_of(session.session_id)).interrupt()

    def spent(self, line: Json) -> "Spent | None":
        """A compaction or a tool can spend tokens too, but only a reply tells of the context."""
        from oa_tui.core.agents import records

        spender = section(line, "message") or line
        usage, at = section(spender, "usage"), records.time_of(line)
        sent = records.total(usage, "input", "cacheRead", "cacheWrite")
        if not sent:
            return None
        spent = records.Spent(text(line, "id"), at, sent, records.total(usage, "output"))
        if spender.get("role") != "assistant":
            return spent
        return spent._replace(context=sent, model=text(spender, "model") or None)

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        # The extension sends no input with a call that pi has refused.
        return list_in(given, "todos") if tool == "todo_write" and given else None


AGENT = Pi()
