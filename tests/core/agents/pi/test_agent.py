"""What oa makes of the reports of its extension for pi, and of pi's own files."""

import json

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.base.processes import Process
from oa_tui.core.overview.sessions import usage_of
from tests.hooks.driver import Hooked, told


def test_the_extensions_tool_keeps_the_list_and_the_guard_sends_pi_on(scratch):
    scratch.oa("setup", "pi", "--guard")
    agent = Hooked(scratch, "pi")
    agent.tool("todo_write", {"todos": [{"content": "cart", "status": "in_progress"}]})
    assert agent.shown == ">cart"
    assert agent.is_sent_on()


def test_its_model_is_a_word_of_its_own_and_never_an_option():
    assert catalog.load("pi").model_options("--approve") == ["--model", "approve"]


def test_the_greeting_waits_for_a_prompt(scratch):
    agent = Hooked(scratch, "pi")
    assert agent.send("SessionStart", source="startup") == {}
    assert "--as pi --session s1" in told(agent.prompt())


def test_it_waits_while_another_extensions_dialog_is_open(scratch):
    agent = Hooked(scratch, "pi")
    agent.prompt()
    agent.send("Notification", tool_name="dialog", tool_input={"prompt": "Deploy?"})
    assert agent.session.status.asking[:2] == ("question", "Deploy?")
    agent.send("Answered", tool_name="dialog")
    assert agent.session.state == "working"


def test_its_tokens_include_the_cache_and_what_a_tool_or_a_compaction_spent(scratch, tmp_path):
    usage = {"input": 100, "cacheRead": 800, "cacheWrite": 100, "output": 10}
    lines = [
        {"id": "1", "message": {"role": "assistant", "usage": usage}},
        {"id": "2", "message": {"role": "toolResult", "usage": {"input": 20, "output": 2}}},
        {"id": "3", "type": "compaction", "usage": {"input": 3, "output": 1}},
        {"id": "4", "message": {"role": "assistant", "usage": {"input": 0, "output": 0}}},
    ]
    (transcript := tmp_path / "s1.jsonl").write_text("".join(f"{json.dumps(x)}\n" for x in lines))
    agent = Hooked(scratch, "pi", transcript_path=str(transcript))
    agent.prompt()
    assert usage_of(agent.session)[:3] == (1023, 13, 1000)


@pytest.mark.parametrize(
    ("saved", "default", "is_trusted"),
    [
        ({}, "ask", False),
        ({}, "always", True),
        ({".": True}, "ask", True),
        ({".": True, "shop": False}, "always", False),
    ],
)
def test_the_nearest_decision_on_trust_counts(scratch, home, saved, default, is_trusted):
    (folder := home / ".pi/agent").mkdir(parents=True)
    decisions = {str(scratch.root.parent / name): trusts for name, trusts in saved.items()}
    (folder / "trust.json").write_text(json.dumps(decisions))
    (folder / "settings.json").write_text(json.dumps({"defaultProjectTrust": default}))
    assert (catalog.load("pi").obstacles(scratch.root) == []) == is_trusted


@pytest.mark.parametrize(
    ("line", "is_pi"),
    [
        ("pi", True),
        ("node --no-warnings /bin/pi", True),
        ("/opt/pi-linux-x64 hello", True),
        ("pip install oa", False),
        ("python3 /bin/pipx", False),
        ("toy --model pi", False),
    ],
)
def test_its_program_is_told_from_others(monkeypatch, line, is_pi):
    monkeypatch.setattr(Process, "words", line.split())
    assert catalog.load("pi").is_program(Process(2, 1, 0)) == is_pi
