"""A tmux server for real agents, in a network namespace that holds only it and the model.

Its socket is a file, so tmux and `oa` reach it from outside the namespace.
"""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

PATIENCE = 60
"""Seconds to wait for an agent. Starting one on a busy machine takes a good part of that."""

_SETTINGS = """\
set -g default-terminal tmux-256color
set -g escape-time 0
"""


def comes_true(condition, seconds=PATIENCE):
    """Call `condition` until it holds, and say whether it did in time."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if condition():
            return True
        time.sleep(0.05)
    return False


class Terminal:
    """Use it in a `with` block: leaving that ends every process in the namespace."""

    def __init__(self, agent):
        self._agent = agent
        runtime = agent.home / "run"
        runtime.mkdir(mode=0o700, exist_ok=True)
        # With TMUX_TMPDIR, a plain `tmux` means this server and never the user's own.
        agent.env |= {
            "TMUX_TMPDIR": str(runtime),
            "XDG_RUNTIME_DIR": str(runtime),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/sh",
        }
        self.socket = runtime / f"tmux-{os.getuid()}" / "default"

    def __enter__(self):
        settings = self._agent.home / "tmux.conf"
        settings.write_text(_SETTINGS)
        self.socket.parent.mkdir(mode=0o700, exist_ok=True)
        command = self._agent.with_model("tmux", "-D", "-S", self.socket, "-f", settings)
        self._model = subprocess.Popen(
            command, cwd=self._agent.home, env=self._agent.env, stdin=subprocess.DEVNULL
        )
        if not comes_true(self._is_listening):
            self._model.kill()
            raise AssertionError("tmux did not start")
        self._network = _network_of(self._model.pid)
        if self._network in (None, _network_of(os.getpid())):
            self.tmux("kill-server")
            raise AssertionError("tmux has no network namespace of its own")
        # While this is open, no other namespace can be given the same name.
        self._namespace = os.open(f"/proc/{self._model.pid}/ns/net", os.O_RDONLY)
        return self

    def __exit__(self, *_):
        # Codex's daemon leaves its process group and its parent, but cannot leave the namespace.
        def all_ended():
            living = self.processes()
            for pid in living:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not living

        assert comes_true(all_ended), f"still running: {self.processes()}"
        os.close(self._namespace)
        self._model.wait()
        self._agent.tidy_up()

    def _is_listening(self):
        """The socket's file appears a moment before the server takes calls."""
        command = ["tmux", "-N", "-S", str(self.socket), "show-options", "-s"]
        return not subprocess.run(command, env=self._agent.env, capture_output=True).returncode

    def processes(self):
        """The ids of the processes in the namespace: the model, tmux, and all that tmux started."""
        everyone = [int(name) for name in os.listdir("/proc") if name.isdigit()]
        return [pid for pid in everyone if _network_of(pid) == self._network]

    def tmux(self, *arguments):
        """Run a tmux command on this server, and return what it prints."""
        # With -N, tmux never starts a server, which would be outside the namespace.
        command = ["tmux", "-N", "-S", str(self.socket), *map(str, arguments)]
        done = subprocess.run(command, env=self._agent.env, capture_output=True, text=True)
        assert done.returncode == 0, f"tmux {arguments[0]}: {done.stderr}"
        return done.stdout

    def open(self, folder):
        """A new pane with a shell in `folder`. As for a user, it outlives what is run in it."""
        options = ["-d", "-x", 120, "-y", 50, "-c", folder, "-P", "-F", "#{pane_id}"]
        return Pane(self, self.tmux("new-session", *options, "sh", "-i").strip())


class Pane:
    def __init__(self, terminal, pane_id):
        self._tmux, self.id = terminal.tmux, pane_id

    @property
    def text(self):
        return self._tmux("capture-pane", "-p", "-J", "-t", self.id)

    @property
    def title(self):
        return self._look_up("pane_title")

    @property
    def program_pid(self):
        """The process that the pane's shell is running, or None."""
        shell = self._look_up("pane_pid")
        children = Path(f"/proc/{shell}/task/{shell}/children").read_text().split()
        return int(children[0]) if children else None

    def type(self, text):
        self._tmux("send-keys", "-t", self.id, "-l", "--", text)

    def paste(self, text):
        self._tmux("set-buffer", "--", text)
        self._tmux("paste-buffer", "-d", "-p", "-t", self.id)

    def press(self, *keys):
        """Press keys by their names in tmux, such as Enter or Escape."""
        self._tmux("send-keys", "-t", self.id, *keys)

    def wait_until(self, condition, what):
        """Wait for `condition`, or fail with `what` and the screen."""
        if not comes_true(condition):
            raise AssertionError(f"Waited in vain for {what}.\n{self.describe()}")

    def wait_for(self, text):
        self.wait_until(lambda: text in self.text, f"{text!r} on the screen")

    def wait_for_no(self, text):
        self.wait_until(lambda: text not in self.text, f"{text!r} to leave the screen")

    def describe(self):
        """The title and the lines that are not blank, for a failure's message."""
        lines = [line.rstrip() for line in self.text.splitlines() if line.strip()]
        return "\n".join([f"--- pane {self.id}, titled {self.title!r} ---", *lines, "---"])

    def _look_up(self, variable):
        return self._tmux("display-message", "-p", "-t", self.id, f"#{{{variable}}}").strip()


def _network_of(pid):
    """The name of a process's network namespace. None if it has ended, or is someone else's."""
    try:
        return os.readlink(f"/proc/{pid}/ns/net")
    except OSError:
        return None
