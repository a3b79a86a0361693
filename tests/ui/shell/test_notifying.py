"""The bell, the terminal's notification and the user's command, when something needs them."""

import io
import sys

import pytest

from oa_tui.core.store.commands import tasks
from oa_tui.ui.shell.app import OaApp
from tests.hooks.driver import Hooked
from tests.ui.driver import propose, write_settings


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(sys, "__stderr__", stream := io.StringIO())
    return stream


def test_each_new_need_is_announced_once(shop, open_ui, terminal, tmp_path):
    (log := tmp_path / "log").touch()
    command = f'echo "$OA_KIND|$OA_MESSAGE" >> {log}'
    write_settings(f"[notify]\nbell = true\nterminal = true\ncommand = '{command}'\n")
    ui, rings = open_ui(shop), []
    ui.app.bell = lambda: rings.append(1)
    shop.store("claude").apply(tasks.update, "oa-page", {"title": "$(exit 1) \x1b]0;x"})
    ui.catch_up()
    assert not rings

    propose(shop, "plan", "oa-page", steps=["Do it"])
    ui.until(log.read_text).press("0").catch_up()
    (told,) = log.read_text().splitlines()
    assert told.startswith("proposal|shop: codex proposes a plan of 1 step: $(exit 1) ")
    assert "\x1b" not in told
    assert terminal.getvalue() == f"\x1b]9;oa {told.partition('|')[2]}\x07"
    assert rings == [1]


@pytest.mark.parametrize(("settings", "rung"), [("", [1]), ("[notify]\nbell = false", [])])
def test_only_the_bell_rings_unless_the_settings_differ(shop, open_ui, terminal, settings, rung):
    write_settings(settings)
    ui, rings = open_ui(shop), []
    ui.app.bell = lambda: rings.append(1)
    propose(shop, "plan", "oa-page", steps=["Do it"])
    ui.sees("1 needs you")
    assert (rings, terminal.getvalue()) == (rung, "")


def test_needs_that_were_there_at_launch_ring_no_bell(shop, open_ui, monkeypatch):
    rings = []
    monkeypatch.setattr(OaApp, "bell", lambda _: rings.append(1))
    monkeypatch.setattr("oa_tui.ui.live.projectfeed._FIRST_SESSIONS", 1)
    monkeypatch.setattr(OaApp, "_after_first_paint", lambda app: app.feed.start())
    for session in ("s2", "s3", "s4"):
        Hooked(shop, session=session).send("PermissionRequest", tool_name="Bash")
    ui = open_ui(shop).sees("1 needs you")
    ui.feed.painted.set()  # Only now are the older sessions read.
    ui.sees("3 need you")
    assert rings == []


def test_each_request_of_one_agent_is_announced_with_its_command(shop, open_ui, terminal):
    write_settings("[notify]\nterminal = true\n")
    ui, agent = open_ui(shop), Hooked(shop, session="s2")
    first, second = ({"tool_name": "Bash", "tool_input": {"command": c}} for c in ("ls", "make"))
    agent.send("PermissionRequest", **first)
    ui.until(lambda: ": ls" in terminal.getvalue())
    agent.send("PermissionRequest", **second)
    agent.send("PostToolUse", **first)  # So there is no moment at which it does not wait.
    ui.until(lambda: ": make" in terminal.getvalue())
    assert terminal.getvalue().count("\x1b]9;") == 2
