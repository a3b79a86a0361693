"""Reaches a Codex session as a second client of the daemon that its screen talks to."""

import json
import os
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from oa_tui.core.agents import payloads
from oa_tui.core.agents.payloads import section
from oa_tui.core.sessions.observation import Json, Observation
from oa_tui.core.sessions.routes.route import Decision, no_longer_asked, unconfirmed, unreachable

if TYPE_CHECKING:
    from websockets.sync.client import ClientConnection

_COMMAND = "item/commandExecution/requestApproval"
_QUESTION = "item/tool/requestUserInput"
_MCP_CALL = "mcpServer/elicitation/request"
_TO_RUN = (None, "command")
_PATIENCE = 10.0
_REPLAY = 2.0
"""The daemon sends a client that joins the open requests within this many seconds."""


class CodexDaemon:
    """The route to one thread, through the daemon's socket."""

    carries_reason = False
    serves_rules = True

    def __init__(self, socket: Path, thread: str) -> None:
        self._socket, self._thread = socket, thread

    def can_answer(self, request: Observation) -> bool:
        """The daemon does not say what a patch that it asks about would change."""
        return request.tool in ("Bash", "request_user_input") or request.tool.startswith("mcp__")

    def answer(self, request: Observation, answer: Decision) -> None:
        thread = request.by.rpartition(".")[2] or self._thread
        with _connected(self._socket) as client:
            resumed = client.call("thread/resume", threadId=thread, excludeTurns=True)
            asked = client.wait_for(lambda message: _is_about(message, request, thread), _REPLAY)
            own = str(resumed.get("cwd"))
            if asked is None or not _runs_where_shown(asked, request, own):
                raise no_longer_asked()
            if answer.folder not in ("", own):
                raise unreachable("It works in another folder than its record says.")
            client.send(id=asked["id"], result=_result(asked, request, answer))

            def is_resolved(message: Json) -> bool:
                is_notice = message.get("method") == "serverRequest/resolved"
                return is_notice and section(message, "params").get("requestId") == asked["id"]

            if client.wait_for(is_resolved) is None:
                raise unconfirmed("Codex has not confirmed the answer.")

    def wake(self, message: str, notice: str) -> None:
        with _connected(self._socket) as client:
            words = [{"type": "text", "text": message}]
            client.call("turn/start", threadId=self._thread, input=words)

    def interrupt(self) -> None:
        """Ends the turn if one runs, and then the thread's commands, which would outlive it."""
        with _connected(self._socket) as client:
            turns = client.call("thread/turns/list", threadId=self._thread, limit=1)
            for turn in payloads.objects(turns.get("data")):
                if turn.get("status") == "inProgress":
                    client.call("turn/interrupt", threadId=self._thread, turnId=turn["id"])
            client.call("thread/backgroundTerminals/clean", threadId=self._thread)


def _is_about(message: Json, request: Observation, thread: str) -> bool:
    """Whether a message of the daemon's is the very request that the person saw."""
    params = section(message, "params")
    if params.get("threadId") != thread:
        return False
    if message.get("method") == _MCP_CALL and request.asks == "permission":
        call = section(params, "_meta")
        tool = f"mcp__{params.get('serverName')}__{call.get('tool_name')}"
        given = payloads.what_is_asked(tool, call.get("tool_params"))
        return (tool, given) == (request.tool, request.text)
    if params.get("itemId") != request.call:
        return False
    if message.get("method") == _COMMAND and request.asks == "permission":
        # It asks in the same way to reach a host, or to type into a command that is running.
        is_for_more = params.get("networkApprovalContext") or params.get("kind") not in _TO_RUN
        return not is_for_more and _script_of(str(params.get("command"))) == request.text
    if message.get("method") == _QUESTION and len(params.get("questions") or ()) == 1:
        question = params["questions"][0]
        labels = tuple(option.get("label") for option in question.get("options") or ())
        return (question.get("question"), labels) == (request.text, request.options)
    return False


def _runs_where_shown(asked: Json, request: Observation, own: str) -> bool:
    """Whether a command runs in the folder that the person saw, or else in its thread's own."""
    folder = payloads.text(section(asked, "params"), "cwd")
    return os.path.normpath(os.path.join(own, folder)) in (request.folders or (own,))


def _script_of(command: str) -> str:
    """Returns a command without the system's shell that Codex wraps it in."""
    with suppress(ValueError):
        program, flag, script = shlex.split(command)
        # The model can name the shell, and one of its own making has to be shown.
        if flag in ("-c", "-lc") and os.path.realpath(program) in _system_shells():
            return script
    return command


def _system_shells() -> set[str]:
    listed = ["/bin/sh"]
    with suppress(OSError, ValueError):
        listed += Path("/etc/shells").read_text().splitlines()
    return {os.path.realpath(line) for line in listed if line.startswith("/")}


def _result(asked: Json, request: Observation, answer: Decision) -> Json:
    if answer.verdict == "choose":
        question_id = asked["params"]["questions"][0]["id"]
        return {"answers": {question_id: {"answers": [request.options[answer.option]]}}}
    if asked["method"] == _MCP_CALL:
        return {"action": "accept" if answer.verdict == "allow" else "cancel", "content": {}}
    # `cancel` ends the turn, as "No" does in Codex's own prompt.
    return {"decision": "accept" if answer.verdict == "allow" else "cancel"}


class _Client:
    """Speaks JSON-RPC, and keeps the messages that come while it waits for another."""

    def __init__(self, connection: "ClientConnection") -> None:
        self._connection = connection
        self._received: list[Json] = []

    def send(self, **message: object) -> None:
        self._connection.send(json.dumps(message))

    def call(self, method: str, **params: object) -> Json:
        self.send(id=method, method=method, params=params)
        reply = self.wait_for(lambda message: message.get("id") == method)
        if reply is None or "error" in reply:
            cause = section(reply, "error").get("message") or "it did not reply"
            raise unreachable(f"Codex refused {method}: {cause}.")
        return section(reply, "result")

    def wait_for(self, fits: Callable[[Json], bool], seconds: float = _PATIENCE) -> Json | None:
        give_up = time.monotonic() + seconds
        found = next(filter(fits, self._received), None)
        with suppress(TimeoutError):
            while found is None and (left := give_up - time.monotonic()) > 0:
                message = section(json.loads(self._connection.recv(left)))
                self._received.append(message)
                found = message if fits(message) else None
        return found


@contextmanager
def _connected(socket: Path) -> Iterator[_Client]:
    from websockets.exceptions import WebSocketException
    from websockets.sync.client import unix_connect

    try:
        # The path is a link to a shorter one, and a socket's may have only 107 bytes.
        path = os.path.realpath(socket)
        with unix_connect(path, compression=None, max_size=1 << 26, close_timeout=1) as connection:
            client = _Client(connection)
            client.call(
                "initialize",
                clientInfo={"name": "oa", "version": "1"},
                capabilities={"experimentalApi": True},
            )
            client.send(method="initialized")
            yield client
    except (OSError, ValueError, LookupError, AttributeError, WebSocketException) as failure:
        raise unreachable(f"Cannot talk to Codex's daemon: {failure}.") from None
