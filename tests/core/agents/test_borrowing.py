"""A program that runs Claude Code's hooks is never recorded as Claude Code."""

import json
import subprocess
import sys

import pytest

from tests.support import OA

_PROGRAM = """
import os, subprocess, sys
folder, variables, *hook = sys.argv[1:]
subprocess.run(hook, env=os.environ | dict.fromkeys(variables.split(), folder), check=True)
"""


def run_hook(scratch, program, variable, *hook, event="SessionStart"):
    """A process of that name runs a hook, and gives it two variables for the folder."""
    (script := scratch.root.parent / f"{program}.py").write_text(_PROGRAM)
    payload = {"hook_event_name": event, "session_id": "s1", "cwd": str(scratch.root)}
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
        ("renamed", "", "claude", ["claude"]),
        ("renamed", "GEMINI_PROJECT_DIR", "gemini", ["gemini"]),
    ],
)
def test_an_event_is_its_senders(scratch, program, variable, hook, recorded):
    assert run_hook(scratch, program, variable, hook) == recorded


def test_a_variable_that_the_program_only_inherited_is_no_sign(scratch, monkeypatch):
    monkeypatch.setenv("CI_PROJECT_DIR", str(scratch.root))
    assert run_hook(scratch, "renamed", "", "claude") == ["claude"]


@pytest.mark.parametrize("options", [[], ["--user"]])
def test_a_borrower_with_hooks_of_its_own_is_left_to_those(scratch, options):
    scratch.oa("setup", "copilot", *options)
    assert run_hook(scratch, "copilot", "COPILOT_PROJECT_DIR", "claude") == []
    assert run_hook(scratch, "copilot", "COPILOT_PROJECT_DIR", "copilot", *options) == ["copilot"]


@pytest.mark.parametrize(("event", "options"), [("SubagentStop", []), ("Stop", ["--wait"])])
def test_a_hook_that_the_borrower_has_no_use_for_does_nothing(scratch, event, options):
    hook = ["claude", *options]
    assert run_hook(scratch, "copilot", "COPILOT_PROJECT_DIR", *hook, event=event) == []
