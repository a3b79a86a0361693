"""Reads an agent's own transcript, for what its hooks do not tell: endings and tokens."""

import json
import mmap
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.text import shorten

Json = dict[str, Any]

TAIL = 1 << 20
"""An ending is looked for in this many bytes at the end."""


class Usage(NamedTuple):
    """A session's tokens, each counted once."""

    input: int
    output: int
    context: int | None = None
    """How many the last request held."""
    context_limit: int | None = None
    model: str | None = None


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


def newest_first(path: str, *needles: bytes, within: int = TAIL) -> Iterator[Json]:
    """Yields the JSON lines that have one of these texts in them. No other line is parsed."""
    with suppress(OSError, ValueError):
        # Opening a named pipe would otherwise wait for a writer.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                return
            data = mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)
        finally:
            os.close(descriptor)
        with data:
            floor = max(0, len(data) - within)
            hits = [data.rfind(needle, floor) for needle in needles]
            while (hit := max(hits)) >= 0:
                start, end = data.rfind(b"\n", 0, hit) + 1, data.find(b"\n", hit)
                with suppress(ValueError, RecursionError):
                    if isinstance(line := json.loads(data[start : None if end < 0 else end]), dict):
                        yield line
                for index, needle in enumerate(needles):
                    if hits[index] >= start:
                        hits[index] = data.rfind(needle, floor, max(floor, start))


def time_of(line: Json) -> float:
    with suppress(ValueError, OverflowError):
        return clock.parse(str(line.get("timestamp"))).timestamp()
    return 0.0


def section(data: object, *keys: str) -> Json:
    """Returns the object at a path of keys, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def total(data: Json, *keys: str) -> int:
    """Adds up those of these members that are whole numbers."""
    return sum(data[key] for key in keys if type(data.get(key)) is int)


def cause(text: str) -> str:
    """Returns an API error's own message, where the agent has recorded the whole reply."""
    with suppress(ValueError, RecursionError):
        body = json.loads(text[text.index("{") : text.rindex("}") + 1])
        text = str(section(body, "error").get("message") or text)
    return shorten(text, 500)
