"""The side pane and the jump, on a tmux server of the test's own."""

import os
import pty
import shutil
import subprocess
import tempfile
import time

import pytest

from oa_tui.core import tmux as panes
from oa_tui.core.errors import OaError
from tests.core.agents.cli import oa
from tests.hooks.driver import Hooked
from tests.support import Scratch, task

NEW_PANE = ("-d", "-P", "-F", "#{pane_id}")


@pytest.fixture
def tmux(monkeypatch):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    # A socket's path must be short, which pytest's own folders are not.
    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments):
            return subprocess.check_output([*run.command, *arguments], text=True).strip()

        run.command = ["tmux", "-f", os.devnull, "-S", f"{folder}/socket"]
        pane = run("new-session", *NEW_PANE, "-s", "work", "-x", "160", "-y", "40", "cat")
        monkeypatch.setenv("TMUX", run("display-message", "-p", "#{socket_path},#{pid},0"))
        monkeypatch.setenv("TMUX_PANE", pane)
        yield run
        run("kill-server")


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def agent_in(pane, scratch, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TMUX_PANE", pane)
        (agent := Hooked(scratch)).prompt()
    return agent.session.pane


def test_outside_tmux_it_says_what_to_do(scratch):
    assert "Start `tmux`" in oa(scratch.root, "tmux", status=1)["remediation"]
    with pytest.raises(OaError, match="not running inside tmux"):
        panes.jump("%1 /gone,1")


def test_the_dashboard_opens_beside_this_pane_and_closes_again(tmux, tmp_path):
    scratch = Scratch.create(tmp_path / "my $shop #1;").write(task("a", "Count the stock"))
    side = oa(scratch.root, "tmux", "--width", "50")["pane"]
    layout = tmux("list-panes", "-F", "#{pane_id} #{pane_width} #{pane_active}")
    assert layout.splitlines() == ["%0 109 1", f"{side} 50 0"]
    eventually(lambda: "Count the stock" in tmux("capture-pane", "-p", "-t", side))
    assert oa(scratch.root, "tmux") == {"action": "closed", "pane": side}
    assert tmux("list-panes", "-F", "#{pane_id}") == "%0"


def test_a_jump_goes_to_the_pane_that_the_hook_ran_in(tmux, scratch, monkeypatch):
    pane = tmux("split-window", *NEW_PANE, "-t", tmux("new-window", *NEW_PANE, "cat"), "cat")
    panes.jump(agent_in(pane, scratch, monkeypatch))
    assert tmux("display-message", "-p", "-t", "work:", "#{pane_id}") == pane


def test_a_jump_to_another_tmux_session_takes_the_client_along(tmux, scratch, monkeypatch):
    pane = tmux("new-session", *NEW_PANE, "-s", "other", "cat")
    screen, terminal = pty.openpty()
    attach, env = (
        [*tmux.command, "attach", "-t", "work"],
        os.environ | {"TMUX": "", "TERM": "xterm"},
    )
    client = subprocess.Popen(attach, stdin=terminal, stdout=terminal, env=env)
    try:
        eventually(lambda: tmux("list-clients"))
        panes.jump(agent_in(pane, scratch, monkeypatch))
        assert tmux("list-clients", "-F", "#{session_name}") == "other"
    finally:
        client.kill()
        client.wait()
        os.close(screen)
        os.close(terminal)


def test_a_jump_to_a_closed_pane_or_another_server_is_refused(tmux, scratch, monkeypatch):
    with pytest.raises(OaError, match="can't find"):
        panes.jump(agent_in("%99", scratch, monkeypatch))
    with pytest.raises(OaError, match="another tmux server"):
        panes.jump("%0 /gone,1")
