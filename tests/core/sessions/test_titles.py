"""What the title of an agent's pane adds to its hooks, read from a real tmux."""

import shutil
import subprocess
import tempfile

import pytest

from oa_tui.core.sessions import status
from tests.hooks.standin import standing_in

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")

THREAD = "01a2ad30-6335-7ea2-8aac-a42110000000"


@pytest.fixture
def set_title(monkeypatch):
    monkeypatch.setattr(status, "TITLE_LAG", 0)
    with tempfile.TemporaryDirectory() as folder:

        def tmux(*words):
            command = ["tmux", "-u", "-S", f"{folder}/socket", *words]
            return subprocess.run(
                command, capture_output=True, text=True, check=True
            ).stdout.strip()

        pid, pane = tmux("new-session", "-d", "-P", "-F", "#{pid} #{pane_id}", "cat").split()
        monkeypatch.setenv("TMUX", f"{folder}/socket,{pid},0")
        monkeypatch.setenv("TMUX_PANE", pane)
        yield lambda title: tmux("select-pane", "-t", pane, "-T", title)
        tmux("kill-server")


@pytest.mark.parametrize(
    ("name", "title", "state"),
    [
        ("gemini", "✋  Action Required (shop)", "waiting"),
        ("gemini", "✦  Working… (shop)", "working"),
        ("gemini", "◇  Ready (shop)", "idle"),
        ("codex", f"[ ! ] Action Required | Ship | shop | {THREAD[:29]}...", "waiting"),
        ("codex", f"⠙ Ship | shop | {THREAD[:29]}...", "working"),
        ("codex", "a title of the person's own", "waiting"),
    ],
)
def test_a_title_shows_what_became_of_a_request(scratch, set_title, name, title, state):
    with standing_in(scratch, name, THREAD) as agent:
        agent.prompt()
        agent.send("Notification" if name == "gemini" else "PermissionRequest")
        set_title(title)
        assert agent.session.state == state


@pytest.mark.parametrize(
    ("name", "own", "cleared"),
    [
        ("codex", f"Ship | shop | {THREAD[:29]}...", "shop | 01a2ad31-0000-7ea2-8aac-a4211..."),
        ("opencode", "OC | Ship", "OpenCode"),
    ],
)
def test_a_title_shows_a_clear_that_fires_no_hook(scratch, set_title, name, own, cleared):
    with standing_in(scratch, name, THREAD) as agent:
        agent.send("SessionStart", session_title="Ship")
        set_title(own)
        assert agent.session.state == "idle"
        set_title(cleared)
        assert (agent.session.state, agent.session.status.cleared) == ("ended", True)
