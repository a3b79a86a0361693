"""Collects what a hook tells its agent, within the length that the agent takes."""

from collections.abc import Sequence

from oa_tui.core.base.text import quoted

_GAP = "\n\n"
_LONGEST_PART = 9_000
"""With a heading, this fits the shortest reply that any agent takes."""
_LONGEST_HEADING = 200


def length(text: str) -> int:
    """Counts characters as JavaScript does, where an emoji is two."""
    if text.isascii():  # This spares a hook the loading of a codec.
        return len(text)
    return len(text.encode("utf-16-le", errors="replace")) // 2


def cut_at_a_line(text: str, room: int) -> str:
    """Returns as many of a text's first lines as fit. It suits a text that is only a reminder."""
    lines = text.split("\n")
    used = 0
    for number, line in enumerate(lines):
        used += length(line) + 1
        if used > room:
            return "\n".join(lines[:number])
    return text


def in_parts(text: str) -> list[str]:
    """Splits a text into parts that each fit a reply once quoted, between lines where it can."""
    parts, used = [""], 0
    for line in text.splitlines(keepends=True):
        step = len(line) if length(quoted(line)) < _LONGEST_PART else _LONGEST_PART // 3
        for start in range(0, len(line), step):
            piece = line[start : start + step]
            size = length(quoted(piece)) + 1
            if used + size > _LONGEST_PART:
                parts.append("")
                used = 0
            parts[-1] += piece
            used += size
    return parts


class Reply:
    """The paragraphs of one reply. What does not fit waits for the next hook."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.text = ""

    @property
    def room(self) -> int:
        """How long the next paragraph may be."""
        return self._limit - length(self.text) - len(_GAP)

    def add(self, paragraph: str) -> None:
        self.text = _GAP.join(filter(None, [self.text, paragraph]))

    def take(self, paragraphs: Sequence[str]) -> int:
        """Adds the first paragraphs, as far as they fit. Returns how many that was."""
        for number, paragraph in enumerate(paragraphs):
            if not self._fits(paragraph):
                return number
            self.add(paragraph)
        return len(paragraphs)

    def take_list(self, heading: str, lines: Sequence[str]) -> int:
        """Adds a heading with the first lines, as far as they fit. Returns how many that was."""
        if not lines or not self._fits(f"{heading}\n{lines[0]}"):
            return 0
        self.add(f"{heading}\n{lines[0]}")
        for number, line in enumerate(lines[1:], 1):
            if length(line) > self.room:
                return number
            self.text += f"\n{line}"
        return len(lines)

    def _fits(self, paragraph: str) -> bool:
        # One that is too long for any reply goes alone, or it would hold up the rest for good.
        never_fits = length(paragraph) > _LONGEST_PART + _LONGEST_HEADING
        return length(paragraph) <= self.room or (never_fits and not self.text)
