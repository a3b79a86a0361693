"""Claude Code: its hooks, its set-up, its transcripts and its commands."""

import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oa_tui.core.agents import payloads, records
from oa_tui.core.agents.agent import Agent, HookResult, Source
from oa_tui.core.agents.configfiles import in_force
from oa_tui.core.agents.payloads import text, whole_list
from oa_tui.core.agents.records import Spent, section
from oa_tui.core.sessions.observation import Json, ListChange, Observation
from oa_tui.core.sessions.status import Ending

if TYPE_CHECKING:
    from oa_tui.core.agents.wiring import Hooks, Part
    from oa_tui.core.project.paths import Project

_INTERRUPTED = "[Request interrupted by user"
_SETTINGS = ".claude/settings.json"
_TODO_SWITCH = "CLAUDE_CODE_ENABLE_TODO_TOOLS"


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _setting(root: Path, *keys: str) -> Any:
    files = (root / ".claude/settings.local.json", root / _SETTINGS, home() / "settings.json")
    return in_force(files, *keys)


class Claude(Agent):
    name = "claude"
    local_files = (
        *(".claude/settings.local.json", "CLAUDE.local.md"),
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
        "SubagentStart": "start",
        "SubagentStop": "end",
        "SessionEnd": "end",
    }
    question_tools = ("AskUserQuestion", "ExitPlanMode")
    after_setup = "Start a new Claude Code session, and approve the `oa` MCP server if it asks."
    without_route = (
        "No hook waits. That needs `oa setup claude --answers`, and oa open when it asks."
    )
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

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        answer = response if isinstance(response, dict) else {}
        if tool == "TodoWrite":
            return whole_list(given.get("todos"))
        if tool == "TaskCreate" and isinstance(task := answer.get("task"), dict) and "id" in task:
            subject = task.get("subject") or given.get("subject")
            return _task_change(str(task["id"]), {"subject": subject, "status": "pending"})
        if tool == "TaskUpdate" and answer.get("success", True) is True and "taskId" in given:
            return _task_change(str(given["taskId"]), given)
        if tool == "TaskList" and (listed := whole_list(answer.get("tasks") or None, "subject")):
            return _listed_change(listed([]))
        return None

    def observe(self, seen: Observation, payload: Json) -> Observation | None:
        if payload.get("is_interrupt") is True:
            return seen._replace(kind="interrupt")
        if payload["hook_event_name"] != "Notification":
            return super().observe(seen, payload)
        notice = text(payload, "notification_type") or "permission_prompt"
        if notice == "idle_prompt":  # The only hook that follows Esc.
            return seen._replace(kind="idle")
        if notice == "elicitation_dialog":
            return payloads.question(seen, {"prompt": text(payload, "message")})
        return payloads.permission(seen, "") if "permission" in notice else None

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
            content = section(line, "message").get("content")
            blocks = content if isinstance(content, list) else []
            if any(section(block).get("tool_use_id") == call for block in blocks):
                return True
        return False

    def spent(self, line: Json) -> Spent | None:
        message, usage = section(line, "message"), section(line, "message", "usage")
        inputs = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        if line.get("isSidechain") or not (sent := records.total(usage, *inputs)):
            return None
        output, model = records.total(usage, "output_tokens"), text(message, "model") or None
        return Spent(text(message, "id"), records.time_of(line), sent, output, sent, model=model)

    def reporter(self, program: list[str]) -> "Hooks":
        return self.hooks(_SETTINGS, program)

    def user_folder(self) -> Path:
        return home()

    def user_settings(self) -> "list[Part]":
        from oa_tui.core.agents.wiring import Setting

        return [Setting("settings.json", ("env", _TODO_SWITCH), "1", "TODO tool")]

    def wiring(self, root: Path, program: list[str]) -> "list[Part]":
        from oa_tui.core.agents.wiring import Setting

        server = {
            "type": "stdio",
            "command": program[0],
            "args": [*program[1:], "mcp", "--as", self.name],
        }
        return [
            self.reporter(program),
            Setting(_SETTINGS, ("env", _TODO_SWITCH), "1", "TODO tool"),
            Setting(".mcp.json", ("mcpServers", "oa"), server, "MCP server"),
        ]

    def waiting_hooks(self, program: list[str]) -> "list[Hooks]":
        usual = self.hooks(_SETTINGS, program)._replace(purpose="answers", option="--wait")
        hook = usual.hook | {"command": f"{usual.hook['command']} --wait"}
        return [
            usual._replace(events={"PermissionRequest": None}, hook=hook | {"timeout": 600}),
            usual._replace(
                events={"Stop": None}, hook=hook | {"timeout": 86400, "asyncRewake": True}
            ),
        ]

    def wait(self, project: "Project", payload: Json) -> HookResult:
        from oa_tui.core.agents.claude import waiting

        signal = self.signal(payload)
        return waiting.run(project, signal, payload) if signal else HookResult()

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
        return ["claude", *resuming, prompt]

    def headless_command(self, *, may_edit: bool, is_sandboxed: bool) -> list[str]:
        return ["claude", "--print", "--permission-mode", "acceptEdits" if may_edit else "plan"]

    def source(self) -> Source:
        from oa_tui.core.agents.claude.store import ClaudeStore

        return ClaudeStore(self, home())


def _task_change(task_id: str, given: Json) -> ListChange:
    """Returns the change that creates, edits or deletes one task of the incremental tools."""
    names = {"subject": "content", "status": "status"}
    fields = {ours: str(given[theirs]) for theirs, ours in names.items() if given.get(theirs)}

    def change(items: list[Json]) -> list[Json]:
        if all(item.get("id") != task_id for item in items):
            items = [*items, {"id": task_id, "content": f"Task {task_id}", "status": "pending"}]
        items = [item | fields if item.get("id") == task_id else item for item in items]
        return [item for item in items if item.get("status") != "deleted"]

    return change


def _listed_change(tasks: list[Json]) -> ListChange:
    """Returns the change to a listed set of tasks. It keeps completed ones that were left out."""
    listed = {task.get("id") for task in tasks}
    return lambda items: [
        *(i for i in items if i.get("status") == "completed" and i.get("id") not in listed),
        *tasks,
    ]


AGENT = Claude()
