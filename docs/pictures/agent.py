"""The simulated agent of the animation. It takes each step when the recording asks for it."""

import subprocess
import sys
import time
from pathlib import Path

from oa_tui.core.agents import catalog
from oa_tui.core.base import program
from oa_tui.core.project.paths import locate
from oa_tui.core.sessions import recorder
from oa_tui.core.sessions.routes import mailbox

SESSION = "simulated"
STEPS = ("Add up the prices", "Write a test", "Run the tests")
COMMAND = "python3 -B -m unittest -q"
FILES = {
    "cart.py": '''"""Works out what a customer pays."""


def total(items):
    """Returns the price of a cart, in cents."""
    return sum(price * number for price, number in items)
''',
    "test_cart.py": """from unittest import TestCase

from cart import total


class Totals(TestCase):
    def test_each_item_counts(self):
        self.assertEqual(total([(250, 2), (99, 1)]), 599)
""",
}


def report(event, **fields):
    payload = {"session_id": SESSION, "cwd": str(Path.cwd()), "hook_event_name": event} | fields
    signal = catalog.load("opencode").signal(payload)
    recorder.record(locate(Path.cwd()), signal._replace(name="sim-agent"))


def reach_step(number):
    while not (Path.home() / f"step-{number}").exists():
        time.sleep(0.05)
    statuses = ["completed"] * number + ["in_progress", "pending", "pending"]
    todos = [{"content": c, "status": s} for c, s in zip(STEPS, statuses, strict=False)]
    report("PostToolUse", tool_name="todowrite", tool_input={"todos": todos})


def work(task_id):
    with mailbox.listening(folder := mailbox.folder_of(SESSION)):
        report("SessionStart", source="startup")
        report("UserPromptSubmit", prompt="Do the task")
        for number in range(3):
            reach_step(number)
        for name, text in FILES.items():
            Path(name).write_text(text)
        call = {"tool_name": "bash", "tool_input": {"command": COMMAND}, "tool_use_id": "1"}
        report("Notification", notification_type="permission_prompt", **call)
        while not mailbox.next_order(folder, lambda order: "call" in order):
            time.sleep(0.05)
        subprocess.run(COMMAND.split(), check=True)
        report("PostToolUse", **call)
        reach_step(3)
        result = ["--reason", "Totals add up, and have a test.", "--session", SESSION]
        subprocess.run([*program.by_path(), "close", task_id, *result], check=True)
        report("Stop", last_assistant_message="Done.")
        input()  # An agent stays at its prompt until its window is closed.


if __name__ == "__main__":
    work(sys.argv[1])
