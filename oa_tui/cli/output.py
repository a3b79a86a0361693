"""Writes everything that reaches stdout and stderr."""

import os
import select
from typing import Any

from oa_tui.core.base.files.jsontext import compact
from oa_tui.core.base.text import printable

# JSON leaves these as they are, but a terminal would act on them.
_ACTIVE = {
    c: f"\\u{c:04x}" for c in (*range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
}


class ReaderGoneError(Exception):
    """Says that whoever was reading our output has closed the pipe."""


def write(text: str, descriptor: int = 1) -> None:
    """Writes all of a text, however slow the pipe, even one that a parent left non-blocking."""
    data = memoryview(text.encode(errors="replace"))
    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:
            select.select([], [descriptor], [])
        except BrokenPipeError:
            if descriptor == 1:
                raise ReaderGoneError from None
            return


def json(value: Any) -> None:
    encoded = compact(value)
    if not encoded.isprintable():
        encoded = encoded.translate(_ACTIVE)
    write(encoded + "\n")


def _fitted(message: str, descriptor: int) -> str:
    """Wraps a message between words on a terminal. In a pipe, a line stays a line."""
    lines = printable(message).split("\n")
    width = os.get_terminal_size(descriptor).columns if os.isatty(descriptor) else 0
    if width > 20:
        from textwrap import TextWrapper

        wrapper = TextWrapper(width, break_long_words=False, break_on_hyphens=False)
        for number, line in enumerate(lines):
            wrapper.subsequent_indent = " " * min(len(line) - len(line.lstrip()), width // 2)
            lines[number] = wrapper.fill(line)
    return "\n".join(lines) + "\n"


def text(message: str) -> None:
    write(_fitted(message, 1))


def tell(message: str) -> None:
    write(_fitted(message, 2), 2)


def warn(message: str) -> None:
    tell(f"warning: {message}")
