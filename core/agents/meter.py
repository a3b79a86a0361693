"""Counts the tokens in an agent's transcript, reading each part of the file only once."""

import json
import os
import stat
import threading
from contextlib import suppress
from typing import BinaryIO

from oa_tui.core.agents import catalog
from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.records import Spent, Usage
from oa_tui.core.base.files import disk

_LONGEST_LINE = 8 << 20
"""A longer line is a tool's output or a picture. It is skipped, and never held whole."""


class Meter:
    """Follows one transcript. Safe to share between threads."""

    def __init__(self, agent: Agent, transcript: str) -> None:
        self._agent, self._transcript = agent, transcript
        self._lock = threading.Lock()
        self._start_again(0)

    def _start_again(self, inode: int) -> None:
        self._inode, self._offset = inode, 0
        self._signature: disk.Signature = None
        self._replies: dict[str, Spent] = {}
        self._last_total = (0, 0)
        self._usage: Usage | None = None

    @property
    def unread(self) -> int:
        """Returns how many bytes the next `catch_up` has to read."""
        found = disk.signature(self._transcript)
        if found is None or found == self._signature:
            return 0
        if found.inode != self._inode or found.size < self._offset:
            return found.size
        return found.size - self._offset

    def usage(self) -> Usage | None:
        """Returns all that the session has spent, or None if its transcript does not say."""
        self.catch_up()
        return self._usage

    def since(self, moment: float) -> list[Spent]:
        """Returns what each reply after this moment cost."""
        self.catch_up()
        with self._lock:
            return [reply for reply in self._replies.values() if reply.at > moment]

    def catch_up(self) -> None:
        """Reads the lines that were added since the last call."""
        with self._lock:
            found = disk.signature(self._transcript)
            if found is None or found == self._signature:
                return
            if found.inode != self._inode or found.size < self._offset:
                self._start_again(found.inode)
            with suppress(OSError):
                # Opening a named pipe would otherwise wait for a writer.
                descriptor = os.open(self._transcript, os.O_RDONLY | os.O_NONBLOCK)
                try:
                    if stat.S_ISREG(os.fstat(descriptor).st_mode):
                        with open(descriptor, "rb", 1 << 18, closefd=False) as file:
                            self._read(file)
                finally:
                    os.close(descriptor)
            self._signature = found
            self._add_up()

    def _read(self, file: BinaryIO) -> None:
        file.seek(self._offset)
        while line := file.readline(_LONGEST_LINE):
            if self._agent.usage_marker in line:
                with suppress(ValueError, RecursionError):
                    self._count(json.loads(line))
            if len(line) < _LONGEST_LINE and not line.endswith(b"\n"):
                return  # The agent may still be writing it, so it is read again next time.
            self._offset += len(line)

    def _count(self, line: object) -> None:
        if not isinstance(line, dict):
            return
        if (spent := catalog.ask(self._agent, lambda agent: agent.spent(line))) is None:
            return
        if spent.is_running_total:
            total, (last_input, last_output) = (spent.input, spent.output), self._last_total
            if total == self._last_total:
                return
            self._last_total = total
            if spent.input >= last_input and spent.output >= last_output:
                spent = spent._replace(
                    input=spent.input - last_input, output=spent.output - last_output
                )
            spent = spent._replace(reply=str(len(self._replies)))
        # An agent writes one reply many times. The last copy has its final count.
        if first := self._replies.get(spent.reply):
            spent = spent._replace(at=first.at)
        self._replies[spent.reply] = spent

    def _add_up(self) -> None:
        if replies := self._replies.values():
            last = next(reversed(replies))
            self._usage = Usage(
                sum(reply.input for reply in replies),
                sum(reply.output for reply in replies),
                last.context,
                last.context_limit,
                last.model,
            )
