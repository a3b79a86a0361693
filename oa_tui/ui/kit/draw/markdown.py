"""Draws Markdown as lines. It is imported when a description is first shown."""

import io
from functools import lru_cache

from markdown_it import MarkdownIt
from rich.console import Console
from rich.markdown import Markdown
from rich.style import Style
from rich.theme import Theme

from oa_tui.core.base.text import one_line, printable
from oa_tui.ui.kit.lines import Line, paragraph

_LIMIT = 20_000
# Terminal colour names, which each theme maps to shades that suit its background.
_THEME = Theme(
    {
        "markdown.code": "cyan",
        "markdown.block_quote": "italic",
        "markdown.item.bullet": "blue",
        "markdown.item.number": "blue",
        "markdown.link": "blue",
        "markdown.link_url": "underline blue",
        **{f"markdown.h{level}": "bold" for level in range(1, 7)},
    }
)
# With HTML on, `Vec<T>` would vanish.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])


@lru_cache(maxsize=32)
def render(text: str, width: int) -> list[Line]:
    document = Markdown("", code_theme="ansi_light", hyperlinks=False)
    document.parsed = _PARSER.parse(printable(text[:_LIMIT]))
    # Every line break in the text is kept.
    for token in document.parsed:
        for child in token.children or ():
            if child.type == "softbreak":
                child.type = "hardbreak"
    console = Console(width=max(width, 8), theme=_THEME, file=io.StringIO(), color_system=None)
    lines: list[Line] = [
        # Entities such as `&#x202e;` have only now become characters.
        tuple((one_line(part.text), part.style or Style()) for part in line)
        for line in console.render_lines(document, pad=False)
    ]
    while lines and not "".join(text for text, _ in lines[0]).strip():
        del lines[0]
    if len(text) > _LIMIT:
        note = f"… and {len(text) - _LIMIT:,} more characters, which `oa show` prints."
        lines += paragraph(note, width, "muted")
    return lines
