"""What is common to reading the screen of any agent that is answered by pressing keys.

A command can hold text that looks like a dialog, so anything unexpected counts as no dialog.
"""

import re
from abc import ABC, abstractmethod

from oa_tui.core.hosts.host import Picture
from oa_tui.core.sessions.observation import Observation

_MARGINS = 10
"""The most columns that an agent's borders and indents take from a line."""


class ScreenReader(ABC):
    """Knows how one agent draws its dialogs and its prompt."""

    tools: tuple[str, ...]
    """The tools whose requests for permission it shows in full."""
    allow_key: str
    """The key that allows a request once."""
    serves_rules = True
    """Whether a rule may answer by what it shows."""

    def shows(self, picture: Picture, request: Observation) -> bool:
        """Whether the dialog that is open is for this request, and for nothing more."""
        if request.asks == "permission":
            return _spells(self.command(picture), request.text, picture.width)
        question, options = self.question(picture)
        if not _spells(question, request.text, picture.width):
            return False
        listed = {}
        for line in options:
            if option := re.match(r"[●› ]*(\d+)\. +(.*)", line):
                listed[int(option[1])] = option[2].split("  ")[0]
        return all(listed.get(n) == label for n, label in enumerate(request.options, 1))

    @abstractmethod
    def command(self, picture: Picture) -> list[str]:
        """Returns the lines of the command that an open dialog asks about."""

    @abstractmethod
    def question(self, picture: Picture) -> tuple[list[str], list[str]]:
        """Returns the lines of an open question, and those of its options."""

    @abstractmethod
    def draft(self, picture: Picture) -> list[str] | None:
        """Returns the lines that are typed at its prompt. None unless it waits for a prompt."""

    def holds_only(self, picture: Picture, text: str) -> bool:
        """Whether this text, and nothing else, is typed at its prompt."""
        return _spells(self.draft(picture) or [], text, picture.width)


def lines_before(lines: list[str], pattern: str) -> list[str]:
    """Returns the lines before the first that matches."""
    end = next((n for n, line in enumerate(lines) if re.match(pattern, line)), len(lines))
    return lines[:end]


def split_at_options(lines: list[str]) -> tuple[list[str], list[str]]:
    """Returns the lines before the option numbered 1, and the rest."""
    question = lines_before(lines, r"[●› ]*1\. ")
    return question, lines[len(question) :]


def _spells(lines: list[str], text: str, width: int) -> bool:
    """Whether lines of a screen are exactly this text, broken only where it is or has to be."""
    shown, rest = [line.strip() for line in lines if line.strip()], text.strip()
    for line, following in zip(shown, [*shown[1:], ""], strict=False):
        if not rest.startswith(line):
            return False
        rest = rest[len(line) :]
        gap = rest[: len(rest) - len(rest.lstrip())]
        was_wrapped = len(line) + len(following.partition(" ")[0]) >= width - _MARGINS
        if following and "\n" not in gap and not was_wrapped:
            return False
        rest = rest.lstrip()
    return bool(shown) and not rest
