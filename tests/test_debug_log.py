"""OA_DEBUG, through real processes of each front end."""

import json
import os
import stat
import subprocess
import sys

import pytest

from benchmarks.terminal import Terminal
from oa_tui.core.project import debuglog
from tests.mcp.client import connected
from tests.support import task

# The real program, with one function replaced by a bug.
WITH_A_BUG = """
import pkgutil, sys
from oa_tui.main import main
def bug(*_, **__):
    password = "in a variable"
    raise ZeroDivisionError("planted")
owner, name = sys.argv.pop(1).rsplit(".", 1)
setattr(pkgutil.resolve_name(owner), name, bug)
main()
"""


def with_a_bug_in(function):
    return [sys.executable, "-P", "-c", WITH_A_BUG, function]


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setenv("OA_DEBUG", "1")
    debuglog.path().parent.mkdir(parents=True)
    return debuglog.path()


def assert_has_the_bug(log, where):
    text = log.read_text()
    assert f" {where} failed\n  Traceback" in text
    assert ", in bug\n" in text and "\n  ZeroDivisionError\n" in text
    assert "in a variable" not in text and "ZeroDivisionError: " not in text


@pytest.mark.parametrize("value", ["", "0"])
def test_nothing_is_logged_unless_it_is_asked_for(scratch, log, monkeypatch, value):
    monkeypatch.setenv("OA_DEBUG", value)
    scratch.refused("show", "nothing")
    assert not log.exists()


def test_a_refusal_is_logged_privately_and_answered_as_usual(scratch, log, monkeypatch):
    log.write_text("")
    log.chmod(0o644)
    logged = scratch.run("show", "no\x1b[2Jthing", "--json")
    monkeypatch.delenv("OA_DEBUG")
    usual = scratch.run("show", "no\x1b[2Jthing", "--json")
    assert (logged.returncode, logged.stdout, logged.stderr) == (1, usual.stdout, usual.stderr)
    ran, failed, *traceback = log.read_text().splitlines()
    assert " ran oa show … --json (oa " in ran and "Python 3." in ran
    assert failed.endswith(" MainThread command failed")
    assert "resolve.py" in "".join(traceback) and "OaError" in traceback[-1]
    assert "\x1b" not in log.read_text()
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_a_crash_of_a_command_is_logged_and_still_printed(scratch, log):
    command = [*with_a_bug_in("oa_tui.core.store.store:Store.apply"), "create", "One"]
    done = subprocess.run(command, cwd=scratch.root, capture_output=True, text=True)
    assert done.returncode == 1 and "planted" in done.stderr
    assert_has_the_bug(log, "program")


def test_a_fault_that_is_shown_only_as_a_notice_is_logged(scratch, log):
    command = [*with_a_bug_in("oa_tui.core.agents.opencode.store:OpenCodeStore.poll"), "sessions"]
    subprocess.run(command, cwd=scratch.root, capture_output=True, check=True)
    assert_has_the_bug(log, "reading opencode's sessions")


def test_a_hook_logs_its_fault_and_says_no_more_than_usual(scratch, log):
    payload = {"session_id": "s1", "cwd": str(scratch.root), "hook_event_name": "Stop"}
    command = [*with_a_bug_in("oa_tui.core.sessions.recorder.record"), "hook", "codex"]
    done = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr == "oa hook codex: ZeroDivisionError: planted\n"
    assert_has_the_bug(log, "hook")


@pytest.mark.parametrize("event", ["Stop", "NoSuchEvent"])
def test_a_hook_does_not_load_the_log_while_it_is_off(scratch, monkeypatch, event):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    payload = {"session_id": "s1", "cwd": str(scratch.root), "hook_event_name": event}
    imports = scratch.run("hook", "codex", stdin=payload).stderr
    assert "oa_tui.hooks.entry" in imports and "debuglog" not in imports


@pytest.mark.parametrize(
    "function",
    [
        "oa_tui.ui.pages.board.tasks.close",  # On the interface's thread.
        "oa_tui.core.store.store:Store.apply",  # On the thread that writes.
        "oa_tui.ui.live.projectfeed:ProjectFeed._follow",  # On the thread that watches.
    ],
)
def test_a_crash_of_the_dashboard_is_logged_and_printed_without_variables(scratch, log, function):
    scratch.write(task("a", "Mend the gate"))
    with Terminal(with_a_bug_in(function), scratch.root, os.environ) as terminal:
        if "_follow" not in function:
            terminal.wait_for(lambda text: "Mend the gate" in text)
            terminal.send("x")
        assert terminal.process.wait(60) == 1
        terminal.wait_for(lambda text: "set OA_DEBUG=1" in text)
        assert "ZeroDivisionError: planted" in terminal.text
        assert "in a variable" not in terminal.text
    assert_has_the_bug(log, "dashboard")


def test_the_dashboard_logs_a_refusal_and_a_thread_that_dies(scratch, log):
    scratch.write(task("a", "Mend the gate", blocks=["gone"]))
    command = with_a_bug_in("oa_tui.ui.live.waker:AgentWaker.run")
    with Terminal(command, scratch.root, os.environ) as terminal:
        terminal.wait_for(lambda text: "Mend the gate" in text)
        terminal.send("s")
        terminal.wait_for(lambda _: "action failed" in log.read_text())
    assert "OaError" in log.read_text()
    assert_has_the_bug(log, "oa-waker thread")


def test_the_mcp_server_logs_refusals_and_bugs(scratch, tmp_path):
    home = tmp_path / "server"
    home.mkdir()
    # The client puts `oa` after the launcher, which has no use for it.
    bug = WITH_A_BUG.replace("main()", "sys.argv.remove(sys.argv[1]); main()")
    launcher = [
        "env",
        "OA_DEBUG=1",
        sys.executable,
        "-c",
        bug,
        "oa_tui.core.store.store:Store.apply",
    ]
    with connected(home, launcher=launcher) as agent:
        agent.visit(scratch.root)
        assert agent.fails("return tasks.get('nothing')")["error"] == "not_found"
        assert agent.call("return tasks.create({description: 'One'})").is_error
        assert agent.run("return 1") == 1
    log = home / ".local/state/oa/debug.log"
    assert "method failed" in log.read_text()
    assert_has_the_bug(log, "script")


def test_the_log_and_each_entry_are_bounded(scratch, log):
    log.with_suffix(".old").write_text("oldest")
    log.write_text("x" * (debuglog.MOST + 1))
    scratch.run("list", *["--label"] * 20_000)
    assert log.with_suffix(".old").stat().st_size == debuglog.MOST + 1
    assert "[cut]" in log.read_text() and log.stat().st_size < 20_000


@pytest.mark.parametrize("obstacle", ["folder", "pipe", "link", "no state folder"])
def test_a_log_that_cannot_be_written_breaks_nothing(scratch, log, tmp_path, obstacle):
    other = tmp_path / "other"
    other.write_text("mine")
    if obstacle == "folder":
        log.mkdir()
    elif obstacle == "pipe":
        os.mkfifo(log)
    elif obstacle == "link":
        log.symlink_to(other)
    else:
        log.parent.rmdir()
        log.parent.write_text("")
    assert scratch.refused("show", "nothing")["error"] == "not_found"
    payload = {"session_id": "s1", "cwd": str(scratch.root), "hook_event_name": "Stop"}
    done = scratch.run("hook", "codex", stdin=payload)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert other.read_text() == "mine"
