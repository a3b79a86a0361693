"""GitHub Copilot CLI: its hooks, its set-up, its transcripts and its commands."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from oa_tui.core.agents import configfiles, records
from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.copilot import state
from oa_tui.core.agents.hookreader import calling_process
from oa_tui.core.agents.payloads import as_todos, section, text
from oa_tui.core.agents.records import Spent
from oa_tui.core.base import checkouts
from oa_tui.core.base.filenames import real_path
from oa_tui.core.sessions.observation import Json, Limits, Observation, Signal, Tools
from oa_tui.core.sessions.status import Ending

if TYPE_CHECKING:
    from oa_tui.core.agents.wiring import Hooks, Part
    from oa_tui.core.sessions.model import LiveSession
    from oa_tui.core.sessions.routes.route import Route
    from oa_tui.core.sessions.routes.screens import ScreenReader

_OWN_INSTRUCTIONS = ".github/copilot-instructions.md"
_MAY_CHANGE_THE_LIST = ("sql", "Agent", "read_agent")
"""A subagent writes to its parent's table, so that is also read when one hands its work back."""


def _is_trusted(root: Path) -> bool:
    if os.environ.get("COPILOT_ALLOW_ALL") == "true":
        return True
    files = (state.home() / "config.json", state.home() / "settings.json")
    listed = configfiles.in_force(files, "trustedFolders")
    folders = [f for f in listed if isinstance(f, str)] if isinstance(listed, list) else []
    return any(root.is_relative_to(real_path(folder)) for folder in folders)


