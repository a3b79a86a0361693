"""How each agent words its hook payloads, where they differ."""

from typing import Any, NamedTuple

Json = dict[str, Any]


class Dialect(NamedTuple):
    agent: str
    prompt: str = "UserPromptSubmit"
    before_tool: str = "PreToolUse"
    after_tool: str = "PostToolUse"
    request: str = "PermissionRequest"
    answered: str = ""
    """The event that ends a request, if the end of the tool call does not."""
    stop: str = "Stop"
    last_message: str = "last_assistant_message"
    shell: str = "Bash"
    todo_tool: str = "TodoWrite"
    todo_list: str = "todos"
    todo_text: str = "content"
    greets_at_start: bool = True
    """Whether it is told its session id at the start, and not with its first prompt."""

    def shell_call(self, command: str) -> Json:
        return {"tool_name": self.shell, "tool_input": {"command": command}}

    def permission(self, command: str) -> Json:
        if self.agent == "gemini":
            return {"notification_type": "ToolPermission", "details": {"command": command}}
        if self.agent == "copilot":
            return {"notification_type": "permission_prompt", "message": f"Run command: {command}"}
        if self.agent == "pi":
            return {"tool_name": "dialog", "tool_input": {"prompt": command}}
        return self.shell_call(command)

    def todo_call(self, todos: list[dict[str, str]]) -> Json:
        items = [{self.todo_text: todo["content"], "status": todo["status"]} for todo in todos]
        return {"tool_name": self.todo_tool, "tool_input": {self.todo_list: items}}


CLAUDE = Dialect("claude")
OTHERS = (
    Dialect("codex", todo_tool="update_plan", todo_list="plan", todo_text="step"),
    Dialect("opencode", request="Notification", shell="bash", todo_tool="todowrite"),
    Dialect(
        "gemini",
        prompt="BeforeAgent",
        before_tool="BeforeTool",
        after_tool="AfterTool",
        request="Notification",
        stop="AfterAgent",
        last_message="prompt_response",
        shell="run_shell_command",
        todo_tool="write_todos",
        todo_text="description",
    ),
    Dialect("copilot", request="Notification", todo_tool="sql"),
    Dialect(
        "pi",
        request="Notification",
        shell="bash",
        answered="Answered",
        todo_tool="todo_write",
        greets_at_start=False,
    ),
)
