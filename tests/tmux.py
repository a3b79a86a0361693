"""A tmux server of a test's own, and waiting for what runs in it."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager

from oa_tui.core.base import authority
from oa_tui.core.hosts import tmuxcommands

_TMUX = shutil.which("tmux")
NEW_PANE = ("-d", "-P", "-F", "#{pane_id}")


@contextmanager
def own_server():
    # A socket's path must be short, which pytest's own folders are not.
    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments):
            return subprocess.check_output([*run.command, *arguments], text=True).strip()

        run.command = ["tmux", "-f", os.devnull, "-S", f"{folder}/socket"]
        run.first_pane = run("new-session", *NEW_PANE, "-s", "work", "-x", "160", "-y", "40", "cat")
        try:
            yield run
        finally:
            run("kill-server")


def background(*arguments):
    """Runs a command on oa's own server for this HOME. Returns nothing if there is none."""
    authority.make_state_folder()
    tmux, folder = tmuxcommands.address(tmuxcommands.background_socket())
    done = subprocess.run([*tmux, "-N", *arguments], cwd=folder, capture_output=True, text=True)
    return done.stdout.strip()


def end_background_servers(home):
    """Ends each server of oa's own that a test has started under a home, with its windows."""
    for socket in home.glob("**/oa/tmux.socket"):
        if socket.is_socket():
            command = [_TMUX, "-S", socket.name, "kill-server"]
            subprocess.run(command, cwd=socket.parent, capture_output=True)


def eventually(condition):
    """Waits until `condition()` is true, and returns that."""
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found
