"""Reads lines of JSON from a client or a script, and refuses one that is over the limits.

The MCP SDK has no limit of its own, so a client's messages pass through here before it sees them.
"""

import io
import json
import os
import re
import sys
import threading
from contextlib import suppress
from typing import IO, Any, BinaryIO, NamedTuple

from mcp.types import INVALID_REQUEST

from oa_tui.core.base.errors import OaError, over_limit
from oa_tui.core.base.files import jsontext
from oa_tui.core.base.files.jsontext import MAX_INPUT
from oa_tui.core.base.model import reading

_END_BYTES = 1024
_REMEDY = "Send less in one call."
_REPLY_SECONDS = 5.0
"""How long a probe's reply is waited for. One that the client has cancelled gets none."""
_SCALAR = rb'(?:0|-?[1-9]\d{0,30}|"[ !#-\[\]-~]*")'
_MEMBER = rb'\s*"\w+"\s*:\s*%s\s*' % _SCALAR
_ID = rb'\s*"id"\s*:\s*(%s)\s*' % _SCALAR
# Some clients put a request's id before its parameters, and others after them.
_LEADING_ID = re.compile(rb"\s*\{(?:%s,)*%s," % (_MEMBER, _ID))
_TRAILING_ID = re.compile(rb",%s(?:,%s)*\}\s*$" % (_ID, _MEMBER))


class ReceivedLine(NamedTuple):
    start: bytes
    """All of the line, unless it is over the limit."""
    end: bytes
    """Its last bytes. They lack a newline if the stream ended first."""
    size: int


def read(stream: IO[bytes]) -> ReceivedLine:
    """Reads to the end of a line, however long, so that the next one can be read."""
    start = stream.readline(MAX_INPUT)
    end, size = start[-_END_BYTES:], len(start)
    while end and not end.endswith(b"\n") and (more := stream.readline(MAX_INPUT)):
        end = (end + more[-_END_BYTES:])[-_END_BYTES:]
        size += len(more)
    return ReceivedLine(start, end, size)


def check(line: ReceivedLine, what: str) -> None:
    """Refuses a line that has too many bytes or too many objects."""
    if line.size > MAX_INPUT:
        reason = f"{what} is over the limit of {MAX_INPUT >> 20} MB."
        raise over_limit(reason, _REMEDY, "input_bytes", MAX_INPUT, line.size)
    with reading(what, _REMEDY):
        jsontext.check_size(line.start)


def limit_stdin() -> "Messages":
    """Replaces `sys.stdin` with a stream of only the messages that are within the limits."""
    # The SDK shares this one buffer with us, so a refusal never lands inside one of its messages.
    replies = _Replies(io.FileIO(os.dup(sys.stdout.fileno()), "w"))
    messages = Messages(sys.stdin.buffer, replies)
    sys.stdout = io.TextIOWrapper(replies, "utf-8")
    sys.stdin = io.TextIOWrapper(io.BufferedReader(messages), "utf-8")
    return messages


class _Replies(io.BufferedWriter):
    def __init__(self, raw: io.FileIO) -> None:
        super().__init__(raw)
        self.sent = threading.Semaphore(0)

    def flush(self) -> None:
        super().flush()
        self.sent.release()


class Messages(io.RawIOBase):
    """The client's messages, as the SDK reads them.

    A client that tires of waiting for `server/discover` falls back to `initialize`. The protocol
    has a server accept that, but the SDK keeps to the version of the first request. So the stream
    ends before such a handshake, and `start_again` opens it for a new run of the SDK.
    """

    def __init__(self, source: BinaryIO, replies: _Replies) -> None:
        self._source, self._replies = source, replies
        self._message = io.BytesIO()
        self._is_opening, self._probes = True, 0
        self._handshake = b""

    def start_again(self) -> bool:
        """Goes on with the handshake that the stream ended before. Returns whether there is one."""
        handshake, self._handshake = self._handshake, b""
        self._message = io.BytesIO(handshake)
        return bool(handshake)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._message.readinto(buffer):
            return size
        if not self._handshake:
            message = self._next_message()
            if self._is_opening and self._is_handshake_after_probes(message):
                self._handshake = message
                for _ in range(self._probes):  # The SDK drops what it has not answered by the end.
                    self._replies.sent.acquire(timeout=_REPLY_SECONDS)
            else:
                self._message = io.BytesIO(message)
        return self._message.readinto(buffer)

    def _is_handshake_after_probes(self, message: bytes) -> bool:
        """Follows the opening, which lasts until the first request that is no probe."""
        method = _method_requested(message)
        if method == "server/discover":
            self._probes += 1
        elif method is not None:
            self._is_opening = False
        return method == "initialize" and self._probes > 0

    def _next_message(self) -> bytes:
        while True:
            line = read(self._source)
            try:
                check(line, "The request")
            except OaError as error:
                self._refuse(line, error)
            else:
                return line.start

    def _refuse(self, line: ReceivedLine, error: OaError) -> None:
        found = _LEADING_ID.match(line.start) or _TRAILING_ID.search(line.end)
        message = f"{error.reason} {error.remediation}"
        reply = {
            "jsonrpc": "2.0",
            "id": json.loads(found[1]) if found else None,
            "error": {"code": INVALID_REQUEST, "message": message, "data": error.to_json()},
        }
        self._replies.write(jsontext.compact(reply).encode() + b"\n")
        self._replies.flush()


def _method_requested(message: bytes) -> str | None:
    """Returns a request's method, or None for a notification or anything else."""
    with suppress(ValueError, RecursionError):
        match json.loads(message):
            case {"id": _, "method": str(method)}:
                return method
    return None
