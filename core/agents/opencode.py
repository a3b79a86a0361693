"""OpenCode 1.x and 2.x. It has no command hooks, so a plugin of ours calls `oa hook` for it."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oa_tui.core.agents import payloads
from oa_tui.core.agents.agent import Agent, Source
from oa_tui.core.agents.layers import in_force
from oa_tui.core.agents.payloads import whole_list
from oa_tui.core.sessions.observation import Json, ListChange, Observation
from oa_tui.core.sessions.status import Screen

if TYPE_CHECKING:
    from oa_tui.core.agents.wiring import Part
    from oa_tui.core.sessions.model import Session

_CONFIG = "opencode.json"
_SWITCH = ("experimental", "todo")


def version_2_lacks_todo_tool(folder: Path) -> bool:
    user = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"
    return not in_force((place / _CONFIG for place in (folder, *folder.parents, user)), *_SWITCH)


class OpenCode(Agent):
    name = "opencode"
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
        "SessionEnd": "end",
    }
    question_tools = ("question",)
    has_telling_title = True
    after_setup = "Restart OpenCode to load the plugin."

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        return whole_list(given.get("todos")) if tool == "todowrite" else None

    def observe(self, seen: Observation, payload: Json) -> Observation | None:
        tokens = payload.get("tokens")
        if isinstance(tokens, list) and all(type(number) is int for number in tokens):
            seen = seen._replace(tokens=tuple(tokens[:4]))
        if seen.kind == "tool_start":  # A question is announced again, once it is on screen.
            return payloads.tool_call(seen, payload)
        return super().observe(seen, payload)

    def read_title(self, title: str, session: "Session") -> Screen | None:
        """The title is the bare name with no session open, and until a session has its own."""
        return "another session" if title == "OpenCode" and session.has_own_title else None

    def wiring(self, program: list[str]) -> "list[Part]":
        from oa_tui.core.agents.wiring import OwnFile, Setting

        plugin = Path(__file__).with_name("opencode_plugin.js").read_text("utf-8")
        server = {"type": "local", "command": [*program, "mcp", "--as", self.name]}
        return [
            OwnFile(".opencode/plugins/oa.js", plugin.replace('["oa"]', json.dumps(program), 1)),
            Setting(_CONFIG, _SWITCH, True),
            Setting(_CONFIG, ("mcp", "oa"), server),
        ]

    def source(self) -> Source:
        from oa_tui.core.agents.opencode_store import OpenCodeStore

        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
        return OpenCodeStore(data / "opencode", version_2_lacks_todo_tool)


AGENT = OpenCode()
