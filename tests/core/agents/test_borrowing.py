"""A program that runs Claude Code's hooks is never recorded as Claude Code."""

import json
import subprocess
import sys

import pytest

from tests.support import OA

TRANSCRIPT = "~/.claude/projects/shop/s1.jsonl"
_PROGRAM = """
import os, subprocess, sys
folder, variables, *hook = sys.argv[1:]
subprocess.run(hook, env=os.environ | dict.fromkeys(variables.split(), folder), check=True)
"""


def run_hook(scratch, program, variable, *hook, event="SessionStart", **fields):
    """A process of that name runs a hook, and gives it two variables for the folder."""
    (script := scratch.root.parent / f"{program}.py").write_text(_PROGRAM)
    payload = {"hook_event_name": event, "session_id": "s1", "cwd": str(scratch.root)} | fields
    variables = f"CLAUDE_PROJECT_DIR {variable}"
    command = [sys.executable, script, scratch.root, variables, OA, "hook", *hook]
    subprocess.run(command, cwd=scratch.root, input=json.dumps(payload), text=True, check=True)
    assert not (scratch.project.local / "hook.log").exists()
    return [session["agent"] for session in scratch.oa("sessions")]


@pytest.mark.parametrize(
    ("program", "variable", "hook", "recorded"),
    [
        ("copilot", "COPILOT_PROJECT_DIR", "claude", ["copilot"]),
        ("renamed", "COPILOT_PROJECT_DIR", "claude", ["copilot"]),
        ("gemini", "GEMINI_PROJECT_DIR", "claude", ["gemini"]),
        ("toy", "TOY_PROJECT_DIR", "claude", []),
        ("claude", "TOY_PROJECT_DIR", "claude", ["claude"]),
        ("claude", "", "claude", ["claude"]),
        ("toy", "", "claude", []),
        ("renamed", "GEMINI_PROJECT_DIR", "gemini", ["gemini"]),
    ],
)
def test_an_event_is_its_senders(scratch, program, variable, hook, recorded):
    assert run_hook(scratch, program, variable, hook) == recorded


def test_a_variable_that_the_program_only_inherited_is_no_sign(scratch, monkeypatch):
    monkeypatch.setenv("CI_PROJECT_DIR", str(scratch.root))
    assert run_hook(scratch, "renamed", "", "claude", transcript_path=TRANSCRIPT) == ["claude"]


@pytest.mark.parametrize(
    ("variables", "transcript", "recorded"),
    [
        ({"CLAUDE_CODE_SESSION_ID": "s1"}, "/elsewhere/s1.jsonl", ["claude"]),
        ({}, TRANSCRIPT, ["claude"]),
        ({"CLAUDE_CONFIG_DIR": "/moved"}, "/moved/projects/shop/s1.jsonl", ["claude"]),
        ({}, "~/.toy/projects/shop/s1.jsonl", []),
        ({"CLAUDE_CODE_SESSION_ID": "outer", "CLAUDECODE": "1", "CLAUDE_PID": "1"}, "", []),
    ],
)
def test_a_program_of_another_name_needs_a_sign_of_claudes(
    scratch, monkeypatch, variables, transcript, recorded
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert run_hook(scratch, "renamed", "", "claude", transcript_path=transcript) == recorded


def test_a_session_that_is_known_to_be_claudes_needs_no_further_sign(scratch):
    run_hook(scratch, "claude", "", "claude")
    run_hook(scratch, "renamed", "", "claude", event="UserPromptSubmit")
    assert scratch.session("s1")["state"] == "working"


@pytest.mark.parametrize("options", [[], ["--user"]])
def test_a_borrower_with_hooks_of_its_own_is_left_to_those(scratch, options):
    scratch.oa("setup", "copilot", *options)
    assert run_hook(scratch, "copilot", "COPILOT_PROJECT_DIR", "claude") == []
    assert run_hook(scratch, "copilot", "COPILOT_PROJECT_DIR", "copilot", *options) == ["copilot"]


@pytest.mark.parametrize(("event", "options"), [("SubagentStop", []), ("Stop", ["--wait"])])
def test_a_hook_that_the_borrower_has_no_use_for_does_nothing(scratch, event, options):
    hook = ["claude", *options]
    assert run_hook(scratch, "copilot", "COPILOT_PROJECT_DIR", *hook, event=event) == []


@pytest.mark.parametrize(("caller", "recorded"), [("sh", ["claude"]), ("toy", [])])
def test_only_a_script_is_taken_at_its_word(scratch, caller, recorded):
    (script := scratch.root.parent / "script").write_text(f"{OA} hook claude; true")
    payload = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(scratch.root)}
    subprocess.run(
        [caller, script], executable="sh", cwd=scratch.root, input=json.dumps(payload), text=True
    )
    assert [session["agent"] for session in scratch.oa("sessions")] == recorded
