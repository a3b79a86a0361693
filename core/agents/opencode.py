"""OpenCode 1.x and 2.x. It has no command hooks, so a plugin of ours calls `oa hook` for it."""

import json
import os
from pathlib import Path
from typing import Any

from oa_tui.core.agents.agent import Agent, Json, ListChange, Source, whole_list
from oa_tui.core.agents.wiring import OwnFile, Part, Setting, in_force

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
        "PostToolUse": "tool",
        "Notification": "waiting",
        "Stop": "stop",
        "StopFailure": "failed",
        "SessionEnd": "end",
    }
    after_setup = "Restart OpenCode to load the plugin."

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        return whole_list(given.get("todos")) if tool == "todowrite" else None

    def wiring(self, program: list[str]) -> list[Part]:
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
