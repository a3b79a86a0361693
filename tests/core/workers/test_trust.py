import json
import os
import pty
import subprocess

import pytest

from oa_tui.core.workers.runner import Runner
from tests.core.workers.crew import refusal
from tests.support import OA


def in_terminal(shop, typed):
    ours, theirs = pty.openpty()
    try:
        os.write(ours, typed.encode())
        options = {"cwd": shop.root, "capture_output": True, "text": True, "timeout": 120}
        return subprocess.run([OA, "work", "--once", "--json"], stdin=theirs, **options)
    finally:
        os.close(ours)
        os.close(theirs)


def unasked(shop):
    return Runner(shop.scratch.store(), "bot", print).run(once=True)


def test_it_shows_the_commands_and_asks_once(shop):
    shop.configure(testCommands=["make check"])
    shop.hire()
    declined = in_terminal(shop, "n\n")
    assert "make check" in declined.stderr and "bot.py" in declined.stderr
    assert (json.loads(declined.stdout)["check"], shop.log) == ("trust", [])
    assert json.loads(in_terminal(shop, "y\n").stdout)["waiting"] == "a"
    again = in_terminal(shop, "n\n")
    assert again.returncode == 0 and "Agree?" not in again.stderr


def test_with_no_terminal_it_needs_yes(shop):
    shop.hire()
    assert shop.scratch.refused("work", "--once", stdin="y\n")["check"] == "trust"
    assert shop.scratch.oa("work", "--once", "--yes")["waiting"] == "a"


CHANGES = {
    "command": lambda shop: shop.hire(fields={"command": ["true"]}),
    "tests": lambda shop: shop.configure(e2eCommands=["true"]),
    "a line break": lambda shop: shop.configure(testCommands=["echo\nfalse"]),
    "variables": lambda shop: shop.hire(fields={"env": ["TOKEN"]}),
    "a reviewer": lambda shop: shop.hire_reviewer("pass"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_it_asks_again_after_a_change(shop, change):
    shop.configure(testCommands=["echo false"])
    shop.hire()
    shop.work()
    assert unasked(shop).waiting == "a"
    CHANGES[change](shop)
    assert refusal(unasked, shop)["check"] == "trust"


def test_looking_and_deciding_run_nothing(shop, tmp_path):
    shop.configure(testCommands=[f"touch {tmp_path}/ran"])
    shop.register(command=["touch", f"{tmp_path}/ran"])
    shop.approve(shop.propose(to_stage="current"))
    for command in ("workers", "workers check", "workers validate a --to closed", "package a"):
        shop.scratch.oa(*command.split())
    assert not (tmp_path / "ran").exists()
