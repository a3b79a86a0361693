"""Windows on oa's own tmux server."""

import os
import shutil
import stat
import sys

import pytest

from oa_tui.core.base import authority, processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.hosts.current import HOST
from tests.core.dispatch.shop import only_on_the_path
from tests.tmux import background, eventually

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")

_REPORTER = """
import sys
from oa_tui.core.hosts.current import HOST
HOST.pane_at(HOST.place_of()).text()
open(sys.argv[1], "w").write(HOST.place_of())
print("heard", input(), flush=True)
input()
"""


def reporting_pane(home, **options):
    """Opens a window, and returns its pane as a hook in it would name that."""
    report = home / "place"
    HOST.open_window("Cart", [sys.executable, "-c", _REPORTER, str(report)], **options)
    return HOST.pane_at(eventually(lambda: report.exists() and report.read_text()))


@pytest.mark.parametrize("folder", ["state", "deep" * 40], ids=["short", "long"])
def test_a_window_is_reached_by_a_private_socket_in_the_state_folder(home, monkeypatch, folder):
    monkeypatch.setenv("XDG_STATE_HOME", str(home / folder))
    pane = reporting_pane(home)
    assert os.path.dirname(pane.socket) == str(home / folder / "oa")
    assert stat.S_IMODE(authority.state_folder().stat().st_mode) == 0o700
    assert pane.needs_this_terminal
    pane.paste("hello")
    pane.press("Enter")
    eventually(lambda: "heard hello" in pane.coloured_rows())
    assert pane.look().width == 120


def test_the_users_tmux_settings_are_not_read(home):
    (home / ".tmux.conf").write_text(f"set -g destroy-unattached on\nrun 'touch {home}/read'\n")
    assert reporting_pane(home).look()
    assert not (home / "read").exists()


def test_inside_tmux_a_window_is_in_the_background_only_if_asked(home, tmux):
    HOST.open_window("Near", ["cat", "-"])
    assert background("list-sessions") == ""
    assert reporting_pane(home, background=True).needs_this_terminal
    assert len(tmux("list-windows").split("\n")) == 2


def test_the_server_belongs_to_no_task_and_ends_with_its_last_window(home, monkeypatch):
    monkeypatch.setenv("OA_WORKTREE", str(home))
    monkeypatch.setenv("ZELLIJ", "0")
    monkeypatch.chdir(home)
    pid = HOST.open_window("Cart", ["cat", "-"])
    server = processes.find(int(background("display-message", "-p", "#{pid}")))
    assert not {"OA_WORKTREE", "ZELLIJ"} & processes.find(pid).environment.keys()
    assert server.folder != str(home)
    background("send-keys", "C-d")
    eventually(lambda: not processes.is_alive(server.token))


def test_a_tagged_window_is_found_from_inside_another_tmux(tmux, monkeypatch):
    with monkeypatch.context() as outside:
        outside.delenv("TMUX")
        opened = HOST.open_tagged("one", "Cart", ["cat", "-"])
    found = HOST.find_tagged("one")
    assert (found.id, found.socket) == (opened.id, opened.socket)
    assert HOST.find_tagged("two") is None


def test_a_missing_tmux_is_named_with_the_way_round_it(home, monkeypatch):
    monkeypatch.setenv("PATH", only_on_the_path(home, "sh"))
    with pytest.raises(OaError, match="tmux, which is not on PATH") as refusal:
        HOST.open_window("Cart", ["cat", "-"])
    assert "--print" in refusal.value.remediation
