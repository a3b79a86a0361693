"""Claude Code: its hooks, its set-up, its transcripts and its commands."""

import json
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oa_tui.core.agents import payloads, records
from oa_tui.core.agents.agent import Agent, HookResult
from oa_tui.core.agents.claude import plans, tasklist
from oa_tui.core.agents.configfiles import in_force
from oa_tui.core.agents.hookreader import calling_process
from oa_tui.core.agents.payloads import objects, section, text
from oa_tui.core.agents.records import Spent
from oa_tui.core.base.filenames import real_path
from oa_tui.core.base.processes import Process
from oa_tui.core.project.paths import Project, locate
from oa_tui.core.sessions import usagelimits
from oa_tui.core.sessions.observation import Json, Limits, ListChange, Observation, Signal, Tools
from oa_tui.core.sessions.status import Ending

if TYPE_CHECKING:
    from oa_tui.core.agents.source import Source
    from oa_tui.core.agents.wiring import Hooks, Part, Setting
    from oa_tui.core.hosts.host import Picture
    from oa_tui.core.sessions.model import LiveSession

_INTERRUPTED = "[Request interrupted by user"
_FOOTER_LINES = 20
_SETTINGS = ".claude/settings.json"
_LOCAL_SETTINGS = ".claude/settings.local.json"
_WRITABLE = ("sandbox", "filesystem", "allowWrite")
_TODO_SWITCH = "CLAUDE_CODE_ENABLE_TODO_TOOLS"


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _setting(root: Path, *keys: str) -> Any:
    files = (root / _LOCAL_SETTINGS, root / _SETTINGS, home() / "settings.json")
    return in_force(files, *keys)


def _gave_its_pid(process: Process | None) -> bool:
    """Whether a process has named itself to this hook, as Claude Code does from 2.1.214."""
    return process is not None and str(process.pid) == os.environ.get("CLAUDE_PID")


def _sandbox_parts(root: Path) -> "list[Part]":
    """Lets sandboxed commands in a worktree write the board. That path is this machine's own."""
    from oa_tui.core.agents.wiring import ListItem

    board = str(locate(root).folder)
    allowed = in_force([root / _LOCAL_SETTINGS], *_WRITABLE)
    is_there = isinstance(allowed, list) and board in allowed
    if is_there or _setting(root, "sandbox", "enabled") is True:
        return [ListItem(_LOCAL_SETTINGS, _WRITABLE, board, "the board, for its sandbox")]
    return []


