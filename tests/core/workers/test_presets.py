"""The presets against a stand-in program, and the Python protocol."""

import json
import os
import sys
from pathlib import Path

import pytest

from oa_tui.core.agents import catalog
from tests.core.workers.crew import needs_sandbox
from tests.support import OA

EXAMPLE = Path(__file__).parents[3] / "examples" / "script_worker.py"
STAND_IN = """#!/bin/sh
echo "called $*" >&2
grep -q 'Add login' || exit 1
echo made > made.txt
echo 'See {this}: ```{"steps": [{"action": "Go"}], "mood": "fine"}``` Done.'
"""


@pytest.mark.parametrize(
    ("agent", "planning", "editing"),
    [
        ("opencode", "run --agent oa-reader", "run --agent build"),
        ("codex", "exec --sandbox read-only --ignore-rules", "exec --sandbox workspace-write"),
        (
            "claude",
            "--print --permission-mode plan --tools=Read,Grep,Glob --strict-mcp-config",
            "--print --permission-mode acceptEdits",
        ),
    ],
)
def test_a_preset_calls_the_headless_mode(shop, tmp_path, monkeypatch, agent, planning, editing):
    (folder := tmp_path / "programs").mkdir()
    (folder / agent).write_text(STAND_IN)
    (folder / agent).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    shop.configure(defaultModel="small")
    assert shop.scratch.run("workers", "add", "bot", "--preset", agent, "--", "-x").returncode == 0
    assert shop.execute()["errors"] == []
    assert shop.log == [f"called {mode} --model=small -x" for mode in (planning, editing)]
    assert [file["path"] for file in shop.pending[0]["result"]["artifacts"]] == ["made.txt"]


def test_a_request_that_it_cannot_read_is_an_error_in_the_usual_shape(scratch):
    for request in ("", "[]", '{"capability": "_ask"}', '{"capability": "plan"}'):
        done = scratch.run("adapter", "codex", stdin=request, env={"PATH": str(Path(OA).parent)})
        assert (done.returncode, json.loads(done.stdout)["error"]) == (1, "validation_failed")


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs_sandbox)])
def test_the_example_worker_does_a_task(shop, sandbox):
    fields = {"command": [sys.executable, str(EXAMPLE)], "limits": {"sandbox": sandbox}}
    shop.register(capabilities=["plan", "execute"], **fields)
    for _ in range(3):
        shop.step()
    assert (shop.root / "notes/a.md").read_text() == "# Add login\n"
    assert shop.log == ["step 2: writing the note"]


def test_a_preset_can_play_every_part(shop, tmp_path, monkeypatch):
    said = {"steps": ["Go"], "result": "pass", "one_line": "In short", "learnings": ["Learnt"]}
    (folder := tmp_path / "programs").mkdir()
    (folder / "codex").write_text(f"#!/bin/sh\necho made > made.txt\necho '{json.dumps(said)}'\n")
    (folder / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    parts = ["plan", "execute", "verify", "summarize", "extract_patterns", "merge"]
    shop.register(capabilities=parts, command=["oa", "adapter", "codex"])
    done = [shop.step() for _ in range(3)]
    assert [check.status for check in done[1].findings.checks] == ["pass"]
    assert (done[2].capability, shop.task["closeReason"]) == ("merge", "In short")
    assert shop.task["learnings"][0]["content"] == "Learnt"


def test_opencodes_reader_is_added_to_the_settings_that_the_user_passes(monkeypatch):
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", '{"model": "own", "agent": {"mine": {}}}')
    (text,) = catalog.load("opencode").headless_variables(may_edit=False).values()
    settings = json.loads(text)
    assert (settings["model"], list(settings["agent"])) == ("own", ["mine", "oa-reader"])
