"""A program that stands in for an agent. Tests put it on PATH as `opencode`.

It reports through real hooks, runs each `RUN: command` that it is told, and hands its task in. It
then waits to be woken. `RUN: hold NAME` waits until the test makes a file of that name in HOME,
or until it is interrupted. `RUN: limit SECONDS` ends its turn at a usage limit, and `RUN: spend N`
reports tokens. With the file `forgetful` in HOME, it resumes no session.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from oa_tui.core.sessions.routes import mailbox

OA = str(Path(sys.executable).with_name("oa"))
RESOLVE = """git add -A; git commit -qm work; git merge -q main
git diff --name-only --diff-filter=U | xargs -r sed -i.bak -e '/^[<=>]\\{7\\}/d'
rm -f *.bak; git add -A; git commit -qm merged"""

words = sys.argv[1:]
if words == ["models"]:
    sys.exit(print("toy/small\ntoy/large"))
if (Path.home() / "forgetful").exists():
    words, os.environ["OA_RESUMED"] = [], "{}"
session = words[words.index("--session") + 1] if "--session" in words else f"ses_{os.getpid()}"


def hook(event, **fields):
    payload = {"session_id": session, "cwd": os.getcwd(), "hook_event_name": event} | fields
    done = subprocess.run([OA, "hook", "opencode"], input=json.dumps(payload), **_CAPTURED)
    reply = json.loads(done.stdout or "{}")
    return reply.get("reason") or reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def turn(prompt):
    told = f"{prompt}\n{hook('UserPromptSubmit', prompt=prompt)}"
    with open(Path.home() / "heard.jsonl", "a") as log:
        heard = {"session": session, "cwd": os.getcwd(), "told": told, "words": words}
        log.write(json.dumps(heard) + "\n")
    for command in dict.fromkeys(re.findall(r'RUN: ([^\n"]+)', told)):
        if command.startswith("hold "):
            while not (Path.home() / command.removeprefix("hold ")).exists():
                if mailbox.next_order(folder, lambda order: "interrupt" in order):
                    hook("Interrupt")
                    return
                time.sleep(0.05)
        elif command.startswith("limit "):
            end = time.time() + float(command.split()[1])
            hook("StopFailure", error="Used up", retry_at=int(1000 * end))
            return
        elif command.startswith("spend "):
            hook("Spent", tokens=[int(command.split()[1]), 10, 0, 0])
        elif command.startswith("plan "):
            todos = [{"content": step, "status": "pending"} for step in command.split()[1:]]
            hook("PostToolUse", tool_name="todowrite", tool_input={"todos": todos})
        else:
            subprocess.run(command, shell=True, check=False)
            hook("PostToolUse", tool_name="bash", tool_input={"command": command})
    if "merge main into your branch" in told:
        subprocess.run(RESOLVE, shell=True, check=False)
    if task := re.search(r"oa close (\S+)", told):
        who = ["--as", "opencode", "--session", session]
        subprocess.run([OA, "close", task[1], "--reason", "Did it", *who], check=False)
    hook("Stop", last_assistant_message="Done.")


_CAPTURED = {"capture_output": True, "text": True, "check": False}
hook("SessionStart", source="startup")
with mailbox.listening(folder := mailbox.folder_of(session)):
    resumed = json.loads(os.environ.get("OA_RESUMED", "{}"))
    turn(words[-1] if "--prompt" in words else resumed.get("text", "Hello"))
    while True:
        if order := mailbox.next_order(folder, lambda order: "wake" in order):
            turn(order["wake"])
        time.sleep(0.05)
