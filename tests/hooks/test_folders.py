"""A request names the folder that its command runs in, unless that is the session's own."""

import json

import pytest

from oa_tui.core.agents.codex import daemon
from oa_tui.core.answering.answers import open_request
from oa_tui.core.sessions.observation import Observation
from oa_tui.core.sessions.routes import mailbox
from tests.hooks.driver import Hooked

REMOVE = {"command": "rm notes.txt"}


@pytest.mark.parametrize("where", ["shop", "shop/sub", "outside"])
def test_codex_reports_a_command_from_the_folder_that_it_runs_in(scratch, tmp_path, where):
    (folder := tmp_path / where).mkdir(exist_ok=True)
    turn = {"type": "turn_context", "payload": {"cwd": str(scratch.root)}}
    (transcript := tmp_path / "rollout.jsonl").write_text(json.dumps(turn) + "\n")
    (agent := Hooked(scratch, "codex", transcript_path=str(transcript))).prompt()
    call = {"tool_name": "Bash", "tool_input": REMOVE, "cwd": str(folder)}
    agent.send("PreToolUse", tool_use_id="call_1", **call)
    agent.send("PermissionRequest", **call)
    assert open_request(agent.session).folders == (() if where == "shop" else (str(folder),))
    assert agent.session.summary.place.cwd == str(scratch.root)


@pytest.mark.parametrize(
    ("runs_in", "shown", "is_answered"),
    [
        ("/shop", (), True),
        ("/etc", ("/etc",), True),
        ("/etc", (), False),
        ("/shop", ("/shop/build",), False),
    ],
)
def test_codexs_daemon_is_answered_only_for_the_folder_shown(runs_in, shown, is_answered):
    asked, request = {"params": {"cwd": runs_in}}, Observation("request", folders=shown)
    assert daemon._runs_where_shown(asked, request, "/shop") == is_answered


def gemini_asks(agent):
    agent.send("Notification", notification_type="ToolPermission", details=REMOVE)
    return open_request(agent.session).folders


def test_gemini_names_the_folder_only_before_it_asks(scratch):
    (agent := Hooked(scratch, "gemini")).prompt()
    calls = [
        {"tool_name": "run_shell_command", "tool_input": REMOVE | {"dir_path": name}}
        for name in (".", "sub")
    ]
    for call in calls:
        agent.send("PreToolUse", **call)
    assert gemini_asks(agent) == (".", str(scratch.root / "sub"))
    agent.send("PostToolUse", **calls[0])
    assert gemini_asks(agent) == (str(scratch.root / "sub"),)
    agent.send("PostToolUse", **calls[1])
    agent.send("PreToolUse", **calls[0])
    assert gemini_asks(agent) == ()


def test_opencodes_plugin_is_told_which_folders_were_shown(scratch):
    (agent := Hooked(scratch, "opencode")).prompt()
    agent.send("Notification", tool_name="external_directory", tool_input=REMOVE, folders=["/out"])
    assert mailbox.describe(open_request(agent.session))["folders"] == ["/out"]
