"""Codex CLI."""

import os
from pathlib import Path
from typing import Any

from oa_tui.core.agents.agent import Agent, Json, ListChange, whole_list
from oa_tui.core.agents.wiring import Part, Setting, in_force, lookup

_HOOKS, _CONFIG = ".codex/hooks.json", ".codex/config.toml"
_SWITCH = ("tools", "update_plan", "enabled")
_TRUST = "trust this project, then run /hooks in Codex and trust oa's hooks"


def _user_config() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"


class Codex(Agent):
    name = "codex"
    events = {  # noqa: RUF012
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PermissionRequest": "waiting",
        "PostToolUse": "tool",
        "Stop": "stop",
        "SubagentStop": "end",
        "SessionEnd": "end",
    }
    after_setup = f"Codex skips hooks until you trust them, which only you can do: {_TRUST}."

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        return whole_list(given.get("plan"), "step") if tool == "update_plan" else None

    def wiring(self, program: list[str]) -> list[Part]:
        server = {"command": program[0], "args": [*program[1:], "mcp", "--as", self.name]}
        return [
            # With a longer one, Codex shows an error at the start of every session.
            self.hooks(_HOOKS, program)._replace(timeouts={"SessionEnd": 3}),
            Setting(_CONFIG, _SWITCH, True),
            Setting(_CONFIG, ("mcp_servers", "oa"), server),
        ]

    def todo_tool_is_off(self, root: Path) -> bool:
        return not in_force((root / _CONFIG, _user_config()), *_SWITCH)

    def obstacles(self, root: Path) -> list[str]:
        trusted = lookup(_user_config(), "hooks", "state") or ()
        if any(key.startswith(f"{root / _HOOKS}:post_tool_use:") for key in trusted):
            return []
        return [f"its hooks are not trusted yet: {_TRUST}"]


AGENT = Codex()
