"""The real dashboard in a bare terminal, in zellij and in another tmux, with a stand-in agent."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchmarks.terminal import Terminal
from tests.core.dispatch import shop as shops
from tests.core.dispatch.shop import heard, task
from tests.core.hosts import loop
from tests.forges import install
from tests.support import OA
from tests.tmux import background, eventually, own_server

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")

ASKS = f"RUN: {sys.executable} {Path(__file__).with_name('asker.py')} 'sh work.sh'"
REQUEST = "May I run sh work.sh?"


class Screen:
    def __init__(self, terminal):
        self.terminal, self.type = terminal, terminal.send

    def wait_for(self, words):
        self.terminal.wait_for(lambda text: words in text)


@pytest.fixture
def shop(tmp_path, home, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/sh")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    shop = shops.create(tmp_path / "shop")
    shop.write(task("a", description=ASKS))
    (shop.root / "work.sh").write_text("echo made > new\n")
    shop.commit()
    shops.install_stand_in(home, monkeypatch)
    shop.oa("setup", "opencode")
    return shop


@contextmanager
def bare(shop, command=(OA,), size=(42, 45)):
    with Terminal(command, shop.root, os.environ, size) as terminal:
        yield Screen(terminal)


@contextmanager
def in_zellij(shop):
    """zellij has its default keys, and no greeting."""
    zellij, settings = install.program("zellij"), Path.home() / "zellij.kdl"
    settings.write_text("show_startup_tips false\nshow_release_notes false\n")
    # A socket's path must be short, which pytest's own folders are not.
    with tempfile.TemporaryDirectory() as folder:
        own = ["env", f"ZELLIJ_SOCKET_DIR={folder}", f"TMPDIR={folder}", zellij]
        try:
            with bare(shop, [*own, "--config", settings, "--session", "work"], (60, 48)) as screen:
                screen.wait_for("Pane #1")
                screen.type(f"{OA}\r")
                yield screen
        finally:
            subprocess.run([*own, "kill-session", "work"], capture_output=True)


@pytest.mark.parametrize("terminal", [bare, in_zellij])
def test_a_task_goes_from_ready_to_merged(shop, terminal):
    with terminal(shop) as screen:
        loop.whole_loop(screen, "opencode", REQUEST)
    assert (shop.on_main("new"), shop.status("a")) == ("made", "closed")
    assert not shop.tree("a").exists() and not background("list-sessions")


def test_an_agent_outlives_its_dashboard_and_a_side_pane_in_tmux_finds_it(shop):
    with bare(shop) as first:
        loop.dispatch(first, "opencode")
        first.wait_for("Needs you 1")
    with own_server() as tmux:
        tmux("split-window", "-h", "-l", "42", "-c", str(shop.root), str(OA))
        with bare(shop, [*tmux.command, "attach"], (160, 40)) as screen:
            screen.wait_for("Needs you 1")
            screen.type("!@")
            screen.wait_for(REQUEST)  # The preview of its screen.
            loop.visit_the_agent(screen, REQUEST)
            eventually(lambda: background("list-clients", "-F", "#{client_width}") == "160")
            screen.type(loop.BACK)
            eventually(lambda: tmux("display-message", "-p", "#{pane_width}") == "42")
            assert background("list-panes", "-a", "-F", "#{pane_width}") == "120"


def test_agents_are_kept_busy_and_woken_while_the_person_is_attached(shop, home):
    with bare(shop) as screen:
        screen.wait_for("Gadget a")
        screen.type("&")
        screen.wait_for("Keep agents busy")
        screen.type("\t\x15opencode\r")
        screen.wait_for("Needs you 1")
        screen.type("!")
        screen.wait_for("enter answer")
        loop.visit_the_agent(screen, REQUEST)
        for number in range(60):  # More to draw than Textual would queue.
            shop.oa("update", "a", "--title", f"Gadget a{number}")
        new = shop.oa("create", "--title", "Made meanwhile")["id"]
        eventually(lambda: shop.status(new) == "commit_pending")
        shop.oa("send", heard(home)[-1]["session"], "Wake up")
        eventually(lambda: "Wake up" in heard(home)[-1]["told"])
        screen.terminal.settle()
        assert "Made meanwhile" not in screen.terminal.text
        screen.type(loop.BACK)
        screen.wait_for("Made meanwhile")


def test_the_dashboard_returns_when_the_shell_ends_and_can_be_ended_meanwhile(shop):
    shop.prepare("a")
    with bare(shop) as screen:
        screen.wait_for("Gadget a")
        screen.type("$-")  # A key that is typed ahead must not release the task.
        screen.wait_for(loop.WAY_BACK)
        screen.type("cat work.sh\r")
        screen.wait_for("echo made")
        screen.type("exit\r")
        screen.wait_for("Working")
        screen.type("$")
        screen.wait_for(loop.WAY_BACK)
        assert shop.status("a") == "in_progress"
        screen.terminal.process.terminate()
        screen.terminal.process.wait(60)
        eventually(lambda: not background("list-clients"))
    assert background("list-windows", "-a", "-F", "#{window_name}") == "shell Gadget a"
