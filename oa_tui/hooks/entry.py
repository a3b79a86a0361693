"""`oa hook AGENT`. It never breaks the agent: whatever goes wrong is logged, and it exits 0.

It runs on every tool call, so it loads nothing but the standard library.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from oa_tui.core.agents import borrowing, catalog, userlevel
from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.hookreader import calling_process
from oa_tui.core.agents.payloads import main_input, section, text
from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk, jsontext, tracked
from oa_tui.core.hosts.current import HOST
from oa_tui.core.project import registry
from oa_tui.core.project.paths import Project, locate
from oa_tui.core.sessions import activity, recorder, trail
from oa_tui.core.sessions.observation import Json


def run(arguments: list[str]) -> int:
    project, status = None, 0
    try:
        folder, arguments = _without_options(arguments)
        waits, is_users = arguments[1:] == ["--wait"], arguments[1:] == ["--user"]
        if waits or is_users:
            arguments = arguments[:1]
        if len(arguments) != 1 or not catalog.is_known(arguments[0]):
            names = "|".join(catalog.names())
            raise ValueError(f"usage: oa hook {names}, with the payload on stdin")
        given, named = _payload(), catalog.load(arguments[0])
        agent = borrowing.agent_to_record(named)
        if agent is None or (payload := agent.in_usual_shape(given)) is None:
            return 0
        if agent is not named and (waits or text(payload, "hook_event_name") not in agent.events):
            return 0
        if Path(text(payload, "cwd")).is_relative_to(authority.opinions_folder()):
            return 0
        if not text(payload, "session_id"):
            raise ValueError("the payload has no session_id")
        project = locate(Path(folder)) if folder else _project_of(agent, payload)
        if (is_users or waits) and not project.exists():
            project = project._replace(is_outside=True)
        if borrowing.is_a_strangers(project, agent, payload):
            return 0
        level: userlevel.Level = "user" if is_users else "project"
        if waits:
            status = _wait(agent, payload, project)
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
    return payload


def _project_of(agent: Agent, payload: Json) -> Project:
    """Returns the project that the session began in, wherever the agent has gone since."""
    cwd, session_id = Path(text(payload, "cwd") or "."), text(payload, "session_id")
    project_at = cache(locate)  # Most of the places are one and the same.
    for folder in _places(agent, payload, cwd):
        with suppress(OaError):
            if activity.path_of(project_at(folder), session_id).exists():
                return project_at(folder)
    return project_at(cwd)


def _places(agent: Agent, payload: Json, cwd: Path) -> Iterator[Path]:
    """Yields the folders that a session may have begun in, the likeliest first."""
    yield cwd
    if began_in := agent.session_folder(payload):
        yield Path(began_in)
    yield from (above for above in cwd.absolute().parents if (above / ".openagents").is_dir())
    if (caller := calling_process()) and (folder := caller.folder):
        yield Path(folder)


def _handle(agent: Agent, payload: Json, project: Project, level: userlevel.Level) -> Json | None:
    """Records one event. Returns the hook's output, if there is anything to tell the agent."""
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
        agent.export_identity(signal.session)
    if signal.place:
        if pane := HOST.pane_at(signal.place.pane):
            pane.remember()
    feedback = recorder.record(project, signal)
    for fault in filter(None, (signal.fault, feedback.fault)):
        _log(project, f"{agent.name}: {fault}")
    given = section(payload, "tool_input")
    whole = trail.input_of(main_input(given), given)
    try:
        if marked := trail.note(project, signal, agent.tools, whole):
            _record_the_worktree(project, marked)
    except (OSError, OaError) as error:  # The agent must still get its feedback.
        _log(project, f"{agent.name}: its steps could not be recorded: {error}")
    tracked.leave_answer(str(project.root))
    if signal.seen.kind in ("start", "prompt"):
        registry.remember(project)
    if not feedback.message:
        return None
    return agent.reply(payload, feedback.message, send_on=feedback.send_on)


def _record_the_worktree(project: Project, marked: trail.Trail) -> None:
    """Starts the process that records a worktree's state, and does not wait for it."""
    module = "oa_tui.core.review.steps.capturing"
    command = [
        sys.executable,
        "-P",
        "-m",
        module,
        str(project.root),
        str(marked.top),
        marked.task_id,
    ]
    # An agent waits for whatever holds the hook's streams open.
    streams = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in range(3)]
    os.posix_spawn(sys.executable, command, os.environ, file_actions=streams, setpgroup=0)


def _wait(agent: Agent, payload: Json, project: Project) -> int:
    """Runs a hook that waits for the dashboard. Returns the exit status."""
    result = agent.wait(project, payload)
    if result.stdout:
        print(result.stdout, flush=True)
    if result.stderr:
        print(result.stderr, file=sys.stderr, flush=True)
    return result.status
