"""Gemini CLI."""

from typing import Any

from oa_tui.core.agents.agent import Agent, Json, ListChange, whole_list
from oa_tui.core.agents.wiring import Part, Setting

_SETTINGS = ".gemini/settings.json"


class Gemini(Agent):
    name = "gemini"
    instructions = "GEMINI.md"
    events = {  # noqa: RUF012
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "AfterTool": "tool",
        "Notification": "waiting",
        "AfterAgent": "stop",
        "SessionEnd": "end",
    }
    after_setup = (
        "Start a new session. Gemini CLI has its TODO tool only on Gemini 2 models; "
        "on others the instructions have it keep its list with `oa todo`."
    )

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        failed = isinstance(response, dict) and response.get("error")
        return (
            whole_list(given.get("todos"), "description")
            if tool == "write_todos" and not failed
            else None
        )

    def wiring(self, program: list[str]) -> list[Part]:
        server = {"command": program[0], "args": [*program[1:], "mcp", "--as", self.name]}
        # Its timeouts are in milliseconds.
        return [
            self.hooks(_SETTINGS, program, 10_000),
            Setting(_SETTINGS, ("mcpServers", "oa"), server),
        ]


AGENT = Gemini()
