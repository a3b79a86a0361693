"""Codex CLI: its hooks, its set-up, its transcripts and its commands."""

import os
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oa_tui.core.agents import configfiles, payloads, records
from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.hookreader import calling_process
from oa_tui.core.agents.payloads import list_in, section, text
from oa_tui.core.agents.records import Spent
from oa_tui.core.base import checkouts, processes
from oa_tui.core.base.processes import Process
from oa_tui.core.hosts.current import HOST
from oa_tui.core.sessions import usagelimits
from oa_tui.core.sessions.observation import (
    Json,
    Kind,
    ListChange,
    Observation,
    Place,
    Signal,
    Tools,
)
from oa_tui.core.sessions.status import Ending, TitleSign

if TYPE_CHECKING:
    from oa_tui.core.agents.codex.daemon import CodexDaemon
    from oa_tui.core.agents.wiring import Hooks, Part
    from oa_tui.core.sessions.model import LiveSession, Session
    from oa_tui.core.sessions.routes.route import Route
    from oa_tui.core.sessions.routes.screens import ScreenReader

_HOOKS, _CONFIG = ".codex/hooks.json", ".codex/config.toml"
_TODO_SWITCH = ("tools", "update_plan", "enabled")
_TITLE_SETTING = ("tui", "terminal_title")
_INSTRUCTIONS = "developer_instructions"
_TRUST = "trust this project, then run /hooks in Codex and trust oa's hooks"
_TITLE = ["activity", "thread-title", "project", "thread-id"]
"""Codex's usual title, and the only sign of which pane shows which thread."""
_TITLE_PURPOSE = "tui.terminal_title (to tell its panes apart)"
_THREAD_IN_TITLE = r"(?:^|\| |\s)([0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f-]{10,})(?:\.\.\.)?\s*$"
_AT_LIMIT = "usage_limit_exceeded"
_LONG_TURN = 32 << 20


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _user_config() -> Path:
    return home() / "config.toml"


def _setting(root: Path, *keys: str) -> Any:
    return configfiles.in_force((root / _CONFIG, _user_config()), *keys)


def _settings_to_add(root: Path, file: str) -> "list[Part]":
    """Switches the TODO tool on, and sets the title unless the person's own names the thread."""
    from oa_tui.core.agents.wiring import Setting

    parts: list[Part] = [Setting(file, _TODO_SWITCH, True, "TODO tool")]
    title = _setting(root, *_TITLE_SETTING)
    has_own_title = isinstance(title, list) and title[-1:] == ["thread-id"] and title != _TITLE
    if not has_own_title:
        parts.append(Setting(file, _TITLE_SETTING, _TITLE, _TITLE_PURPOSE))
    return parts


def _untrusted(hooks: Path) -> list[str]:
    trusted = configfiles.lookup(_user_config(), "hooks", "state") or ()
    if any(key.startswith(f"{hooks}:post_tool_use:") for key in trusted):
        return []
    return [f"its hooks are not trusted yet: {_TRUST}"]


def _hooks_root(root: Path) -> Path:
    """Returns the folder whose hooks run. For a worktree, Codex takes the main checkout's."""
    checkout = checkouts.checkout_of(root)
    if checkout and checkout.main:
        return checkout.main / root.relative_to(checkout.top)
    return root


