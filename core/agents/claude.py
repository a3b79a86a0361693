"""Claude Code."""

import os
from pathlib import Path
from typing import Any

from oa_tui.core.agents.agent import Agent, Json, ListChange, Source, whole_list
from oa_tui.core.agents.wiring import Part, Setting, in_force

_SETTINGS = ".claude/settings.json"
_SWITCH = "CLAUDE_CODE_ENABLE_TODO_TOOLS"


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _settings(root: Path, *keys: str) -> Any:
    files = (root / ".claude/settings.local.json", root / _SETTINGS, home() / "settings.json")
    return in_force(files, *keys)


class Claude(Agent):
    name = "claude"
    instructions = "CLAUDE.md"
    events = {  # noqa: RUF012
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "waiting",
        "PostToolUse": "tool",
        "Notification": "waiting",
        "Stop": "stop",
        "StopFailure": "failed",
        "SubagentStop": "end",
        "SessionEnd": "end",
    }
    after_setup = "Start a new Claude Code session, and approve the `oa` MCP server when it asks."

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        answer = response if isinstance(response, dict) else {}
        if tool == "TodoWrite":
            return whole_list(given.get("todos"))
        if tool == "TaskCreate" and isinstance(task := answer.get("task"), dict) and "id" in task:
            subject = task.get("subject") or given.get("subject")
            return _setting(str(task["id"]), {"subject": subject, "status": "pending"})
        if tool == "TaskUpdate" and answer.get("success", True) is True and "taskId" in given:
            return _setting(str(given["taskId"]), given)
        if tool == "TaskList" and (listed := whole_list(answer.get("tasks") or None, "subject")):
            return _listing(listed([]))
        return None

    def wiring(self, program: list[str]) -> list[Part]:
        server = {
            "type": "stdio",
            "command": program[0],
            "args": [*program[1:], "mcp", "--as", self.name],
        }
        return [
            self.hooks(_SETTINGS, program, matchers={"PreToolUse": "AskUserQuestion|ExitPlanMode"}),
            Setting(_SETTINGS, ("env", _SWITCH), "1"),
            Setting(".mcp.json", ("mcpServers", "oa"), server),
        ]

    def todo_tool_is_off(self, root: Path) -> bool:
        return str(os.environ.get(_SWITCH) or _settings(root, "env", _SWITCH)).lower() not in (
            "1",
            "true",
        )

    def obstacles(self, root: Path) -> list[str]:
        return ["disableAllHooks is set in its settings"] * (
            _settings(root, "disableAllHooks") is True
        )

    def source(self) -> Source:
        from oa_tui.core.agents.claude_store import ClaudeStore

        return ClaudeStore(self, home())


def _setting(task_id: str, given: Json) -> ListChange:
    """One task of the incremental tools is created, changed or deleted."""
    names = {"subject": "content", "status": "status"}
    fields = {ours: str(given[theirs]) for theirs, ours in names.items() if given.get(theirs)}

    def change(items: list[Json]) -> list[Json]:
        if all(item.get("id") != task_id for item in items):
            items = [*items, {"id": task_id, "content": f"Task {task_id}", "status": "pending"}]
        items = [item | fields if item.get("id") == task_id else item for item in items]
        return [item for item in items if item["status"] != "deleted"]

    return change


def _listing(tasks: list[Json]) -> ListChange:
    """Claude Code forgets completed tasks, and we do not."""
    listed = {task.get("id") for task in tasks}
    return lambda items: [
        *(i for i in items if i["status"] == "completed" and i.get("id") not in listed),
        *tasks,
    ]


AGENT = Claude()
