"""Keeps the payloads that tests send as Claude Code true to its published types.

A test gives only the fields that it is about, and `completed` adds the other required ones.
`tests/real_agents/test_claude_types.py` has `record` keep them all, and checks them.
"""

import json
import os

# Taken on import, before a test swaps the environment.
_RECORD = os.environ.get("CLAUDE_CONTRACT_RECORD")

_CALL = {"tool_name": "Read", "tool_input": {}}
_REQUIRED = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": ""},
    "PreToolUse": _CALL | {"tool_use_id": ""},
    "PermissionRequest": _CALL,
    "PostToolUse": _CALL | {"tool_use_id": "", "tool_response": None},
    "PostToolUseFailure": _CALL | {"tool_use_id": "", "error": "Exit code 1"},
    "Notification": {"message": "Claude needs you", "notification_type": "permission_prompt"},
    "Stop": {"stop_hook_active": False},
    "StopFailure": {"error": "unknown"},
    "Interrupt": {"source": "user", "reason": "stop"},
    "SubagentStart": {"agent_type": ""},
    "SubagentStop": {"stop_hook_active": False, "agent_type": "", "agent_transcript_path": ""},
    "TeammateIdle": {"teammate_name": "scout", "team_name": "session-s1"},
    "SessionEnd": {"reason": "other"},
}
_OF_MEMBERS = {
    "background_tasks": {"type": "subagent", "status": "running", "description": "Looks"},
    "session_crons": {"schedule": "0 9 * * *", "recurring": True, "prompt": "Look"},
}


def completed(payload):
    common = {"transcript_path": os.path.expanduser("~/.claude/projects/shop/s1.jsonl"), "cwd": ""}
    whole = common | _REQUIRED[payload["hook_event_name"]] | payload
    for key, required in _OF_MEMBERS.items():
        if key in whole:
            whole[key] = [required | member for member in whole[key]]
    return whole


def record(arguments, payload, output):
    """Keeps one call of `oa hook`, if it was Claude Code's and the calls are being kept."""
    if _RECORD and "claude" in arguments and isinstance(payload, dict):
        test, reply = os.environ.get("PYTEST_CURRENT_TEST"), json.loads(output or "{}")
        with open(_RECORD, "a") as file:
            file.write(json.dumps({"test": test, "payload": payload, "reply": reply}) + "\n")
