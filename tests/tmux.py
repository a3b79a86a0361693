"""A tmux server of a test's own, and waiting for what runs in it."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager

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


def eventually(condition):
    """Waits until `condition()` is true, and returns that."""
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found
