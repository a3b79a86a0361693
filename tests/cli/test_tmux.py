"""The side pane and the jump, on a tmux server of the test's own."""

import os
import pty
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.hosts import tmuxsidepane
from oa_tui.core.hosts.current import HOST
from tests.core.agents.cli import oa
from tests.hooks.driver import Hooked
from tests.support import Scratch, task
from tests.tmux import NEW_PANE, eventually


def agent_in(pane, scratch, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TMUX_PANE", pane)
        (agent := Hooked(scratch)).prompt()
    return agent.session.pane


def test_outside_tmux_it_says_what_to_do(scratch):
    assert "Start `tmux`" in oa(scratch.root, "tmux", status=1)["remediation"]
    with pytest.raises(OaError, match="not running inside tmux"):
        HOST.pane_at("%1 /gone,1").show()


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
    HOST.pane_at(agent_in(pane, scratch, monkeypatch)).show()
    assert tmux("display-message", "-p", "-t", "work:", "#{pane_id}") == pane


@contextmanager
def attached(tmux):
    screen, terminal = pty.openpty()
    attach = [*tmux.command, "attach", "-t", "work"]
    env = os.environ | {"TMUX": "", "TERM": "xterm"}
    client = subprocess.Popen(attach, stdin=terminal, stdout=terminal, env=env)
    try:
        eventually(lambda: tmux("list-clients"))
        yield
    finally:
        client.kill()
        client.wait()
        os.close(screen)
        os.close(terminal)


def test_a_jump_to_another_tmux_session_takes_the_client_along(tmux, scratch, monkeypatch):
    pane = tmux("new-session", *NEW_PANE, "-s", "other", "cat")
    with attached(tmux):
        HOST.pane_at(agent_in(pane, scratch, monkeypatch)).show()
        assert tmux("list-clients", "-F", "#{session_name}") == "other"


@pytest.mark.parametrize("where", [("new-session", "-s", "other"), ("new-window",)])
def test_a_jump_from_a_popup_shows_the_pane_and_closes_the_popup(tmux, scratch, monkeypatch, where):
    pane = tmux(*where, *NEW_PANE, "cat")
    code = "import sys; from oa_tui.core.hosts.current import HOST; "
    code += "HOST.pane_at(sys.argv[1]).show(); input()"
    jump = [sys.executable, "-c", code, agent_in(pane, scratch, monkeypatch)]
    with attached(tmux):
        # This returns when the popup closes.
        subprocess.run([*tmux.command, "display-popup", *jump], timeout=30)
        assert tmux("list-clients", "-F", "#{pane_id}") == pane


def test_a_jump_to_a_closed_pane_or_another_server_is_refused(tmux, scratch, monkeypatch):
    with pytest.raises(OaError, match="can't find"):
        HOST.pane_at(agent_in("%99", scratch, monkeypatch)).show()
    with pytest.raises(OaError, match="another tmux server"):
        HOST.pane_at("%0 /gone,1").show()


def widths(tmux):
    return [int(width) for width in tmux("list-panes", "-F", "#{pane_width}").split()]


@pytest.mark.parametrize(("columns", "expected"), [(44, [44, 44]), (70, [34, 35]), (90, [47, 42])])
def test_in_a_narrow_window_both_panes_are_usable(tmux, scratch, columns, expected):
    tmux("resize-window", "-x", str(columns))
    oa(scratch.root, "tmux")
    assert widths(tmux) == expected


def side_pane(tmux, scratch):
    side = oa(scratch.root, "tmux")["pane"]
    eventually(lambda: "help" in tmux("capture-pane", "-p", "-t", side))
    return side


def test_the_side_pane_keeps_its_width_as_the_window_changes(tmux, scratch):
    tmux("set-hook", "-g", "after-select-layout", "set-option -g @seen yes")
    hooks = tmux("show-hooks", "-g", "after-select-layout")
    side = side_pane(tmux, scratch)
    for columns, expected in ((100, [57, 42]), (70, [34, 35]), (200, [157, 42])):
        tmux("resize-window", "-x", str(columns))
        eventually(lambda expected=expected: widths(tmux) == expected)
    tmux("select-layout", "even-horizontal")
    eventually(lambda: widths(tmux) == [157, 42])
    assert tmux("show-options", "-gv", "@seen") == "yes"
    tmux("resize-pane", "-t", side, "-x", "60")
    tmuxsidepane.fit(side)
    assert widths(tmux) == [139, 60]
    oa(scratch.root, "tmux")
    assert tmux("show-hooks", "-g", "after-select-layout") == hooks


def panes_beside(tmux, pane):
    return tmux("list-panes", "-t", pane, "-F", "#{pane_id} #{pane_width}").split()


@pytest.mark.parametrize("how", ["its agent ends", "it is asked for"])
def test_the_side_pane_goes_along_to_an_agent_and_comes_back(tmux, scratch, monkeypatch, how):
    agent = tmux("new-window", *NEW_PANE, "cat")
    agent_in(agent, scratch, monkeypatch)
    side = side_pane(tmux, scratch)
    tmux("send-keys", "-t", side, "t", "o")
    eventually(lambda: tmux("display-message", "-p", "-t", "work:", "#{pane_id}") == agent)
    assert panes_beside(tmux, agent) == [agent, "117", side, "42"]
    if how == "its agent ends":
        tmux("kill-pane", "-t", agent)
    else:
        assert oa(scratch.root, "tmux") == {"action": "opened", "pane": side}
    eventually(lambda: panes_beside(tmux, "%0") == ["%0", "117", side, "42"])
    assert len(tmux("list-windows").splitlines()) == (1 if how == "its agent ends" else 2)


@pytest.mark.parametrize("is_an_agents", [True, False])
def test_a_side_pane_that_is_left_alone_lets_only_an_agents_window_go(
    tmux, scratch, monkeypatch, is_an_agents
):
    if is_an_agents:
        HOST.open_window("Cart", ["cat", "-"])
    else:
        tmux("new-window", "-d", "cat")
    monkeypatch.setenv("TMUX_PANE", "%1")
    side = side_pane(tmux, scratch)
    tmux("kill-pane", "-t", "%1")
    if is_an_agents:
        eventually(lambda: panes_beside(tmux, "%0") == ["%0", "117", side, "42"])
    else:
        tmuxsidepane.fit(side)
        assert panes_beside(tmux, side) == [side, "160"]


@pytest.mark.parametrize(("columns", "follows"), [(42, True), (100, False)])
def test_a_pane_that_was_split_by_hand_goes_along_if_it_is_narrow(
    tmux, scratch, monkeypatch, columns, follows
):
    agent = tmux("new-window", *NEW_PANE, "cat")
    own = tmux("split-window", *NEW_PANE, "-hb", "-l", str(columns), "-t", "%0", "cat")
    place = agent_in(agent, scratch, monkeypatch)
    monkeypatch.setenv("TMUX_PANE", own)
    HOST.pane_at(place).show()
    assert panes_beside(tmux, agent) == ([own, "42", agent, "117"] if follows else [agent, "160"])


def test_the_side_pane_gets_this_shells_settings_but_no_secret(tmux, scratch, monkeypatch):
    odd = f"{scratch.root}/#{{pane_id}} $HOME;"
    given = {"XDG_DATA_HOME": odd, "CLAUDE_CONFIG_DIR": odd, "NO_COLOR": "1"}
    for name, value in (given | {"CLAUDE_CODE_OAUTH_TOKEN": "x", "OA_SESSION": "s1"}).items():
        monkeypatch.setenv(name, value)
    side = oa(scratch.root, "tmux")["pane"]
    eventually(lambda: tmux("capture-pane", "-p", "-t", side))
    found = psutil.Process(int(tmux("display-message", "-p", "-t", side, "#{pane_pid}"))).environ()
    assert given.items() <= found.items()
    assert not {"CLAUDE_CODE_OAUTH_TOKEN", "OA_SESSION"} & found.keys()
