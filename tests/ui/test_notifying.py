"""The bell, the terminal's notification and the user's command, when something needs them."""

import io
import sys

import pytest

from oa_tui.core.commands import tasks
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


def test_it_is_silent_unless_asked(shop, ui, terminal):
    rings = []
    ui.app.bell = lambda: rings.append(1)
    propose(shop, "plan", "oa-page", steps=["Do it"])
    ui.sees("1 needs you")
    assert (rings, terminal.getvalue()) == ([], "")
