"""`oa hook AGENT`. It never breaks the agent: whatever goes wrong is logged, and it exits 0.

It runs on every tool call, so it loads nothing but the standard library.
"""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from oa_tui.core.agents import agent as agents
from oa_tui.core.agents import userlevel
from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.payloads import text
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.hosts.current import HOST
from oa_tui.core.project import registry
from oa_tui.core.project.paths import Project, locate
from oa_tui.core.sessions import activity, recorder
from oa_tui.core.sessions.observation import Json, Signal

_WAKE = 2
"""The exit status with which a background hook wakes Claude Code."""
_STARTED_IN = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR")


def run(arguments: list[str]) -> int:
    project, status = None, 0
    try:
        folder, arguments = _without_options(arguments)
        waits, is_users = arguments == ["claude", "--wait"], arguments[1:] == ["--user"]
        if waits or is_users:
            arguments = arguments[:1]
        if len(arguments) != 1 or arguments[0] not in agents.NAMES:
            raise ValueError(f"usage: oa hook {'|'.join(agents.NAMES)}, with the payload on stdin")
        payload = _payload()
        project = locate(Path(folder)) if folder else _project_of(payload)
        if (is_users or waits) and not project.exists():
            project = project._replace(is_outside=True)
        agent = agents.load(arguments[0])
        level: userlevel.Level = "user" if is_users else "project"
        if waits:
            status = _wait(payload, project)
        elif reply := _handle(agent, payload, project.require_local(), level):
            print(json.dumps(reply), flush=True)
    except BaseException as error:
        _log(project, f"{' '.join(arguments)}: {type(error).__name__}: {error}")
        if os.environ.get("OA_DEBUG"):
            from oa_tui.core.project import debuglog

            debuglog.failure("hook", error)
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, ValueError):
            try:
                stream.flush()
            except OSError:  # Python would try again on the way out, and exit 120.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status


def _log(project: Project | None, message: str) -> None:
    from oa_tui.core.agents import hooklog

    with suppress(Exception):
        project = project or locate(Path(os.environ.get("OA_DIR") or "."))
    hooklog.record(project, message)


def _without_options(arguments: list[str]) -> tuple[str | None, list[str]]:
    """Returns the folder asked for, and the words that are not shared options."""
    folder, rest, words = os.environ.get("OA_DIR"), [], iter(arguments)
    for word in words:
        option, _, value = word.partition("=")
        if option in ("--dir", "--as", "--session"):
            value = value or next(words, "")
            if option == "--dir":
                folder = value
        elif word != "--json":
            rest.append(word)
    return folder, rest


def _payload() -> Json:
    if sys.stdin.isatty():
        raise ValueError("the agent's payload is expected on stdin")
    if len(data := sys.stdin.buffer.read(disk.MAX_FILE + 1)) > disk.MAX_FILE:
        raise ValueError("the payload is over the limit of 256 MB")
    if not isinstance(payload := jsontext.loads_readable(data), dict):
        raise ValueError("the payload is not a JSON object")
    if not text(payload, "session_id"):
        raise ValueError("the payload has no session_id")
    return payload


def _project_of(payload: Json) -> Project:
    """Returns the project that the session began in, wherever the agent has gone since."""
    cwd, session_id = Path(text(payload, "cwd") or "."), text(payload, "session_id")
    for folder in _places(cwd):
        with suppress(OaError):
            if activity.path_of(project := locate(folder), session_id).exists():
                return project
    return locate(cwd)


def _places(cwd: Path) -> Iterator[Path]:
    yield cwd
    yield from (Path(os.environ[name]) for name in _STARTED_IN if os.environ.get(name))
    yield from (above for above in cwd.absolute().parents if (above / ".openagents").is_dir())
    if (caller := agents.calling_process()) and (folder := caller.folder):
        yield Path(folder)


def _handle(agent: Agent, payload: Json, project: Project, level: userlevel.Level) -> Json | None:
    if (event := text(payload, "hook_event_name")) not in agent.events:
        known = ", ".join(agent.events)
        raise ValueError(f"hook_event_name is {event or None!r}, not one of {known}")
    if not userlevel.is_first_reporter(project, agent, text(payload, "session_id"), level):
        return None
    if (signal := agent.signal(payload)) is None:
        return None
    if event == "SessionStart":
        root = project.root_in_worktree(Path(text(payload, "cwd") or "."))
        signal = signal._replace(todo_tool_off=agent.todo_tool_is_off(root))
        _export_identity(signal)
    if signal.place:
        if pane := HOST.pane_at(signal.place.pane):
            pane.remember()
    answer = recorder.record(project, signal)
    if signal.seen.kind in ("start", "prompt"):
        registry.remember(project)
    return agent.reply(payload, answer.message, send_on=answer.send_on) if answer.message else None


def _wait(payload: Json, project: Project) -> int:
    """Runs one of Claude Code's hooks that wait for the dashboard. Returns the exit status."""
    from oa_tui.core.answering import claude_hooks

    if (signal := agents.load("claude").signal(payload)) is None:
        return 0
    if signal.seen.kind == "request":
        if reply := claude_hooks.await_answer(project, signal, payload):
            print(json.dumps(reply), flush=True)
    elif message := claude_hooks.await_message(project, signal):
        print(message, file=sys.stderr, flush=True)
        return _WAKE
    return 0


def _export_identity(signal: Signal) -> None:
    """Claude Code sources this file before each shell command."""
    if signal.agent == "claude" and (path := os.environ.get("CLAUDE_ENV_FILE")):
        with suppress(OSError), open(path, "a") as file:
            file.write(f"export OA_ACTOR=claude OA_SESSION={shlex.quote(signal.session)}\n")
