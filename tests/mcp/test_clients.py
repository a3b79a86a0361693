"""What different clients are sent. tests/real_agents/test_mcp.py runs the clients themselves."""

import json
import subprocess

import pytest
from mcp.types import Implementation

from tests.mcp.client import connected
from tests.support import OA

VALUES = [
    ("return [1, 2]", [1, 2]),
    ("return 'done'", "done"),
    ("return '{'", "{"),
    ("return 0", 0),
    ("return false", False),
    ("await tasks.list()", None),
    ("return { a: 1 }", {"a": 1}),
    ("return '😀'.slice(0, 1)", "\ud83d"),
    ("return JSON.parse('['.repeat(300) + ']'.repeat(300))", json.loads("[" * 300 + "]" * 300)),
]


@pytest.fixture(scope="module")
def gemini(tmp_path_factory):
    name = Implementation(name="gemini-cli-mcp-client", version="1")
    with connected(tmp_path_factory.mktemp("gemini"), client_info=name, mode="legacy") as client:
        yield client


@pytest.mark.parametrize(("code", "value"), VALUES, ids=[code for code, _ in VALUES])
def test_gemini_finds_an_object_and_every_client_gets_the_same_text(
    agent, gemini, scratch, code, value
):
    code = f"console.log('Seen'); {code}"
    usual, for_gemini = agent.call(code), gemini.visit(scratch.root).call(code)
    assert not usual.is_error and not for_gemini.is_error
    assert usual.content == for_gemini.content
    assert json.loads(usual.content[0].text) == value
    assert usual.structured_content is None
    assert isinstance(for_gemini.structured_content or value, dict)


CLIENT = {"name": "impatient", "version": "1"}


def envelope(version):
    given = {"protocolVersion": version, "clientInfo": CLIENT, "clientCapabilities": {}}
    return {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in given.items()}}


@pytest.mark.parametrize(
    ("version", "waits", "falls_back"),
    [
        ("2026-07-28", False, True),
        ("2026-07-28", True, True),
        ("2099-01-01", False, True),
        ("2026-07-28", True, False),
    ],
)
def test_a_client_that_has_probed_is_served_in_either_version(scratch, version, waits, falls_back):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([OA, "mcp"], cwd=scratch.root, **pipes) as server:
        replies = {}

        def send(method, params, **number):
            message = {"jsonrpc": "2.0", "method": method, "params": params} | number
            print(json.dumps(message), file=server.stdin, flush=True)

        def reply_to(number):
            while number not in replies:
                reply = json.loads(server.stdout.readline())
                replies[reply["id"]] = reply
            return replies[number]

        send("server/discover", envelope(version), id=1)
        if waits:
            reply_to(1)
        call = {"name": "execute", "arguments": {"code": "return 6 * 7"}}
        if falls_back:
            hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT}
            send("initialize", hello, id=2)
            assert reply_to(2)["result"]["protocolVersion"] == "2025-11-25"
            send("notifications/initialized", {})
        send("tools/call", call if falls_back else call | envelope(version), id=3)
        assert reply_to(3)["result"]["content"][0]["text"] == "42"
        offered = replies[1].get("result", {}).get("supportedVersions")
        assert "2026-07-28" in (offered or replies[1]["error"]["data"]["supported"])
    assert server.returncode == 0
