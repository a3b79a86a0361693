"""`oa shell` and `oa run`, and the editor, in a task's worktree."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from oa_tui.core.base import authority, processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.work.trying import ports, programs
from tests.support import OA
from tests.tmux import eventually

# It leaves its process group, its parent and the worktree, and its child drops every variable.
DAEMON = """
import os, subprocess, sys
if os.fork() == 0:
    os.setsid()
    os.chdir("/")
    child = subprocess.Popen(["/bin/sleep", "600"], env={})
    open(sys.argv[1], "w").write(f"{os.getpid()} {child.pid}")
    child.wait()
"""


@pytest.fixture
def start(shop):
    """Starts the real program, and ends it with the test."""
    with ExitStack() as stack:

        def start(*words):
            options = {"stdin": subprocess.PIPE, "start_new_session": True}
            # A shell's background job ignores Ctrl+C, and so would all that it starts.
            options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
            started = stack.enter_context(subprocess.Popen([OA, *words], cwd=shop.root, **options))
            stack.callback(started.terminate)
            return started

        yield start


def written(path):
    return eventually(lambda: path.exists() and path.read_text().strip())


def in_shell(shop, task_id, command):
    done = subprocess.run(
        [OA, "shell", task_id], cwd=shop.root, input=command, capture_output=True, text=True
    )
    return (done.stdout + done.stderr).strip()


def run_a_daemon(shop, home, start):
    """Returns `oa run`, and the tokens of what it has started."""
    (home / "daemon.py").write_text(DAEMON)
    shop.configure(runCommands=[f"{sys.executable} ~/daemon.py ~/pids", "sleep 600", "touch ~/on"])
    run = start("run", "a", "--yes")
    return run, [processes.find(int(pid)).token for pid in written(home / "pids").split()]


@pytest.fixture(autouse=True)
def _plain_shell(monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/sh")


def test_a_shell_and_a_run_share_a_port_that_no_other_task_has(shop):
    trees = {name: shop.prepare(name) for name in "ac"}
    shop.oa("config:set", "runCommands", "echo $OA_PORT | tee port")
    given = {name: shop.oa("run", name)["port"] for name in "ac"}
    assert given["a"] != given["c"]
    assert (trees["a"] / "port").read_text() == f"{given['a']}\n"
    assert in_shell(shop, "a", "echo $OA_PORT; pwd").split() == [str(given["a"]), str(trees["a"])]
    assert shop.run("shell", "c", "--print").stdout == f"{trees['c']}\n"


def test_nothing_else_that_starts_from_a_tasks_shell_gets_its_port(shop, monkeypatch):
    monkeypatch.setenv("OA_PORT", "20000")
    shop.configure(setupCommands=["echo ${OA_PORT-none} > port"])
    assert (shop.prepare("c", "--yes") / "port").read_text() == "none\n"


def test_worktrees_that_would_begin_at_one_port_get_two(tmp_path, monkeypatch):
    free = ports.of_worktree(tmp_path)
    authority.state_folder().joinpath("ports.json").write_text("[damaged")
    monkeypatch.setattr(ports, "_PORTS", range(free, free + 1))
    assert ports.of_worktree(tmp_path) == free
    with pytest.raises(OaError, match="No port"):
        ports.of_worktree(tmp_path.parent)


def test_a_port_that_a_stranger_took_is_replaced_for_good(shop):
    shop.prepare("a")
    shop.oa("config:set", "runCommands", "true")
    first = shop.oa("run", "a")["port"]
    with socket.create_server(("127.0.0.1", first)):
        second = shop.oa("run", "a")["port"]
    assert first != second == shop.oa("run", "a")["port"]


def test_a_server_from_the_tasks_shell_keeps_its_port_and_refuses_a_run(shop, home, start):
    shop.prepare("a")
    shop.oa("config:set", "runCommands", "true")
    shell = start("shell", "a")
    os.write(shell.stdin.fileno(), b"echo $OA_PORT > ~/port\n")
    with socket.create_server(("127.0.0.1", int(port := written(home / "port")))):
        assert f"Port {port} is in use" in shop.refused("run", "a")["reason"]
        assert in_shell(shop, "a", "echo $OA_PORT") == port


@pytest.mark.parametrize("command", ["shell", "run"])
def test_a_task_with_no_worktree_is_refused(shop, command):
    assert shop.refused(command, "a")["check"] == "no_worktree"
    shop.assert_untouched("a")


def test_only_commands_that_were_agreed_to_are_run(shop):
    tree = shop.prepare("a")
    assert shop.refused("run", "a")["check"] == "no_run_commands"
    shop.configure(runCommands=["touch first"], setupCommands=["true"])
    asked = shop.refused("run", "a")
    assert [change["setting"] for change in asked["changes"]] == ["runCommands"]
    assert shop.refused("run", "a", "--yes", "--as", "codex")["check"] == "person_only"
    assert not (tree / "first").exists()
    shop.oa("run", "a", "--yes")
    shop.configure(runCommands=["touch second"])
    assert shop.refused("run", "a")["check"] == "consent"
    assert (tree / "first").exists() and not (tree / "second").exists()


def test_a_command_that_fails_is_named_and_ends_the_run(shop):
    tree = shop.prepare("a")
    shop.configure(runCommands=["exit 3", "touch later"])
    assert "`exit 3` exited with status 3" in shop.refused("run", "a", "--yes")["reason"]
    assert not (tree / "later").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_run_is_alone_and_leaves_nothing_running(shop, home, start, number):
    shop.prepare("a")
    run, started = run_a_daemon(shop, home, start)
    assert shop.refused("run", "a")["check"] == "running"
    os.killpg(run.pid, number)
    assert run.wait(60) and not any(map(processes.is_alive, started))


def test_landing_ends_the_run_but_not_the_persons_shell(shop, home, start):
    shop.hand_in("a", new="work")
    shell = start("shell", "a")
    os.write(shell.stdin.fileno(), b"echo here > ~/shell\n")
    written(home / "shell")
    run, started = run_a_daemon(shop, home, start)
    shop.oa("review", "a")
    shop.oa("review", "a", "--accept")
    assert run.wait(60) and not any(map(processes.is_alive, started))
    assert shell.poll() is None and shop.tree("a").is_dir() and not (home / "on").exists()


def test_what_a_killed_run_left_does_not_keep_the_worktree(shop, home, start):
    shop.hand_in("a", new="work")
    run, started = run_a_daemon(shop, home, start)
    run.kill()
    shop.oa("review", "a")
    shop.oa("review", "a", "--accept")
    assert not any(map(processes.is_alive, started)) and not shop.tree("a").exists()


def test_no_program_of_the_worktrees_stands_in_for_the_shell_or_editor(shop, home, monkeypatch):
    tree = shop.prepare("a")
    for name in ("sh", "echo", "ls"):
        (tree / name).write_text(f"#!/bin/sh\n: > {home}/ran\n")
        (tree / name).chmod(0o755)
    monkeypatch.setenv("PATH", f".::{os.environ['PATH']}")
    monkeypatch.setenv("SHELL", "sh")
    assert "shared" in in_shell(shop, "a", "ls")
    monkeypatch.setenv("SHELL", "./sh")
    assert "would name a file in the worktree" in in_shell(shop, "a", "")
    monkeypatch.setenv("EDITOR", "ls -d > ~/opened")
    programs.edit(tree)
    assert written(home / "opened") == str(tree)
    monkeypatch.setenv("EDITOR", "./ls -d")
    with pytest.raises(OaError, match="would name a file in the worktree"):
        programs.edit(tree)
    assert not (home / "ran").exists()


def test_no_shell_opens_where_git_would_read_another_repository(shop):
    tree = shop.prepare("a")
    shop.git("init", "-q", "--bare", str(tree / "other"))
    (tree / ".git").write_text("gitdir: other\n")
    error = shop.refused("shell", "a")
    assert error["check"] == "foreign_git"
    (tree / ".git").unlink()
    shop.git("worktree", "repair")
    assert shop.oa("shell", "a")["worktree"] == str(tree)
