"""Claude Code cannot be run here, so the types that its Agent SDK publishes are the contract.

Only the newest package's declarations are unpacked. TypeScript checks against them.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from oa_tui.core.agents import catalog
from tests.real_agents import install

TESTS = Path(__file__).resolve().parents[1]
# Taken on import, before a test swaps the home: npm needs the user's own settings.
ENVIRONMENT = dict(os.environ)

LEFT_OUT = {
    "It repeats an event that is asked for": "PostToolBatch UserPromptExpansion PreCompact "
    "PostCompact TaskCreated TaskCompleted Elicitation ElicitationResult",
    "The turn goes on, and other events name the model": "PreModelSwitch PostModelSwitch "
    "PermissionDenied PreSkillShellCommand MessageDisplay",
    "It says nothing of what a session is doing": "Setup ConfigChange InstructionsLoaded "
    "CwdChanged FileChanged DirectoryAdded",
    "A hook for it would replace Claude Code's own worktrees": "WorktreeCreate WorktreeRemove",
}
"""The events that oa does not ask for, under the reason."""

BAD_ON_PURPOSE = (
    "tests/hooks/test_faults.py",
    "_or_from_none_",
    "test_a_hook_that_failed",
    "test_a_route_that_cannot_check_enough",
    "test_a_rule_for_edits_holds_only",
)
"""Parts of the names of tests that send what Claude Code never would."""

TOOLS = {
    "Bash": "Bash",
    "Edit": "FileEdit",
    "Write": "FileWrite",
    **{name: name for name in ("TodoWrite", "AskUserQuestion", "ExitPlanMode")},
    **{f"Task{verb}": f"Task{verb}" for verb in ("Create", "Get", "Update", "List")},
}
"""What each tool's types are called."""

PRELUDE = """import type * as sdk from "./sdk"; import type * as tools from "./sdk-tools";
type Some<T> = T extends readonly (infer Item)[] ? Some<Item>[]
  : T extends object ? { [Key in keyof T]?: Some<T[Key]> } : T;
"""
"""A test gives only some of a tool's fields. Each of those has to exist, with its type."""


def npm(*words):
    done = subprocess.run(["npm", *words], env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def declarations(tmp_path_factory):
    folder = tmp_path_factory.mktemp("declarations")
    name = npm("pack", "--pack-destination", folder, "@anthropic-ai/claude-agent-sdk").split()[-1]
    with tarfile.open(folder / name) as package:
        for file in ("sdk.d.ts", "sdk-tools.d.ts"):
            (folder / file).write_bytes(package.extractfile(f"package/{file}").read())
    return folder


def complaints(declarations, typed):
    """What TypeScript has against each of `typed`, which maps (type, JSON) to where it is from."""
    lines = [f"const v{n}: {kind} = {value};" for n, (kind, value) in enumerate(typed)]
    (declarations / "check.ts").write_text(PRELUDE + "\n".join(lines))
    options = ["--noEmit", "--strict", "--skipLibCheck", "--target", "es2022"]
    options += ["--moduleResolution", "bundler"]
    command = ["node", install.program("typescript"), *options, "check.ts"]
    done = subprocess.run(command, cwd=declarations, capture_output=True, text=True)
    sources, first = list(typed.values()), PRELUDE.count("\n") + 1
    found = re.findall(r"^check\.ts\((\d+),\d+\): (.*)", done.stdout, re.MULTILINE)
    assert bool(found) == bool(done.returncode), done.stdout + done.stderr
    return sorted({f"{sources[int(line) - first]}: {words[:300]}" for line, words in found})


def typed_parts(call):
    """Yields each part of a hook's call with the type that it has to have."""
    payload, reply = call["payload"], call["reply"]
    event = payload["hook_event_name"]
    yield f"sdk.{event}HookInput", payload
    yield "sdk.SyncHookJSONOutput", reply
    if "hookSpecificOutput" in reply:
        yield f"sdk.{event}HookSpecificOutput", reply["hookSpecificOutput"]
    if tool := TOOLS.get(payload.get("tool_name")):
        yield f"Some<tools.{tool}Input>", payload["tool_input"]
        if payload.get("tool_response"):
            yield f"Some<tools.{tool}Output>", payload["tool_response"]


def test_every_hook_event_has_been_considered(declarations):
    listed = re.search(
        r"const HOOK_EVENTS: readonly \[(.*?)]", (declarations / "sdk.d.ts").read_text()
    )
    considered = [*catalog.load("claude").events, *" ".join(LEFT_OUT.values()).split()]
    assert sorted(re.findall(r"'(\w+)'", listed[1])) == sorted(considered)


def test_every_payload_that_the_tests_send_and_every_reply_fits(declarations, tmp_path):
    files = [
        path
        for path in sorted(TESTS.rglob("test_*.py"))
        if path.parent.name not in ("real_agents", "compat")  # The latter holds older calls.
        and re.search(r"tests\.hooks\.|answering\.waiting", path.read_text())
    ]
    env = ENVIRONMENT | {"CLAUDE_CONTRACT_RECORD": str(record := tmp_path / "calls.jsonl")}
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-n",
        "auto",
        f"--basetemp={tmp_path}/t",
        *files,
    ]
    done = subprocess.run(command, cwd=TESTS.parent, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    calls = list(map(json.loads, record.read_text().splitlines()))
    calls = [c for c in calls if not any(name in c["test"] for name in BAD_ON_PURPOSE)]
    sent = {call["payload"]["hook_event_name"] for call in calls}
    assert sent == set(catalog.load("claude").events)
    typed = {(kind, json.dumps(part)): c["test"] for c in calls for kind, part in typed_parts(c)}
    assert complaints(declarations, typed) == []


def test_the_settings_that_set_up_and_dispatch_write_fit(declarations, scratch):
    scratch.oa("setup", "claude")
    words = catalog.load("claude").command("Go", scratch.project.folder)
    written = json.loads((scratch.root / ".claude/settings.json").read_text())
    typed = {
        ("sdk.Settings", json.dumps(written)): "set-up",
        ("sdk.Settings", words[words.index("--settings") + 1]): "dispatch",
    }
    assert complaints(declarations, typed) == []


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("sdk.StopHookInput", {"hook_event_name": "Stop"}),
        ("sdk.SyncHookJSONOutput", {"decision": "deny"}),
        ("Some<tools.TodoWriteInput>", {"todos": [{"words": "cart"}]}),
        ("sdk.Settings", {"sandbox": {"filesystem": {"allowWrite": "/board"}}}),
    ],
)
def test_a_misfit_is_noticed(declarations, kind, value):
    assert len(complaints(declarations, {(kind, json.dumps(value)): "made up"})) == 1