class Codex(Agent):
    name = "codex"
    tools = Tools(shell=("bash", "shell", "exec_command"), edit=("apply_patch",))
    local_files = ("AGENTS.override.md", ".agents/skills")
    usage_marker = b'token_usage"'
    events = {  # noqa: RUF012
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "tool_start",
        "PermissionRequest": "request",
        "PostToolUse": "tool_end",
        "PostCompact": "compact",
        "Interrupt": "interrupt",
        "Stop": "stop",
        "SubagentStart": "start",
        "SubagentStop": "end",
        "SessionEnd": "end",
    }
    question_tools = ("request_user_input",)
    has_telling_title = True
    commands_leave_its_sandbox = True
    after_setup = f"Codex skips hooks until you trust them, which only you can do: {_TRUST}."
    hiding_files = ("AGENTS.override.md",)
    identity_variables = ("CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_SANDBOX*")
    server_words = ("app-server", "mcp-server")
    session_variable = "CODEX_THREAD_ID"
    folder_variables = ("CODEX_HOME",)
    worker_variables = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "CODEX_API_KEY", "CODEX_HOME")

    def reporter(self, program: list[str]) -> "Hooks":
        # With longer ones, Codex shows an error at the start of every session.
        return self.hooks(_HOOKS, program)._replace(timeouts={"SessionEnd": 3, "Interrupt": 3})

    def user_folder(self) -> Path:
        return home()

    def user_settings(self) -> "list[Part]":
        return _settings_to_add(home(), "config.toml")

    def wiring(self, root: Path, program: list[str]) -> "list[Part]":
        return [
            self.reporter(program),
            *_settings_to_add(root, _CONFIG),
            self.mcp_server(_CONFIG, program, "mcp_servers"),
        ]

    def instruction_files(self, root: Path) -> list[str]:
        return ["AGENTS.override.md", "AGENTS.md"]

    def extra_instructions(self, root: Path, paragraph: str) -> "list[Part]":
        from oa_tui.core.agents.wiring import BlockInSetting

        is_in_project = configfiles.lookup(root / _CONFIG, _INSTRUCTIONS) is not None
        if not is_in_project and configfiles.lookup(_user_config(), _INSTRUCTIONS):
            return []  # The project's value would replace the user's.
        return [BlockInSetting(_CONFIG, _INSTRUCTIONS, paragraph)]

    def todo_tool_is_off(self, root: Path) -> bool:
        return not _setting(root, *_TODO_SWITCH)

    def obstacles(self, root: Path) -> list[str]:
        main = _hooks_root(root)
        if not self.is_wired(main):
            return [f"it takes a worktree's hooks from {main}: run `oa setup codex` there too"]
        return _untrusted(main / _HOOKS)

    def user_obstacles(self, root: Path) -> list[str]:
        return _untrusted(home() / "hooks.json")

    def notes(self, root: Path, board: Path) -> list[str]:
        listed = _setting(root, "sandbox_workspace_write", "writable_roots")
        writable = [str(root)]
        if isinstance(listed, list):
            writable += map(str, listed)
        has_no_sandbox = _setting(root, "sandbox_mode") == "danger-full-access"
        if has_no_sandbox or any(map(board.is_relative_to, writable)):
            return []
        command = shlex.join(["codex", "--add-dir", str(board)])
        return [f"its sandbox cannot write the board from this worktree: start it as `{command}`"]

    def command(self, prompt: str, board: Path, session: str | None = None) -> list[str]:
        if session:
            return ["codex", "resume", "--add-dir", str(board), session, prompt]
        return ["codex", "--add-dir", str(board), prompt]

    def headless_command(self, *, may_edit: bool, is_sandboxed: bool) -> list[str]:
        if is_sandboxed:  # Its own sandbox cannot start inside ours, which already confines it.
            return ["codex", "exec", "--sandbox", "danger-full-access"]
        read_only = ["read-only", "--ignore-rules"]  # What a rule allows runs outside the sandbox.
        return ["codex", "exec", "--sandbox", *(["workspace-write"] if may_edit else read_only)]

    def scratch_options(self, program: str) -> list[str]:
        return ["--skip-git-repo-check", "--ephemeral"]

    def screen_reader(self) -> "ScreenReader":
        from oa_tui.core.agents.codex.screen import CodexScreen

        return CodexScreen()

    def route(self, session: "LiveSession") -> "Route | None":
        """Prefers the daemon to keys, for a session that runs under it."""
        return _daemon_of(session) or super().route(session)

    def interrupt(self, session: "LiveSession") -> None:
        from oa_tui.core.agents.codex import screen

        if daemon := _daemon_of(session):
            daemon.interrupt()
        else:
            screen.interrupt(session.summary.place)

    def end_in_server(self, session: "LiveSession") -> None:
        if daemon := _daemon_of(session):
            daemon.interrupt()

    def last_ending(self, transcript: str) -> Ending | None:
        for line in records.newest_first(transcript, b'"turn_aborted"', b'"task_complete"'):
            event = section(line, "payload")
            if event.get("type") == "turn_aborted":
                return Ending(records.time_of(line))
            if event.get("type") == "task_complete":
                if error := text(section(event, "error"), "message"):
                    at, kind = (
                        records.time_of(line),
                        section(event, "error").get("codex_error_info"),
                    )
                    resets_at = _limit_ends_at(transcript, at) if kind == _AT_LIMIT else 0.0
                    return Ending(at, records.cause(error), resets_at)
                return None
        return None

    def has_result(self, transcript: str, call: str) -> bool:
        items = (
            section(line, "payload") for line in records.newest_first(transcript, call.encode())
        )
        return any(i.get("call_id") == call and text(i, "type").endswith("_output") for i in items)

    def spent(self, line: Json) -> Spent | None:
        if line.get("type") == "token_usage_record":
            record, usage = section(line, "payload"), section(line, "payload", "usage")
            sent = records.total(usage, "input_tokens")
            return Spent(
                text(record, "response_id"),
                records.time_of(line),
                sent,
                records.total(usage, "output_tokens"),
                sent,
                session=text(record, "thread_id"),
            )
        info = section(line, "payload", "info")
        if not (so_far := section(info, "total_token_usage")):
            return None
        return Spent(
            "",
            records.time_of(line),
            records.total(so_far, "input_tokens"),
            records.total(so_far, "output_tokens"),
            records.total(section(info, "last_token_usage"), "input_tokens") or None,
            records.total(info, "model_context_window") or None,
            is_running_total=True,
        )

    def other_transcripts(self, transcript: str) -> list[str]:
        from oa_tui.core.agents.codex import rollouts

        return rollouts.of_subagents(Path(transcript))

    def read_title(self, title: str, session: "Session") -> TitleSign | None:
        thread = re.search(_THREAD_IN_TITLE, title)
        if thread and not session.session_id.startswith(thread[1]):
            return "another session"
        if re.match(r"\[ . \] Action Required", title):
            return "asking"
        return "working" if re.match("[\u2800-\u28ff]", title) else None  # A braille spinner.

    def list_change(self, tool: str, given: Json, response: Any) -> ListChange | None:
        return list_in(given, "plan", "step") if tool == "update_plan" else None

    def session_folder(self, payload: Json) -> str | None:
        """A command's hooks have that command's folder as `cwd`, so this asks the transcript."""
        path = text(payload, "transcript_path")
        for line in records.newest_first(path, b'"turn_context"', within=_LONG_TURN):
            if line.get("type") == "turn_context":
                return text(section(line, "payload"), "cwd") or None
        return None

    def signal(self, payload: Json) -> Signal | None:
        """Its hooks do not say that a command failed, but by then its transcript mostly does."""
        signal = super().signal(payload)
        if signal is None or signal.seen.kind != "tool_end" or signal.seen.tool != "Bash":
            return signal
        status = _exit_code(text(payload, "transcript_path"), signal.seen.call)
        seen = signal.seen._replace(failed=bool(status))
        return signal._replace(seen=seen, tells_failure=status is not None)

    def observe(self, seen: Observation, payload: Json) -> Observation | None:
        if seen.kind == "request" and text(payload, "tool_name") == "Bash":
            own = self.session_folder(payload) or ""
            seen = seen._replace(folders=payloads.other_folder(text(payload, "cwd"), own))
        return super().observe(seen, payload)

    def may_stop(self, payload: Json) -> bool:
        """Plan mode shows only in the transcript."""
        path = text(payload, "transcript_path")
        for line in records.newest_first(path, b'"task_started"', within=_LONG_TURN):
            if (event := section(line, "payload")).get("type") == "task_started":
                return event.get("collaboration_mode_kind") == "plan" or super().may_stop(payload)
        return super().may_stop(payload)

    def place(self, payload: Json, kind: Kind) -> Place | None:
        """Finds the session's own screen, since hooks run in a daemon that all screens share."""
        caller = calling_process()
        if caller is None or "--managed-daemon" not in caller.words:
            place = super().place(payload, kind)
            if place and "tool_name" in payload:
                return place._replace(cwd=self.session_folder(payload) or place.cwd)
            return place
        if kind not in ("start", "prompt") or payload.get("agent_id"):
            return None
        place = Place(text(payload, "cwd"), text(payload, "transcript_path"), runner=caller.token)
        if (screen := self._screen_of(text(payload, "session_id"), place.cwd)) is None:
            return place
        pane = HOST.place_of(screen.environment) or ""
        return place._replace(pane=pane, processes=(screen.token,), is_certain=True)

    def _screen_of(self, thread: str, folder: str) -> Process | None:
        """Returns the only screen in a folder, or else the one whose title names the thread."""
        screens = [each for each in processes.working_in(folder) if _is_screen(each)]
        if len(screens) == 1:
            return screens[0]
        panes = {screen: HOST.place_of(screen.environment) or "" for screen in screens}
        titles = HOST.titles(panes.values())
        for screen, pane in panes.items():
            named = re.search(_THREAD_IN_TITLE, titles.get(pane, ""))
            if named and thread.startswith(named[1]):
                return screen
        return None


