"""What different clients are sent. tests/real_agents/test_mcp.py runs the clients themselves."""

import json

import pytest
from mcp.types import Implementation

from tests.mcp.client import connected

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
