"""Keeps text of doubtful width from shifting the rest of its line.

Terminals disagree on how wide emoji, joined characters and Indic scripts are. So the cells for such
text are cleared first, and afterwards the cursor is put where the layout expects it.
"""

import re

from rich.cells import cell_len
from textual.driver import Driver

from oa_tui.ui.kit.lines import widest

_DOUBTFUL = re.compile(
    # All but the alphabets, punctuation, arrows, boxes and CJK that every terminal agrees on.
    "[^\x00-\xac\xae-\u02ff\u0370-\u0482\u048a-\u052f\u2010-\u2027\u2190-\u21ff\u2500-\u25fc"
    "\u2713\u2717\u3000-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff60]"
)
_MOVE = re.compile(r"(\x1b\[\d+;(\d+)H)")
_SEQUENCE = re.compile(r"(\x1b\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\n)")


def anchored(driver: type[Driver]) -> type[Driver]:
    """Returns a driver that passes all that it writes through `anchor`."""

    class Anchored(driver):  # type: ignore[valid-type,misc]
        def write(self, data: str) -> None:
            super().write(anchor(data))

    return Anchored


def anchor(output: str) -> str:
    """Returns Textual's output with each doubtful text pinned to its cells."""
    if not _DOUBTFUL.search(output):
        return output
    pinned, *rest = _MOVE.split(output)
    for move, column, drawn in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        pinned += move + (_pin(drawn, int(column)) if _DOUBTFUL.search(drawn) else drawn)
    return pinned


def _pin(drawn: str, column: int) -> str:
    """Pins the texts in a stretch of one line, which starts at a column counted from 1."""
    parts = _SEQUENCE.split(drawn)  # Text at the even places, and sequences between.
    for at in range(0, len(parts), 2):
        text, width = parts[at], cell_len(parts[at])
        if _DOUBTFUL.search(text):
            # The blanks that follow in another style are room that the text may grow into.
            # One sequence ends a style and another begins the next, with no text between.
            text = text.rstrip(" ")
            for later in range(at + 2, len(parts), 2):
                if parts[later - 1] == "\n":
                    break
                following = parts[later]
                blanks = min(len(following) - len(following.lstrip(" ")), widest(text) - width)
                if blanks > 0:
                    parts[later], width = following[blanks:], width + blanks
                if parts[later] or widest(text) <= width:
                    break
            while widest(text) > width:
                text = text[:-1]
            if width:
                text = f"\x1b[{width}X{text}"
            parts[at] = f"{text}\x1b[{column + width}G"
        column += width
    return "".join(parts)
