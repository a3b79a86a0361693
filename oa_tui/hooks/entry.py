"""`oa hook AGENT`. It never breaks the agent: whatever goes wrong is logged, and it exits 0.

It runs on every tool call, so it skips click, and loads the store only when there is news.
"""

import json
import os
import shlex
import sys
import time
from contextlib import suppress
from pathlib import Path

from oa_tui.core import tmux
from oa_tui.core.agents import agent as agents
from oa_tui.core.agents import hooklog
from oa_tui.core.agents.agent import Agent, Json, Signal
from oa_tui.core.files import disk, jsontext
from oa_tui.core.files.names import file_name
from oa_tui.core.project import Project, locate
from oa_tui.core.sessions import steering

_HEARTBEAT = 60
_LOCK_WAIT = 5
"""Within the 10 seconds that set-up gives a hook."""


def run(arguments: list[str]) -> int:
    project = None
    try:
        with suppress(Exception):
            project = locate(Path(os.environ.get("OA_DIR") or "."))
        folder, arguments = _without_options(arguments)
        if len(arguments) != 1 or arguments[0] not in agents.NAMES:
            raise ValueError(f"usage: oa hook {'|'.join(agents.NAMES)}, with the payload on stdin")
        payload = _payload()
        project = locate(Path(folder or agents.text(payload, "cwd") or "."))
        if reply := _handle(agents.load(arguments[0]), payload, project.require()):
            print(json.dumps(reply), flush=True)
    except BaseException as error:
        hooklog.record(project, f"{' '.join(arguments)}: {type(error).__name__}: {error}")
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, ValueError):
            try:
                stream.flush()
            except OSError:  # Python would try again on the way out, and exit 120.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return 0


def _without_options(arguments: list[str]) -> tuple[str | None, list[str]]:
    """The folder asked for, and the rest. A payload says who acts, and the reply is JSON."""
    folder, rest, words = os.environ.get("OA_DIR"), [], iter(arguments)
    for word in words:
        option, _, value = word.partition("=")
        if option in ("--dir", "--as", "--session"):
            value = value or next(words, "")
            folder = value if option == "--dir" else folder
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
    if not agents.text(payload, "session_id"):
        raise ValueError("the payload has no session_id")
    return payload


def _handle(agent: Agent, payload: Json, project: Project) -> Json | None:
    if (event := agents.text(payload, "hook_event_name")) not in agent.events:
        raise ValueError(f"hook_event_name is {event!r}, not one of {', '.join(agent.events)}")
    signal = agent.signal(payload)
    if signal is None or _is_no_news(project, signal):
        return None
    from oa_tui.core.actor import Actor
    from oa_tui.core.commands import sessions
    from oa_tui.core.store import Store

    tool_off = False
    if signal.kind == "start":
        tool_off = agent.todo_tool_is_off(project.root_in_worktree(Path(payload.get("cwd") or ".")))
        _export_identity(signal)
    store = Store(project, Actor(agent.name, signal.session), wait=_LOCK_WAIT)
    answer = store.apply(sessions.report, signal._replace(pane=tmux.here()), tool_off=tool_off)
    return agent.reply(payload, answer.message, send_on=answer.send_on) if answer.message else None


def _is_no_news(project: Project, signal: Signal) -> bool:
    """A call of some other tool, by a session that is at work and has nothing to hear."""
    if signal.kind != "tool" or signal.change:
        return False
    path = project.todos / file_name(signal.session)
    try:
        record = json.loads(path.read_bytes())
        fresh = time.time() - path.stat().st_mtime < _HEARTBEAT
        return bool(
            fresh
            and record["state"] == "working"
            and record["greeted"]
            and not steering.undelivered(record)
        )
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _export_identity(signal: Signal) -> None:
    """Claude Code sources this file before each shell command."""
    if signal.agent == "claude" and (path := os.environ.get("CLAUDE_ENV_FILE")):
        with suppress(OSError), open(path, "a") as file:
            file.write(f"export OA_ACTOR=claude OA_SESSION={shlex.quote(signal.session)}\n")
