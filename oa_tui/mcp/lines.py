"""Reads one line of JSON from a client or a script, holding no more of it than the limit."""

from typing import IO, NamedTuple

from oa_tui.core.base.errors import over_limit
from oa_tui.core.base.files import jsontext
from oa_tui.core.base.files.limits import MAX_INPUT
from oa_tui.core.base.model import reading

_END_BYTES = 1024
_REMEDY = "Send less in one call."


class Line(NamedTuple):
    start: bytes
    """All of the line, unless it is over the limit."""
    end: bytes
    """Its last bytes. They lack a newline if the stream ended first."""
    size: int


def read(stream: IO[bytes]) -> Line:
    """Reads to the end of a line, however long, so that the next one can be read."""
    start = stream.readline(MAX_INPUT)
    end, size = start[-_END_BYTES:], len(start)
    while end and not end.endswith(b"\n") and (more := stream.readline(MAX_INPUT)):
        end = (end + more[-_END_BYTES:])[-_END_BYTES:]
        size += len(more)
    return Line(start, end, size)


def check(line: Line, what: str) -> None:
    """Refuses a line that has too many bytes or too many objects."""
    if line.size > MAX_INPUT:
        reason = f"{what} is over the limit of {MAX_INPUT >> 20} MB."
        raise over_limit(reason, _REMEDY, "input_bytes", MAX_INPUT, line.size)
    with reading(what, _REMEDY):
        jsontext.check_size(line.start)
