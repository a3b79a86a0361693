"""Gemini CLI."""

import re
from typing import TYPE_CHECKING, Any

from oa_tui.core.agents import payloads, records
from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.payloads import text, whole_list
from oa_tui.core.agents.records import Usage, section
from oa_tui.core.sessions.observation import Json, ListChange, Observation, Signal
from oa_tui.core.sessions.status import Ending, Screen

if TYPE_CHECKING:
    from oa_tui.core.agents.wiring import Part
    from oa_tui.core.sessions.model import Session

_SETTINGS = ".gemini/settings.json"
_NO_ANSWER = "[no response text]"
"""Ends a turn's text after an API error."""
_TITLES: dict[str, Screen] = {"◇": "ready", "✦": "working", "✋": "asking"}


class Gemini(Agent):
    name = "gemini"
    instructions = "GEMINI.md"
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
    after_setup = (
        "Start a new session. Gemini CLI has its TODO tool only on Gemini 2 models; "
        "on others the instructions have it keep its list with `oa todo`."
    )

    def wiring(self, program: list[str]) -> "list[Part]":
        from oa_tui.core.agents.wiring import Setting

        server = {"command": program[0], "args": [*program[1:], "mcp", "--as", self.name]}
        return [
            # Its timeouts are in milliseconds. An `auto` compression comes before every request.
            self.hooks(_SETTINGS, program, 10_000, {"PreCompress": "manual"}),
            Setting(_SETTINGS, ("mcpServers", "oa"), server),
        ]

    def last_ending(self, transcript: str) -> Ending | None:
        for line in records.newest_first(transcript, b"Request cancelled.", b"[API Error"):
            if line.get("type") == "info" and line.get("content") == "Request cancelled.":
                return Ending(records.time_of(line))
            if line.get("type") == "error":
                return Ending(records.time_of(line), records.cause(text(line, "content")))
        return None

    def usage(self, transcript: str) -> Usage | None:
        return records.added_up(
            (
                line.get("id"),
                records.total(tokens, "input"),
                records.total(tokens, "output", "thoughts"),
                line.get("model"),
            )
            for line in records.newest_first(transcript, b'"tokens"', within=None)
            if line.get("type") == "gemini" and (tokens := section(line, "tokens"))
        )

    def read_title(self, title: str, session: "Session") -> Screen | None:
        return _TITLES.get(title[:1])

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        if tool != "write_todos" or (isinstance(response, dict) and response.get("error")):
            return None
        return whole_list(given.get("todos"), "description")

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
            return super().observe(seen, payload)
        if payload.get("notification_type", "ToolPermission") != "ToolPermission":
            return None
        details = section(payload, "details")
        if details.get("type") == "ask_user":
            return payloads.question(seen._replace(tool="ask_user"), None)
        if command := text(details, "command"):
            call = {"tool_name": "run_shell_command", "tool_input": {"command": command}}
            return payloads.permission(payloads.tool_call(seen, call), command)
        return payloads.permission(seen, text(details, "filePath"))


AGENT = Gemini()
