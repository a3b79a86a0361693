"""Oversize requests and arguments, sent to a server with a cap on its memory."""

import json
import subprocess

import pytest
from mcp import MCPError

from tests import capped
from tests.capped import MB
from tests.mcp.client import connected
from tests.support import OA


@pytest.fixture(scope="module")
def capped_server(tmp_path_factory):
    with connected(tmp_path_factory.mktemp("capped"), launcher=capped.LAUNCHER) as agent:
        yield agent


@pytest.fixture
def agent(capped_server, scratch):
    return capped_server.visit(scratch.root)


def create(fields):
    return f"await tasks.create({{ description: 'A', {fields} }})"


MANY_KEYS = "Object.fromEntries(Array.from({ length: 6e5 }, (_, n) => [n, 0]))"
ARGUMENTS = {
    "long text": (create("context: 'x'.repeat(30e6)"), "What the script sent is over the limit"),
    "many objects": (create("labels: Array(2e6).fill({})"), "limit of 320,000"),
    "many wrong items": (create("labels: Array(3e6).fill(0)"), "labels.0: should be"),
    "many unknown fields": (create(f"...{MANY_KEYS}"), "600,001 fields"),
    "many wrong TODOs": ("await todos.write(Array(3e6).fill(0))", "should be an object"),
    "a long error": ("throw 'x'.repeat(30e6)", "limit of 8 MB"),
}


@pytest.mark.parametrize(("code", "cause"), ARGUMENTS.values(), ids=ARGUMENTS)
def test_an_oversize_argument_is_refused(agent, code, cause):
    assert cause in agent.fails(code)["reason"]
    assert agent.run("return tasks.list()") == []


def test_a_script_can_go_on_after_an_oversize_argument(agent):
    big = create("context: 'x'.repeat(9e6)")
    code = f"try {{ {big} }} catch (error) {{ return [error.limit_type, await tasks.list()] }}"
    assert agent.run(code) == ["input_bytes", []]


def test_a_long_script_within_the_limit_runs(agent):
    assert agent.run(f"return '{'x' * 7 * MB}'.length") == 7 * MB


@pytest.mark.parametrize(
    ("unit", "times", "cause"), [("x" * 100, 300_000, "8 MB"), ({}, 400_000, "320,000")]
)
def test_an_oversize_request_is_refused_and_the_next_works(agent, unit, times, cause):
    with pytest.raises(MCPError, match=cause):
        agent.call("return 1", session=[unit] * times)
    assert agent.run("return 1") == 1


def test_the_refusal_finds_an_id_that_follows_the_parameters(scratch):
    request = b'{"method":"tools/call","params":{"id":1,"x":%s},"jsonrpc":"2.0","id":"last"}\n'
    done = subprocess.run(
        [*capped.LAUNCHER, OA, "mcp"],
        input=request % capped.many(b"{}", 10 * MB),
        cwd=scratch.root,
        capture_output=True,
        timeout=120,
    )
    reply = json.loads(done.stdout)
    assert (reply["id"], reply["error"]["data"]["limit_value"]) == ("last", 8 * MB)
