"""A command with which the stand-in agent asks leave for another, and runs it once allowed."""

import json
import os
import subprocess
import sys
from pathlib import Path

from oa_tui.core.base.processes import wait_until
from oa_tui.core.sessions.routes import mailbox

command = sys.argv[1]
session = json.loads((Path.home() / "heard.jsonl").read_text().splitlines()[-1])["session"]


def hook(event, **fields):
    payload = {"session_id": session, "cwd": os.getcwd(), "hook_event_name": event} | fields
    words = [Path(sys.executable).with_name("oa"), "hook", "opencode"]
    subprocess.run(words, input=json.dumps(payload), text=True, capture_output=True, check=True)


print(f"May I run {command}?", flush=True)
hook("Notification", tool_use_id="1", tool_name="bash", tool_input={"prompt": command})
folder = mailbox.folder_of(session)
order = wait_until(lambda: mailbox.next_order(folder, lambda order: "verdict" in order), 120)
hook("Answered", tool_use_id="1")
if order["verdict"] == "allow":
    subprocess.run(command, shell=True, check=True)
