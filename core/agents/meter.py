"""Counts the tokens in a session's transcripts, reading each part of a file only once."""

import json
import os
import threading
from contextlib import suppress
from typing import BinaryIO

from oa_tui.core.agents import catalog
from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.records import Spent, open_transcript
from oa_tui.core.agents.usage import Usage
from oa_tui.core.base.files import disk

_LONGEST_LINE = 8 << 20
"""A longer line is a tool's output or a picture. It is skipped, and never held whole."""


class Meter:
    """Follows a session's transcript, and those of its subagents. Safe to share between threads."""

    def __init__(self, agent: Agent, transcript: str) -> None:
        self._agent, self._own = agent, _Transcript(agent, transcript)
        self._others: dict[str, _Transcript] = {}
        self._replies: list[Spent] = []
        self._usage: Usage | None = None
        self._lock = threading.Lock()

    @property
    def unread(self) -> int:
        """Returns how many bytes the next `catch_up` has to read."""
        with self._lock:
            return sum(each.unread for each in self._transcripts())

    def usage(self) -> Usage | None:
        """Returns all that the session has spent, or None if its transcripts do not say."""
        self.catch_up()
        return self._usage

    def since(self, moment: float) -> list[Spent]:
        """Returns what each reply after this moment cost."""
        self.catch_up()
        return [reply for reply in self._replies if reply.at > moment]

    def catch_up(self) -> None:
        """Reads the lines that were added since the last call."""
        with self._lock:
            transcripts = self._transcripts()
            have_changed = [each.catch_up() for each in transcripts]
            if any(have_changed):
                self._add_up(transcripts)

    def _transcripts(self) -> list["_Transcript"]:
        own = self._own.path
        for path in catalog.ask(self._agent, lambda agent: agent.other_transcripts(own)) or ():
            if path != own and path not in self._others:
                self._others[path] = _Transcript(self._agent, path)
        return [self._own, *self._others.values()]

    def _add_up(self, transcripts: list["_Transcript"]) -> None:
        replies: dict[str, Spent] = {}
        for transcript in transcripts:
            for key, reply in transcript.replies.items():
                if key not in replies or reply.at < replies[key].at:  # A copy may be dated later.
                    replies[key] = reply
        self._replies = list(replies.values())
        own = reversed(self._own.replies.values())
        last = next((reply for reply in own if reply.context), Spent("", 0, 0, 0))
        self._usage = None
        if replies:
            self._usage = Usage(
                sum(reply.input for reply in self._replies),
                sum(reply.output for reply in self._replies),
                last.context,
                self._own.context_limit,
                last.model,
            )


class _Transcript:
    """Holds the replies that one file records, by their ids."""

    def __init__(self, agent: Agent, path: str) -> None:
        self._agent, self.path = agent, path
        self._start_again(0)

    def _start_again(self, inode: int) -> None:
        self._inode, self._offset = inode, 0
        self._signature: disk.Signature = None
        self.replies: dict[str, Spent] = {}
        self.context_limit: int | None = None
        self._last_total = (0, 0)
        self._lists_replies = False

    @property
    def unread(self) -> int:
        found = disk.signature(self.path)
        if found is None or found == self._signature:
            return 0
        if found.inode != self._inode or found.size < self._offset:
            return found.size
        return found.size - self._offset

    def catch_up(self) -> bool:
        """Reads the lines that were added. Returns whether the file has changed."""
        found = disk.signature(self.path)
        if found is None or found == self._signature:
            return False
        if found.inode != self._inode or found.size < self._offset:
            self._start_again(found.inode)
        with suppress(OSError), open_transcript(self.path, 1 << 18) as file:
            self._read(file)
        self._signature = found
        return True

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
        self.context_limit = spent.context_limit or self.context_limit
        if spent.is_running_total:
            if not self._lists_replies:
                self._count_total(spent)
            return
        self._lists_replies = True
        if spent.session not in os.path.basename(self.path):
            return  # It is a copy from the session that this one was forked from.
        # An agent writes one reply many times. The last copy has its final count.
        if first := self.replies.get(spent.reply):
            spent = spent._replace(at=first.at)
        self.replies[spent.reply] = spent

    def _count_total(self, spent: Spent) -> None:
        """Counts what a running total has gained. It may be repeated, or start again."""
        total, (last_input, last_output) = (spent.input, spent.output), self._last_total
        if total == self._last_total:
            return
        self._last_total = total
        if spent.input >= last_input and spent.output >= last_output:
            spent = spent._replace(
                input=spent.input - last_input, output=spent.output - last_output
            )
        self.replies[f"{self.path}:{len(self.replies)}"] = spent
