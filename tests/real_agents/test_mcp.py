"""Each real agent, and the official TypeScript client, calls `execute` and is told the truth."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.real_agents import install
from tests.real_agents.harness import AGENTS, RealAgent, isolation
from tests.real_agents.model import execute, shell
from tests.support import OA

# How a script ends, and the text of its result.
ENDINGS = {
    "array": ("return ['red', 2]", '["red",2]'),
    "string": ("return 'plain words'", '"plain words"'),
    "nothing": ("", "null"),
    "number": ("return 4096", "4096"),
    "object": ("return { colour: 'red' }", '{"colour":"red"}'),
}
SCRIPTS = [
    *(f"await tasks.create({{ description: '{kind}' }}); {e[0]}" for kind, e in ENDINGS.items()),
    "console.log('An aside'); return []",
    "await tasks.get('zzz')",
]
TEXTS = [text for _, text in ENDINGS.values()]

# With no screen, these two cannot ask whether they may call the tool.
ALLOW_THE_TOOL = {
    "codex": ["--config", 'mcp_servers.oa.default_tools_approval_mode="approve"'],
    "gemini": ["--allowed-tools=mcp_oa_execute"],
}
SIGN_OF_FAILURE = {
    "opencode1": "✗",
    "opencode2": "Threw Error",
    "codex": '"status":"failed"',
    "gemini": "Error executing tool",
    "copilot": "✗",
    "pi": "There is no task",  # It tells the model nothing more.
}


def tool_results(request):
    """What each tool call told the model, without the agent's own framing."""
    if "messages" in request:  # OpenCode, Copilot CLI and pi
        return [message["content"] for message in request["messages"] if message["role"] == "tool"]
    if "input" in request:  # Codex, whose first part says how long the call took.
        outputs = [item["output"] for item in request["input"] if "output" in item]
        return [o if isinstance(o, str) else "\n".join(p["text"] for p in o[1:]) for o in outputs]
    parts = [part for content in request["contents"] for part in content["parts"]]
    responses = [p["functionResponse"]["response"] for p in parts if "functionResponse" in p]
    return [re.sub("</?untrusted_context>", "", r.get("output") or r["error"]) for r in responses]


def titles(scratch):
    return [task["title"] for task in scratch.tasks.values()]


@pytest.mark.parametrize("variant", [*AGENTS, "gemini"])
def test_an_agent_hands_any_result_to_its_model(scratch, home, variant):
    agent = RealAgent(variant, scratch, home)
    agent.setup()
    # These two do not wait for their servers to start.
    wait = [shell("sleep 8")] if variant in ("codex", "opencode2") else []
    calls = [execute(variant, code) for code in SCRIPTS]
    agent.run(*wait, *calls, options=ALLOW_THE_TOOL.get(variant, ()))
    *values, logged, refused = told = tool_results(agent.requests[-1])[len(wait) :]
    # OpenCode 2 indents the JSON.
    assert list(map(json.loads, values)) == list(map(json.loads, TEXTS))
    between_parts = "" if variant == "copilot" else " "
    assert " ".join(logged.split()) == f"[]{between_parts}console: An aside"
    assert "There is no task" in refused
    assert "\n".join([agent.output, *told]).count(SIGN_OF_FAILURE[variant]) == 1
    assert titles(scratch) == list(ENDINGS)


def test_copilot_acts_as_itself_through_claude_codes_server(scratch, home):
    agent = RealAgent("copilot", scratch, home)
    scratch.oa("setup", "claude", env=agent.env)
    agent.run(execute("copilot", "await tasks.create({ description: 'Mine' })"))
    assert [e["user"] for e in scratch.ledger if e["event"].startswith("task.")] == ["copilot"]


@pytest.mark.parametrize("version", ["client1", "client2"])
def test_the_typescript_client_takes_any_result(scratch, version):
    program = Path(__file__).with_name("client.cjs")
    command = [*isolation(), "node", program, install.program(version), OA, *SCRIPTS]
    done = subprocess.run(command, cwd=scratch.root, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    *values, logged, refused = ([part["text"] for part in r["content"]] for r in results)
    assert values == [[text] for text in TEXTS]
    assert logged == ["[]", "console:\nAn aside"]
    assert json.loads(refused[0])["error"] == "not_found"
    assert [result["isError"] for result in results] == [False] * (len(SCRIPTS) - 1) + [True]
    assert titles(scratch) == list(ENDINGS)
