"""Refuses an oversize message before the SDK, which has no limit of its own, parses it."""

import io
import json
import os
import re
import sys
from typing import Any, BinaryIO

from mcp.types import INVALID_REQUEST

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import jsontext
from oa_tui.mcp import lines

_SCALAR = rb'(?:0|-?[1-9]\d{0,30}|"[ !#-\[\]-~]*")'
_MEMBER = rb'\s*"\w+"\s*:\s*%s\s*' % _SCALAR
_ID = rb'\s*"id"\s*:\s*(%s)\s*' % _SCALAR
# Some clients put a request's id before its parameters, and others after them.
_LEADING_ID = re.compile(rb"\s*\{(?:%s,)*%s," % (_MEMBER, _ID))
_TRAILING_ID = re.compile(rb",%s(?:,%s)*\}\s*$" % (_ID, _MEMBER))


def limit_stdin() -> None:
    """Replaces `sys.stdin` with a stream of only the messages that are within the limits."""
    # The SDK shares this one buffer with us, so a refusal never lands inside one of its messages.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    sys.stdout = io.TextIOWrapper(replies, "utf-8")
    sys.stdin = io.TextIOWrapper(io.BufferedReader(_Messages(sys.stdin.buffer, replies)), "utf-8")


class _Messages(io.RawIOBase):
    def __init__(self, source: BinaryIO, replies: BinaryIO) -> None:
        self._source, self._replies = source, replies
        self._message = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._message.readinto(buffer):
            return size
        self._message = io.BytesIO(self._next_message())
        return self._message.readinto(buffer)

    def _next_message(self) -> bytes:
        while True:
            line = lines.read(self._source)
            try:
                lines.check(line, "The request")
            except OaError as error:
                self._refuse(line, error)
            else:
                return line.start

    def _refuse(self, line: lines.Line, error: OaError) -> None:
        found = _LEADING_ID.match(line.start) or _TRAILING_ID.search(line.end)
        message = f"{error.reason} {error.remediation}"
        reply = {
            "jsonrpc": "2.0",
            "id": json.loads(found[1]) if found else None,
            "error": {"code": INVALID_REQUEST, "message": message, "data": error.to_json()},
        }
        self._replies.write(jsontext.compact(reply).encode() + b"\n")
        self._replies.flush()