class Copilot(Agent):
    name = "copilot"
    tools = Tools(shell=("bash",), edit=("edit", "write", "apply_patch"))
    usage_marker = b'"session.usage_record"'
    # Its `PermissionRequest` comes even for a call that a rule allows, so it is not among these.
    events = {  # noqa: RUF012
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "tool_start",
        "Notification": "request",
        "PostToolUse": "tool_end",
        "PostToolUseFailure": "tool_end",
        "PreCompact": "compact",
        "Stop": "stop",
        "SessionEnd": "end",
    }
    limits = Limits(sendings_on=8)
    borrows_hooks = True
    after_setup = (
        "Start a new session, and trust this folder when asked: until then it runs no hooks."
    )
    local_files = (".github/copilot/settings.local.json",)
    project_variable = "COPILOT_PROJECT_DIR"
    identity_variables = (
        "COPILOT_AGENT_SESSION_ID",
        "COPILOT_CLI",
        "COPILOT_CLI_BINARY_VERSION",
        "COPILOT_CLI_RESOLVED_DIST_DIR",
        "COPILOT_LOADER_PID",
        "COPILOT_PROJECT_DIR",
    )
    server_words = ("--acp", "--server", "--headless")
    session_variable = "COPILOT_AGENT_SESSION_ID"
    folder_variables = ("COPILOT_HOME",)
    worker_variables = (
        "COPILOT_GITHUB_TOKEN",
        "COPILOT_HOME",
        "COPILOT_MODEL",
        "COPILOT_PROVIDER_API_KEY",
        "COPILOT_PROVIDER_BASE_URL",
        "COPILOT_PROVIDER_TYPE",
    )

    def reporter(self, program: list[str]) -> "Hooks":
        # It denies a call whose hook fails, as each would for a teammate who has no oa.
        return self.hooks(".github/hooks/oa.json", program)._replace(never_fails=True)

    def user_folder(self) -> Path:
        return state.home()

    def user_reporter(self, program: list[str]) -> "Hooks":
        return self.reporter(program).for_user()._replace(file="hooks/oa.json")

    def wiring(self, root: Path, program: list[str]) -> "list[Part]":
        return [self.reporter(program), self.mcp_server(".github/mcp.json", program)]

    def instruction_files(self, root: Path) -> list[str]:
        return ["AGENTS.md", _OWN_INSTRUCTIONS]

    def extra_instructions(self, root: Path, paragraph: str) -> "list[Part]":
        from oa_tui.core.agents.wiring import Block

        return [Block(_OWN_INSTRUCTIONS, paragraph)]

    def obstacles(self, root: Path) -> list[str]:
        reasons = self.user_obstacles(root)
        if (checkout := checkouts.checkout_of(root)) and checkout.top != root:
            reasons.append(
                "it loads hooks only from the top of the repository: run `oa setup copilot --user`"
            )
        if not _is_trusted(root):
            reasons.append(
                "this folder is not trusted, so it runs no hooks: start it here, and trust it"
            )
        return reasons

    def user_obstacles(self, root: Path) -> list[str]:
        own = root / ".github/copilot"
        files = (own / "settings.local.json", own / "settings.json", state.home() / "settings.json")
        if configfiles.in_force(files, "disableAllHooks") is True:
            return ["disableAllHooks is set in its settings"]
        return []

    def command(self, prompt: str, board: Path, session: str | None = None) -> list[str]:
        resuming = ["--resume", session] if session else []
        return ["copilot", *resuming, "--interactive", prompt]

    def headless_command(self, *, may_edit: bool, is_sandboxed: bool) -> list[str]:
        if not may_edit:
            reading = "--available-tools=view,grep,rg,glob"
            permissions = ["--deny-tool=write", "--deny-tool=shell", reading]
        elif is_sandboxed:
            permissions = ["--allow-all-tools"]
        else:
            permissions = ["--allow-tool=write"]
        return ["copilot", *permissions, "--no-ask-user", "--silent"]

    def screen_reader(self) -> "ScreenReader":
        from oa_tui.core.agents.copilot.screen import CopilotScreen

        return CopilotScreen()

    def route(self, session: "LiveSession") -> "Route | None":
        from oa_tui.core.agents.copilot.screen import CopilotKeys

        return CopilotKeys(session.summary.place.pane) if super().route(session) else None

    def interrupt(self, session: "LiveSession") -> None:
        from oa_tui.core.agents.copilot.screen import CopilotKeys

        CopilotKeys(session.summary.place.pane).interrupt(session.summary.place)

    def last_ending(self, transcript: str) -> Ending | None:
        types = ("abort", "session.error", "session.usage_checkpoint")
        for event in state.events(transcript, *types):
            data = section(event, "data")
            if "agentId" in event:
                continue
            if event["type"] == "session.error":
                return Ending(records.time_of(event), records.cause(text(data, "message")))
            # Esc before the first reply takes the prompt back, and leaves only this sign.
            if event["type"] == "abort" or "rewind" in str(data.get("promptCacheBreakState")):
                return Ending(records.time_of(event))
        return None

    def has_result(self, transcript: str, call: str) -> bool:
        decisions = state.events(transcript, "permission.completed")
        return any(section(event, "data").get("requestId") == call for event in decisions)

    def spent(self, line: Json) -> Spent | None:
        if line.get("type") != "session.usage_record":
            return None
        usage, at = section(line, "data", "usage"), records.time_of(line)
        sent, output = records.total(usage, "inputTokens"), records.total(usage, "outputTokens")
        if "agentId" in line:  # A subagent has a context of its own.
            return Spent(text(line, "id"), at, sent, output)
        limit, model = records.total(usage, "maxPromptTokens"), text(usage, "model")
        return Spent(text(line, "id"), at, sent, output, sent, limit or None, model or None)

    def in_usual_shape(self, payload: Json) -> Json | None:
        """It names the session in two ways, and gives a subagent's events the subagent's id."""
        if not (text(payload, "transcript_path") or state.TRANSCRIPT).endswith(state.TRANSCRIPT):
            return None  # An editor has loaded the same hooks.
        names = ("parent_agent_id", "session_id", "sessionId")
        session = next(filter(None, (text(payload, name) for name in names)), "")
        transcript = state.transcript_of(session) if session else ""
        return payload | {"session_id": session, "transcript_path": transcript}

    def signal(self, payload: Json) -> Signal | None:
        event, session = payload["hook_event_name"], payload["session_id"]
        transcript, is_own = payload["transcript_path"], not payload.get("agent_id")
        if event == "Notification":
            return self._request(payload)
        if event == "SessionEnd" and (start := self._start_after_clear(payload)):
            return start
        if event == "Stop" and is_own:
            state.catch_up(payload)
            payload = payload | {
                "last_assistant_message": state.last_message(transcript),
                "background_tasks": [f"{session}.{s}" for s in state.subagents_at_work(transcript)],
            }
        signal = super().signal(payload)
        if signal and signal.seen.kind == "tool_end":  # A command may still be running.
            has_ended = signal.seen.failed or _exit_code(payload) is not None
            signal = signal._replace(tells_failure=has_ended)
        if signal and is_own and signal.seen.kind == "tool_end":
            rows = state.todos(session) if signal.seen.tool in _MAY_CHANGE_THE_LIST else None
            if rows is not None:
                return signal._replace(change=lambda _: as_todos(rows))
        if signal and is_own and event in ("SessionStart", "UserPromptSubmit"):
            # The clearing of a blank session may have fired no hook.
            return signal._replace(may_be_late=True, after_clear=True, may_replace=state.is_blank)
        return signal

    def _request(self, payload: Json) -> Signal | None:
        if payload.get("notification_type") != "permission_prompt":
            return None
        from oa_tui.core.agents.copilot import asking

        state.catch_up(payload)
        event = asking.shown_request(payload["transcript_path"], text(payload, "message"))
        if event is None:  # It does not wait for this hook, so the person can be quicker.
            return None
        signal = super().signal(payload | {"agent_id": text(event, "agentId")})
        return signal._replace(seen=asking.permission(signal.seen, event)) if signal else None

    def _start_after_clear(self, payload: Json) -> Signal | None:
        """Returns the start of the next session, of which its hooks tell only at the prompt."""
        caller, ending = calling_process(), payload["session_id"]
        session = state.successor(payload, caller.pid) if caller else None
        if not session:
            return None
        start = {"hook_event_name": "SessionStart", "source": "clear", "session_id": session}
        signal = super().signal(payload | start | {"transcript_path": state.transcript_of(session)})
        if signal is None:
            return None
        return signal._replace(
            can_listen=False,
            may_be_late=True,
            ends_another=True,
            may_replace=lambda other: other == ending or state.is_blank(other),
        )

    def observe(self, seen: Observation, payload: Json) -> Observation | None:
        observed = super().observe(seen, payload)
        if observed and observed.kind == "tool_start" and observed.tool == "AskUserQuestion":
            from oa_tui.core.agents.copilot import asking

            return asking.question(observed, section(payload, "tool_input"))
        return observed

    def has_failed(self, payload: Json) -> bool:
        return super().has_failed(payload) or bool(_exit_code(payload))

    def may_stop(self, payload: Json) -> bool:
        return super().may_stop(payload) or state.is_planning(payload["transcript_path"])

    def reply(self, payload: Json, message: str, *, send_on: bool) -> Json:
        if send_on:
            return super().reply(payload, message, send_on=True)
        return {"additionalContext": message}


def _exit_code(payload: Json) -> int | None:
    result = text(section(payload, "tool_result"), "text_result_for_llm")
    found = re.search(r"exit code (\d+)>$", result[-40:])
    return int(found[1]) if found else None


AGENT = Copilot()