class Claude(Agent):
    name = "claude"
    tools = Tools(shell=("bash",), edit=("edit", "multiedit", "write"))
    local_files = (
        *(_LOCAL_SETTINGS, "CLAUDE.local.md"),
        *(".claude/skills", ".claude/agents", ".claude/commands"),
    )
    usage_marker = b'"usage"'
    events = {  # noqa: RUF012
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "tool_start",
        "PermissionRequest": "request",
        "Notification": "request",
        "PostToolUse": "tool_end",
        "PostToolUseFailure": "tool_end",
        "Stop": "stop",
        "StopFailure": "failure",
        "Interrupt": "interrupt",
        "SubagentStart": "start",
        "SubagentStop": "end",
        "TeammateIdle": "end",
        "SessionEnd": "end",
    }
    # It ends a turn by itself after eight, and oa would then never see the stall.
    limits = Limits(reply=10_000, sendings_on=7)
    question_tools = ("AskUserQuestion", plans.TOOL)
    after_setup = "Start a new Claude Code session, and approve the `oa` MCP server if it asks."
    without_route = "No hook waits. None does for a subagent, with oa closed, or with --no-answers."
    has_a_mailbox_for_each_request = True
    hiding_files = ("CLAUDE.md", "CLAUDE.local.md")
    project_variable = "CLAUDE_PROJECT_DIR"
    identity_variables = (
        "CLAUDECODE",
        "CLAUDE_ENV_FILE",
        "CLAUDE_PID",
        "CLAUDE_PROJECT_DIR",
        "CLAUDE_CODE_*SESSION*",
        "CLAUDE_CODE_AGENT_*",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_MESSAGING_*",
        "CLAUDE_CODE_SSE_PORT",
        "CLAUDE_CODE_TASK_LIST_ID",
        "CLAUDE_CODE_TEAM_*",
    )
    folder_variables = ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_PROJECT_DIR_NAME")
    worker_variables = (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_BASE_URL",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "CLAUDE_CONFIG_DIR",
    )

    def export_identity(self, session: str) -> None:
        """Claude Code sources this file before each shell command."""
        if path := os.environ.get("CLAUDE_ENV_FILE"):
            with suppress(OSError), open(path, "a") as file:
                file.write(f"export OA_ACTOR=claude OA_SESSION={shlex.quote(session)}\n")

    def is_program(self, process: Process) -> bool:
        return _gave_its_pid(process) or super().is_program(process)

    def has_sent(self, payload: Json) -> bool:
        """Every version names its transcript, and from 2.1.132 its session in a variable too."""
        if os.environ.get("CLAUDE_CODE_SESSION_ID") == payload["session_id"]:
            return True
        transcript = Path(os.path.expanduser(text(payload, "transcript_path")))
        if Path(real_path(transcript)).is_relative_to(real_path(home() / "projects")):
            return True
        caller = calling_process()
        return caller is not None and self.is_program(caller)

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        return tasklist.change_by(tool, given, response)

    def signal(self, payload: Json) -> Signal | None:
        if payload["hook_event_name"] == "TeammateIdle" and not text(payload, "agent_id"):
            return None  # It does not say whose turn has ended.
        if (signal := super().signal(payload)) is None:
            return None
        if signal.parent:
            return signal._replace(changes_parents_list=signal.seen.tool != "TodoWrite")
        if signal.seen.kind in ("prompt", "stop"):
            return signal._replace(change=tasklist.change_by_team(home(), signal.session))
        return signal

    def observe(self, seen: Observation, payload: Json) -> Observation | None:
        if payload.get("is_interrupt") is True:
            return seen._replace(kind="interrupt")
        if payload["hook_event_name"] == "Notification":
            return _notice(seen, payload)
        if seen.kind == "request" and text(payload, "tool_name") == "Bash":
            folder = text(payload, "cwd")
            own = self.session_folder(payload) or folder
            seen = seen._replace(folders=payloads.other_folder(folder, own))
        if seen.kind == "failure" and payload.get("error") == "rate_limit":
            said = text(payload, "last_assistant_message") or text(payload, "error_details")
            words = payloads.note(": ".join(filter(None, ["rate_limit", said])))
            return seen._replace(text=words, resets_at=usagelimits.time_named_in(said, seen.at))
        observed = super().observe(seen, payload)
        if observed and observed.kind == "request" and observed.tool == plans.TOOL:
            return plans.as_question(observed, section(payload, "tool_input"))
        return observed

    def reply(self, payload: Json, message: str, *, send_on: bool) -> Json:
        """It shows a block as an error, but before 2.1.163 nothing else sends it on."""
        must_block = send_on and not _gave_its_pid(calling_process())
        return super().reply(payload, message, send_on=must_block)

    def last_ending(self, transcript: str) -> Ending | None:
        for line in records.newest_first(transcript, _INTERRUPTED.encode()):
            content = section(line, "message").get("content")
            blocks = content if isinstance(content, list) else [{"text": content}]
            is_marker = any(text(section(b), "text").startswith(_INTERRUPTED) for b in blocks)
            if is_marker and line.get("type") == "user" and not line.get("isSidechain"):
                return Ending(records.time_of(line))
        return None

    def has_result(self, transcript: str, call: str) -> bool:
        for line in records.newest_first(transcript, call.encode()):
            blocks = objects(section(line, "message").get("content"))
            if any(block.get("tool_use_id") == call for block in blocks):
                return True
        return False

    def spent(self, line: Json) -> Spent | None:
        message, usage = section(line, "message"), section(line, "message", "usage")
        inputs = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        if line.get("forkedFrom") or not (sent := records.total(usage, *inputs)):
            return None
        output, model = records.total(usage, "output_tokens"), text(message, "model") or None
        context = None if line.get("isSidechain") else sent
        return Spent(text(message, "id"), records.time_of(line), sent, output, context, model=model)

    def other_transcripts(self, transcript: str) -> list[str]:
        folder = Path(transcript.removesuffix(".jsonl")) / "subagents"
        return [str(path) for path in folder.rglob("agent-*.jsonl")]

    def reporter(self, program: list[str]) -> "Hooks":
        # A program that borrows them may deny a call whose hook fails, as where oa is missing.
        return self.hooks(_SETTINGS, program)._replace(never_fails=True)

    def user_folder(self) -> Path:
        return home()

    def user_settings(self) -> "list[Part]":
        from oa_tui.core.agents.wiring import Setting

        return [Setting("settings.json", ("env", _TODO_SWITCH), "1", "TODO tool")]

    def wiring(self, root: Path, program: list[str]) -> "list[Part]":
        from oa_tui.core.agents.wiring import Setting

        return [
            self.reporter(program),
            Setting(_SETTINGS, ("env", _TODO_SWITCH), "1", "TODO tool"),
            self.mcp_server(".mcp.json", program, type="stdio"),
            *_sandbox_parts(root),
        ]

    def waiting_hooks(self, program: list[str]) -> "list[Hooks]":
        from oa_tui.core.agents.claude import waiting

        return waiting.hooks(self.hooks(_SETTINGS, program))

    def without_answers(self, file: str) -> "Setting":
        from oa_tui.core.agents.wiring import Setting

        return Setting(file, ("env", "OA_ANSWERS"), "0", "no answers")

    def wait(self, project: Project, payload: Json) -> HookResult:
        from oa_tui.core.agents.claude import waiting

        if os.environ.get("OA_ANSWERS") == "0":  # The user's own hooks may be the ones that run.
            return HookResult()
        signal, caller = self.signal(payload), calling_process()
        if signal and caller and self.is_program(caller) and waiting.has_a_screen(caller):
            return waiting.run(project, signal, payload)
        return HookResult()

    def edited_files(self, request: Observation, top: Path) -> list[str]:
        """The words of a request have the call's switches after its path."""
        path = re.sub(r'\n\nwith \{"replace_all": (true|false)\}\Z', "", request.text)
        return [path] if path == request.text or not os.path.lexists(request.text) else []

    def instruction_files(self, root: Path) -> list[str]:
        """Leaves out AGENTS.md, which only some versions and providers read."""
        return ["CLAUDE.md", ".claude/CLAUDE.md"]

    def extra_instructions(self, root: Path, paragraph: str) -> "list[Part]":
        from oa_tui.core.agents.wiring import Block

        return [Block(".claude/rules/oa.md", paragraph)]

    def todo_tool_is_off(self, root: Path) -> bool:
        switch = os.environ.get(_TODO_SWITCH) or _setting(root, "env", _TODO_SWITCH)
        return str(switch).lower() not in ("1", "true")

    def obstacles(self, root: Path) -> list[str]:
        if _setting(root, "disableAllHooks") is True:
            return ["disableAllHooks is set in its settings"]
        return []

    def command(self, prompt: str, board: Path, session: str | None = None) -> list[str]:
        resuming = ["--resume", session] if session else []
        settings = {"sandbox": {"filesystem": {"allowWrite": [str(board)]}}}
        return ["claude", "--settings", json.dumps(settings), *resuming, prompt]

    def headless_command(self, *, may_edit: bool, is_sandboxed: bool) -> list[str]:
        read_only = ["plan", "--tools=Read,Grep,Glob", "--strict-mcp-config"]
        mode = ["acceptEdits"] if may_edit else read_only
        return ["claude", "--print", "--permission-mode", *mode]

    def interrupt(self, session: "LiveSession") -> None:
        from oa_tui.core.sessions.routes.keys import escape_from_turn

        escape_from_turn(session.summary.place, _shows_a_turn)

    def source(self) -> "Source":
        from oa_tui.core.agents.claude.store import ClaudeStore

        return ClaudeStore(self, home())


def _shows_a_turn(picture: "Picture") -> bool:
    """Whether the end of its screen offers to interrupt, and has none of a dialog's choices."""
    end = "\n".join([line for line in picture.lines if line.strip()][-_FOOTER_LINES:]).lower()
    return "esc to interrupt" in end and not re.search(r"esc to cancel|❯ *\d+\. ", end)


def _notice(seen: Observation, payload: Json) -> Observation | None:
    """Reads a notification. Each comes some seconds after the thing that it tells of."""
    notice = text(payload, "notification_type") or "permission_prompt"
    if notice == "idle_prompt":
        return seen._replace(kind="idle")
    if notice in ("elicitation_dialog", "elicitation_url_dialog"):
        return payloads.question(seen, {"prompt": text(payload, "message")})
    if notice in ("elicitation_complete", "elicitation_response"):
        return seen._replace(kind="answered", asks="question")
    return payloads.permission(seen, "") if "permission" in notice else None


AGENT = Claude()
