"""Draws the borders around lanes that stand side by side."""

from collections.abc import Sequence

from oa_tui.ui.kit.lines import Line, Span, cut, span, width_of


def top(titles: Sequence[str], widths: Sequence[int], active: int | None) -> Line:
    line: list[Span] = []
    for index, (title, width) in enumerate(zip(titles, widths, strict=True)):
        text = cut((span(f" {title} ", "accent strong" if index == active else "muted"),), width)
        line += [("┬" if index else "╭", "rule"), *text, ("─" * (width - width_of(text)), "rule")]
    return (*line, ("╮", "rule"))


def bottom(widths: Sequence[int]) -> Line:
    return (("╰" + "┴".join("─" * width for width in widths) + "╯", "rule"),)


def edge(*, thumb: bool, framed: bool) -> Span:
    """Draws one cell of a lane's right edge, which is also its scroll bar."""
    if thumb:
        return "┃" if framed else "▕", "faint"
    return "│" if framed else " ", "rule"
