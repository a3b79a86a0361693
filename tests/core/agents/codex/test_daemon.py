"""What the route to Codex's daemon checks before it answers. A server here speaks its protocol."""

import json
import threading
from contextlib import nullcontext

import pytest
from websockets.sync.server import unix_serve

from oa_tui.core.agents.codex import daemon
from oa_tui.core.base.errors import OaError
from oa_tui.core.sessions.observation import Observation
from oa_tui.core.sessions.routes.route import Decision

REQUEST = Observation("request", asks="permission", tool="Bash", text="make", call="c1")


@pytest.mark.parametrize(
    ("more", "folder", "is_answered"),
    [
        ({"kind": "command"}, "/shop", True),
        ({}, "/other", False),
        ({"networkApprovalContext": {"host": "example.invalid"}}, "/shop", False),
        ({"kind": "writeStdin"}, "/shop", False),
    ],
)
def test_a_rule_answers_only_the_command_and_only_in_its_folder(
    tmp_path, monkeypatch, more, folder, is_answered
):
    heard = []

    def serve(connection):
        for message in map(json.loads, connection):
            if message.get("id") == 7:
                heard.append(message["result"])
                resolved = {"method": "serverRequest/resolved", "params": {"requestId": 7}}
                connection.send(json.dumps(resolved))
            elif "id" in message:
                if message["method"] == "thread/resume":
                    params = {"threadId": "t1", "itemId": "c1", "command": "make"} | more
                    method = "item/commandExecution/requestApproval"
                    connection.send(json.dumps({"id": 7, "method": method, "params": params}))
                connection.send(json.dumps({"id": message["id"], "result": {"cwd": "/shop"}}))

    monkeypatch.setattr(daemon, "_REPLAY", 0)
    with unix_serve(serve, str(tmp_path / "s")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with nullcontext() if is_answered else pytest.raises(OaError):
            route = daemon.CodexDaemon(tmp_path / "s", "t1")
            route.answer(REQUEST, Decision("allow", folder=folder))
    assert heard == ([{"decision": "accept"}] if is_answered else [])
