"""Runs `oa` without paying for its imports each time, which are most of what a command costs.

Each run is a fork of `tests/forkserver.py`: a process of its own, with its own arguments, folder,
environment and pipes, that goes through the real `main`. A run that a fork would not reproduce
starts the program afresh.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path

# A hook looks at who started it, and may not rely on the imports of other commands.
_FRESH_COMMANDS = {"hook"}
_READ_AT_START = ("PYTHON", "PYDANTIC_", "LANG", "LC_", "TZ")

_server = None


def run(command, stdin, *, cwd, env=None, timeout=120, **options):
    """Runs `command`, whose first word is the path of `oa`, and captures its output as text."""
    given = dict(os.environ if env is None else env)
    is_plain = not (options or _FRESH_COMMANDS.intersection(command))
    if is_plain and _server and _server.reserve(given):
        try:
            return _server.run(command, stdin, os.path.abspath(cwd), given, timeout)
        finally:
            _server.release()
    return run_afresh(command, stdin, cwd=cwd, env=env, timeout=timeout, **options)


def run_afresh(command, stdin, **options):
    options = {"timeout": 120, "capture_output": True, "text": True} | options
    return subprocess.run(command, input=stdin, **options)


@contextmanager
def serving():
    """Lets `run` fork. The server starts at the first run that needs it."""
    global _server
    _server = _Server()
    try:
        yield
    finally:
        _server.stop()
        _server = None


class _Server:
    def __init__(self):
        self._owner, self._env = os.getpid(), dict(os.environ)
        self._busy = threading.Lock()
        self._process = None

    def reserve(self, env):
        """Returns whether the server is free, and can stand in for a start with this `env`."""
        fits = os.getpid() == self._owner and _read_at_start(env) == _read_at_start(self._env)
        return fits and self._busy.acquire(blocking=False)

    def release(self):
        self._busy.release()

    def run(self, command, stdin, cwd, env, timeout):
        if not self._process:
            self._start()
        request = json.dumps({"command": command, "cwd": cwd, "env": env}, default=os.fspath)
        (its_in, our_in), (our_out, its_out), (our_err, its_err) = os.pipe(), os.pipe(), os.pipe()
        socket.send_fds(self._line, [b"."], [its_in, its_out, its_err])
        for stream in (its_in, its_out, its_err):
            os.close(stream)
        self._line.sendall(f"{request}\n".encode())
        pid = int(self._replies.readline())
        threads = ThreadPoolExecutor(4)
        threads.submit(_write, our_in, stdin.encode())
        status = threads.submit(lambda: int(self._replies.readline()))
        out, err = threads.submit(_read, our_out), threads.submit(_read, our_err)
        try:
            if wait([status, out, err], timeout).not_done:
                raise subprocess.TimeoutExpired(command, timeout)
        except BaseException:
            if not status.done():
                os.kill(pid, signal.SIGKILL)
            wait([status])
            threads.shutdown(wait=False)
            raise
        threads.shutdown()
        return subprocess.CompletedProcess(command, status.result(), out.result(), err.result())

    def stop(self):
        if self._process:
            self._line.shutdown(socket.SHUT_RDWR)
            self._process.communicate()
            self._replies.close()
            self._line.close()

    def _start(self):
        self._line, theirs = socket.socketpair()
        self._replies = self._line.makefile("rb")
        program = Path(__file__).with_name("forkserver.py")
        with theirs:
            # Python sets up its streams for what they are at its start, so these are pipes too.
            self._process = subprocess.Popen(
                [sys.executable, "-P", program, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._env,
                pass_fds=[theirs.fileno()],
            )


def _read_at_start(env):
    return {name: value for name, value in env.items() if name.startswith(_READ_AT_START)}


def _write(descriptor, data):
    with suppress(BrokenPipeError), open(descriptor, "wb") as pipe:
        pipe.write(data)


def _read(descriptor):
    with open(descriptor) as pipe:
        return pipe.read()
