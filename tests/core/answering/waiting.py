"""Claude Code's waiting hooks, as the real processes that it would start."""

import json
import os
import subprocess
from contextlib import contextmanager

from oa_tui.core.answering import answers
from oa_tui.core.sessions.routes import mailbox
from tests import claude_contract
from tests.core.workers.crew import eventually
from tests.support import OA


def start_hook(agent, event, **fields):
    """Sends an event to the usual hook, and returns the process of the one that waits."""
    agent.send(event, **fields)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    as_its_child = os.environ | {"CLAUDE_PID": str(os.getpid())}
    hook = subprocess.Popen([OA, "hook", "claude", "--wait"], text=True, env=as_its_child, **pipes)
    hook.payload = agent.payload(event, **fields)
    hook.stdin.write(json.dumps(hook.payload))
    hook.stdin.close()
    return hook


@contextmanager
def ended_afterwards(hook):
    with hook:
        try:
            yield hook
        finally:
            hook.kill()


@contextmanager
def asking(agent, tool="Bash", **given):
    """Yields the hook that waits on a request, once it listens. A dashboard has to be open."""
    hook = start_hook(agent, "PermissionRequest", tool_name=tool, tool_input=given)
    with ended_afterwards(hook):
        eventually(mailbox.folder_of(agent.id, answers.open_request(agent.session)).is_dir)
        yield hook


def decision_of(hook):
    """Waits for a hook to end. Returns what it decided, or None if it left that to the agent."""
    assert hook.wait(60) == 0
    output = hook.stdout.read()
    claude_contract.record(["claude"], hook.payload, output)
    return json.loads(output)["hookSpecificOutput"]["decision"] if output else None
