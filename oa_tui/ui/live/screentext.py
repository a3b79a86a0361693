"""Turns the rows of a tmux pane into lines that keep only their colours and plain styles."""

import re

from rich.ansi import AnsiDecoder
from rich.style import Style
from rich.text import Text

from oa_tui.ui.kit.lines import Line, Span, span

_NOT_TEXT = re.compile(r"\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x0e\x0f\r]")
"""Links and other commands to the terminal, switches of character set, and returns."""


def parse(captured: str) -> tuple[Line, ...]:
    """Returns the rows down to the last one with text. A run of empty rows becomes one."""
    decoder = AnsiDecoder()
    lines: list[Line] = []
    for row in _NOT_TEXT.sub("", captured).split("\n"):
        text = decoder.decode_line(row)
        text.rstrip()
        if text.plain or (lines and lines[-1]):
            lines.append(_spans(text))
    if lines and not lines[-1]:
        lines.pop()
    return tuple(lines)


def _spans(text: Text) -> Line:
    spans: list[Span] = []
    plain, position = text.plain, 0
    for start, end, style in text.spans:
        spans.append(span(plain[position:start]))
        spans.append(span(plain[start:end], _plain(style) if isinstance(style, Style) else ""))
        position = end
    spans.append(span(plain[position:]))
    return tuple((words, role) for words, role in spans if words)


def _plain(style: Style) -> Style:
    """Returns a style without its link, blinking or concealment."""
    return Style(
        color=None if style.color is None or style.color.is_default else style.color,
        bgcolor=None if style.bgcolor is None or style.bgcolor.is_default else style.bgcolor,
        bold=style.bold,
        dim=style.dim,
        italic=style.italic,
        underline=style.underline,
        reverse=style.reverse,
    )
