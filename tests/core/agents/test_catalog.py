"""Finding agents: oa's own packages, and those that another distribution adds."""

import json
import os
import subprocess
import sys

import pytest

from oa_tui.core.agents import catalog

BUILT_IN = ["claude", "codex", "copilot", "gemini", "opencode", "pi"]
TOY = """
from oa_tui.core.agents.agent import Agent

class Toy(Agent):
    name = "toy"
    events = {"SessionStart": "start", "UserPromptSubmit": "prompt", "Stop": "stop"}

    def reporter(self, program):
        return self.hooks(".toy/hooks.json", program)

    def command(self, prompt, board, session=None):
        return ["toy", prompt]

AGENT = Toy()
"""
BROKEN = {
    "No module named 'nowhere'": "import nowhere",
    "SystemExit": "raise SystemExit(3)",
    "abstract": TOY.replace("def command", "def misspelt"),
    "not an instance of Agent": TOY.replace("AGENT = Toy()", "AGENT = Toy"),
    "calls itself 'other'": TOY.replace('name = "toy"', 'name = "other"'),
    "ZeroDivisionError": TOY.replace('self.hooks(".toy/hooks.json", program)', "1 / 0"),
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a distribution on the path of the programs that a test starts."""

    def install(source, name="toy"):
        site = tmp_path / "site"
        (info := site / "oa_toy-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: oa-toy\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[oa.agents]\n{name} = oa_toy:AGENT\n")
        (site / "oa_toy.py").write_text(source)
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)

    return install


def run(scratch, *arguments, payload=None, python=()):
    command = [sys.executable, *python, "-m", "oa_tui", *arguments]
    given = json.dumps(payload) if payload else ""
    return subprocess.run(command, cwd=scratch.root, input=given, capture_output=True, text=True)


def oa(scratch, *arguments):
    done = run(scratch, *arguments, "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def prompt(scratch):
    event = {"hook_event_name": "UserPromptSubmit", "prompt": "Add a cart"}
    return event | {"session_id": "s1", "cwd": str(scratch.root)}


def test_each_subpackage_is_an_agent_of_that_name():
    assert [catalog.load(name).name for name in catalog.built_in()] == list(catalog.built_in())
    assert [name for name in catalog.built_in() if name in BUILT_IN] == BUILT_IN


def test_an_added_agent_is_set_up_and_reports(scratch, install):
    install(TOY)
    oa(scratch, "setup", "toy")
    assert "hook toy" in (scratch.root / ".toy/hooks.json").read_text()
    greeting = run(scratch, "hook", "toy", payload=prompt(scratch)).stdout
    assert "--as toy --session s1" in greeting
    (session,) = oa(scratch, "sessions")
    assert (session["agent"], session["title"]) == ("toy", "Add a cart")
    health = oa(scratch, "doctor")["agents"]
    assert list(health) == [*catalog.built_in(), "toy"] and health["toy"]["setUp"]
    assert "|toy" in run(scratch, "setup", "--help").stdout
    oa(scratch, "setup", "toy", "--remove")
    assert not (scratch.root / ".toy").exists()


def test_an_added_agent_is_set_up_for_the_user(scratch, home, install):
    install(TOY)
    oa(scratch, "setup", "toy", "--user")
    assert "hook toy --user" in (home / ".toy/hooks.json").read_text()


def test_an_agent_with_no_headless_mode_is_no_preset(scratch, install):
    install(TOY)
    done = run(scratch, "workers", "add", "coder", "--preset", "toy")
    assert done.returncode == 2
    assert "'claude', 'codex', 'copilot', 'gemini', 'opencode', 'pi'" in done.stderr


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_agent_says_why_and_costs_only_itself(scratch, install, cause):
    install(BROKEN[cause])
    refusal = run(scratch, "setup", "toy")
    assert refusal.returncode == 1 and "Traceback" not in refusal.stderr
    assert "The agent toy (oa_toy:AGENT) is broken" in refusal.stderr and cause in refusal.stderr
    assert run(scratch, "hook", "toy", payload=prompt(scratch)).returncode == 0
    oa(scratch, "setup", "gemini")
    health = oa(scratch, "doctor")["agents"]
    assert health["gemini"]["setUp"] and cause in health["toy"]["obstacles"][0]


def test_a_session_shows_though_its_agent_crashes_on_the_transcript(scratch, tmp_path, install):
    crashing = "Toy.usage_marker = b'used'\nToy.last_ending = Toy.spent = lambda *_: 1 / 0\n"
    install(TOY + crashing)
    (transcript := tmp_path / "transcript.jsonl").write_text('{"used": 1}\n')
    run(scratch, "hook", "toy", payload=prompt(scratch) | {"transcript_path": str(transcript)})
    assert [session["state"] for session in oa(scratch, "sessions")] == ["working"]


def test_an_added_agent_cannot_replace_a_built_in_one(scratch, install):
    install(TOY.replace('name = "toy"', 'name = "codex"'), name="codex")
    oa(scratch, "setup", "codex")
    assert (scratch.root / ".codex/hooks.json").exists() and not (scratch.root / ".toy").exists()


def test_the_hook_of_a_built_in_agent_reads_no_entry_points(scratch):
    done = run(scratch, "hook", "codex", payload=prompt(scratch), python=["-X", "importtime"])
    assert "--as codex" in done.stdout
    assert "oa_tui.core.agents.catalog" in done.stderr and "importlib.metadata" not in done.stderr


def test_a_plain_command_loads_no_added_agent(scratch, install):
    install("open('loaded', 'w').close()\n" + TOY)
    oa(scratch, "create", "Add a cart")
    oa(scratch, "next", "--as", "ann")
    oa(scratch, "list")
    assert not (scratch.root / "loaded").exists()
    oa(scratch, "doctor")
    assert (scratch.root / "loaded").exists()
