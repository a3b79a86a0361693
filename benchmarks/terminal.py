"""A program in a real pty, and what its screen showed when.

A thread stamps output as it arrives. pyte interprets it later, so its cost is in no figure.
"""

import os
import queue
import select
import shlex
import signal
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import pyte

from benchmarks.failure import MeasurementError, last_line

Condition = Callable[[str], object]

WIDE, SIDE_PANE = (160, 45), (42, 45)
_PAUSE = 0.01


class Terminal:
    def __init__(
        self,
        command: Sequence[str | Path],
        cwd: Path,
        env: Mapping[str, str],
        size: tuple[int, int] = WIDE,
        *,
        controlling: bool = True,
        ignore_hangup: bool = False,
    ) -> None:
        columns, rows = size
        self.screen = pyte.Screen(columns, rows)
        self.output = bytearray()
        """Every byte that has been applied to `screen`."""
        self._stream = pyte.ByteStream(self.screen)
        self._lines = [""] * rows
        self._chunks: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, (rows, columns))
        # A session leader gains a controlling terminal by opening it. The shell does that without
        # a `preexec_fn`, whose fork would add the size of this process to every launch.
        script = "trap '' HUP; " if ignore_hangup else ""
        script += 'exec "$@"' + (f" <>{shlex.quote(os.ttyname(slave))}" if controlling else "")
        self.started = self._shown_at = self._arrived_at = time.perf_counter()
        self.process = subprocess.Popen(
            ["/bin/sh", "-c", script, "sh", *command],
            cwd=cwd,
            env={**env, "TERM": "xterm-256color", "COLORTERM": "truecolor"},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
        )
        os.close(slave)
        self._recorder = threading.Thread(target=self._record, daemon=True)
        self._recorder.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.hang_up()
        self.process.wait()

    @property
    def text(self) -> str:
        screen = self.screen
        for y in screen.dirty & set(range(screen.lines)):
            row = screen.buffer[y]
            self._lines[y] = "".join([row[x].data for x in range(screen.columns)]).rstrip()
        screen.dirty.clear()
        return "\n".join(self._lines)

    def send(self, keys: str) -> float:
        """Type, and return when."""
        now = time.perf_counter()
        os.write(self._master, keys.encode())
        return now

    def wait_for(self, condition: Condition, limit: float = 60) -> float:
        """When the bytes arrived that made the screen's text meet a condition."""
        deadline = time.perf_counter() + limit
        while not condition(self.text):
            if self._shown_at > deadline or not self._advance(deadline):
                if self._recorder.is_alive():
                    raise MeasurementError(f"timed out after {limit:g} s", self.text)
                raise MeasurementError(f"ended early: {last_line(self.text)}", self.text)
        return self._shown_at

    def settle(self, quiet: float = 0.3, limit: float = 30) -> bool:
        """Catch up until nothing is drawn for `quiet` seconds. False if that never happens."""
        deadline = time.perf_counter() + limit
        while self._advance(time.perf_counter() + quiet):
            if time.perf_counter() > deadline:
                return False
        return True

    def hang_up(self) -> None:
        """Close the terminal, as closing its window does."""
        if not self._closing.is_set():
            self._closing.set()
            self._recorder.join()
            os.close(self._master)

    def _advance(self, deadline: float) -> bool:
        """Apply the next chunk of output. False if none comes in time."""
        while self._chunks.empty():
            if time.perf_counter() > deadline or not self._recorder.is_alive():
                if self._chunks.empty():
                    return False
            time.sleep(_PAUSE)
        self._shown_at, data = self._chunks.get()
        # Let the program finish its frame before pyte competes with it for a core.
        while time.perf_counter() < min(self._arrived_at + _PAUSE, self._shown_at + 10 * _PAUSE):
            time.sleep(_PAUSE)
        self.output += data
        self._stream.feed(data)
        return True

    def _record(self) -> None:
        with suppress(OSError):  # Linux reports the end of a pty as EIO.
            while not self._closing.is_set():
                if select.select([self._master], [], [], 0.1)[0]:
                    self._arrived_at = time.perf_counter()
                    if not (data := os.read(self._master, 1 << 16)):
                        return
                    self._chunks.put((self._arrived_at, data))