def _exit_code(transcript: str, call: str) -> int | None:
    for line in records.newest_first(transcript, call.encode()) if call else ():
        item = section(line, "payload", "item")
        if item.get("id") == call and isinstance(status := item.get("exit_code"), int):
            return status
    return None


def _daemon_of(session: "LiveSession") -> "CodexDaemon | None":
    from oa_tui.core.agents.codex.daemon import CodexDaemon

    place = session.summary.place
    socket = home() / "app-server-control/app-server-control.sock"
    is_under_daemon = place.runner not in place.processes and processes.is_alive(place.runner)
    return CodexDaemon(socket, session.session_id) if is_under_daemon and socket.exists() else None


def _limit_ends_at(transcript: str, now: float) -> float:
    """Returns when the last of the allowances that are used up is renewed, or 0."""
    for line in records.newest_first(transcript, b'"rate_limits"'):
        limits = section(line, "payload", "rate_limits")
        windows = (section(limits, name) for name in ("primary", "secondary"))
        used_up = [each for each in windows if each.get("used_percent") == 100]
        latest = max((records.total(each, "resets_at") for each in used_up), default=0)
        return usagelimits.believable(latest, now)
    return 0.0


def _is_screen(process: Process) -> bool:
    program, *arguments = process.words
    others = {"app-server", "exec", "mcp-server", "sandbox", "--no-daemon"}
    return os.path.basename(program) == "codex" and not others.intersection(arguments[:3])


AGENT = Codex()
