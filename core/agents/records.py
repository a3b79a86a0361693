"""Reads an agent's own transcript, for what its hooks do not tell: endings and tokens."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from oa_tui.core.agents.payloads import section
from oa_tui.core.base.files import fence, jsontext
from oa_tui.core.base.text import shorten
from oa_tui.core.sessions.observation import Json

TAIL = 1 << 20
"""An ending is looked for in this many bytes at the end."""


class Spent(NamedTuple):
    """What one line of a transcript says that a reply of the model cost."""

    reply: str
    """The reply's id. Several lines may have the same one."""
    at: float
    input: int
    output: int
    context: int | None = None
    context_limit: int | None = None
    model: str | None = None
    is_running_total: bool = False
    """Whether `input` and `output` include all the earlier replies.

    Such a line is not counted in a transcript that also lists each reply.
    """
    session: str = ""
    """The id of the session that got the reply, if the name of its transcript holds that too."""


def open_transcript(path: str, buffering: int = 0) -> BinaryIO:
    """Opens a file to read. Raises OSError for a pipe or a device, and never waits for either."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    return open(fence.only_regular(descriptor, path), "rb", buffering)


def newest_first(path: str, *needles: bytes, within: int = TAIL) -> Iterator[Json]:
    """Yields the JSON lines that have one of these texts in them. No other line is parsed."""
    with suppress(OSError, ValueError):
        with open_transcript(path) as file:
            import mmap  # Few hooks get this far.

            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        with data:
            floor = max(0, len(data) - within)
            hits = [data.rfind(needle, floor) for needle in needles]
            while (hit := max(hits)) >= 0:
                start, end = data.rfind(b"\n", 0, hit) + 1, data.find(b"\n", hit)
                if line := jsontext.object_in(data[start : None if end < 0 else end]):
                    yield line
                for index, needle in enumerate(needles):
                    if hits[index] >= start:
                        hits[index] = data.rfind(needle, floor, max(floor, start))


def time_of(line: Json, key: str = "timestamp") -> float:
    from oa_tui.core.base import clock  # Few hooks need it.

    with suppress(ValueError, OverflowError):
        return clock.parse(str(line.get(key))).timestamp()
    return 0.0


def total(data: Json, *keys: str) -> int:
    """Adds up those of these members that are whole numbers."""
    return sum(data[key] for key in keys if type(data.get(key)) is int)


def cause(text: str) -> str:
    """Returns an API error's own message, where the agent has recorded the whole reply."""
    with suppress(ValueError, RecursionError):
        body = json.loads(text[text.index("{") : text.rindex("}") + 1])
        text = str(section(body, "error").get("message") or text)
    return shorten(text, 500)
