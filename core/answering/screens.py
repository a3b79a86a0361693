"""Reads the screens of the agents that only keys can answer.

A command can hold text that looks like a dialog, so anything unexpected counts as no dialog.
"""

import os
import re

from oa_tui.core.hosts.host import Picture
from oa_tui.core.sessions.observation import Observation

_MARGINS = 10
"""The most columns that an agent's borders and indents take from a line."""
_EDITS = {"write_file": r"WriteFile +Writing to ([^\s:]+)", "replace": r"Edit +([^\s:]+): .*"}
"""How Gemini CLI heads its dialog for each tool that changes a file."""


class Screen:
    tools: tuple[str, ...]
    """Those whose requests for permission it shows in full."""
    allow_key: str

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

    def command(self, picture: Picture) -> list[str]:
        """Returns the lines of the command that an open dialog asks about."""
        raise NotImplementedError

    def question(self, picture: Picture) -> tuple[list[str], list[str]]:
        """Returns the lines of an open question, and those of its options."""
        raise NotImplementedError

    def draft(self, picture: Picture) -> list[str] | None:
        """Returns the lines that are typed at its prompt. None unless it waits for a prompt."""
        raise NotImplementedError

    def holds_only(self, picture: Picture, text: str) -> bool:
        return _spells(self.draft(picture) or [], text, picture.width)


class Gemini(Screen):
    tools = ("run_shell_command", *_EDITS)
    allow_key = "1"

    def shows(self, picture: Picture, request: Observation) -> bool:
        if request.asks == "question" or request.tool not in _EDITS:
            return super().shows(picture, request)
        found = re.fullmatch(
            rf"\? {_EDITS[request.tool]}\n╭─+╮\n(?:│.*│\n)+╰─+╯\n"
            r"Apply this change\?\n+[● ]*1\. Allow once\n[^│╭╰]*",
            "\n".join(self._dialog(picture)),
        )
        if found is None or "..." in found[1]:  # It shortens a long path.
            return False
        return os.path.normpath(os.path.join(picture.folder, found[1])) == request.text

    def command(self, picture: Picture) -> list[str]:
        box = self._dialog(picture)
        found = re.fullmatch(
            r"\? Shell .*\n╭─+╮\n((?:│.*│\n)+)╰─+╯\n(?:[^│╭╰\n]*\n)*?"
            r"Allow execution of[^│╭╰]*\n[● ]*1\. Allow once\n[^│╭╰]*",
            "\n".join(box),
        )
        return [line[1:-1] for line in found[1].splitlines()] if found else []

    def question(self, picture: Picture) -> tuple[list[str], list[str]]:
        box = self._dialog(picture)
        if box[:1] != ["Answer Questions"] or "Enter to select" not in " ".join(box[-3:]):
            return [], []
        return _split_at_options(box[1:])

    def draft(self, picture: Picture) -> list[str] | None:
        typed = [n for n, line in enumerate(picture.lines) if re.match(r" [>*!] ", line)]
        if not picture.title.startswith("◇") or not typed:
            return None
        first, *rest = picture.lines[typed[-1] :]
        if first.startswith(" !") or any(line.startswith(("╭", "✦")) for line in rest):
            return None  # It is in shell mode, or that line is an earlier prompt.
        if first[2:].strip().startswith("Type your message"):
            return []
        return [first[2:], *_until(rest, r"(?!   \S)")]

    def _dialog(self, picture: Picture) -> list[str]:
        """Returns the inside of the last box, if the title says that it waits for a person."""
        tops = [n for n, line in enumerate(picture.lines) if line.startswith("╭")]
        if not picture.title.startswith("✋") or not tops:
            return []
        inside = _until(picture.lines[tops[-1] + 1 :], "(?!│)")
        return [line.strip()[1:-1].strip() for line in inside]


class Codex(Screen):
    tools = ("Bash",)
    allow_key = "y"

    def command(self, picture: Picture) -> list[str]:
        lines = self._dialog(picture, r"Would you like to run the following command\?")
        starts = [n for n, line in enumerate(lines) if line.startswith("$ ")]
        choices = [n for n, line in enumerate(lines) if line.endswith("1. Yes, proceed (y)")]
        if len(starts) != 1 or len(choices) != 1:
            return []
        return [lines[starts[0]][2:], *lines[starts[0] + 1 : choices[0]]]

    def question(self, picture: Picture) -> tuple[list[str], list[str]]:
        lines = self._dialog(picture, r"Question 1/1\b")
        if not any("tab to add notes" in line for line in lines):
            return [], []  # Its notes have the focus, and would take the key.
        return _split_at_options(lines)

    def draft(self, picture: Picture) -> list[str] | None:
        is_busy = re.match("\\[ . \\] Action Required|[\u2800-\u28ff]", picture.title)
        if is_busy or picture.cursor is None:
            return None
        column, row = picture.cursor
        lines = picture.lines[: row + 1]
        starts = [n for n, line in enumerate(lines) if not line.startswith("  ")]
        if not starts or not re.match(r"›(?! \d\.)", lines[starts[-1]]):
            return None
        if (column, row) == (2, starts[-1]):
            return []  # What follows the cursor is a placeholder.
        return [line[2:] for line in lines[starts[-1] :]]

    def _dialog(self, picture: Picture, heading: str) -> list[str]:
        """Returns the lines under a heading, if it is there once and the agent waits."""
        lines = [line.strip() for line in picture.lines]
        found = [n for n, line in enumerate(lines) if re.match(heading, line)]
        if not re.match(r"\[ . \] Action Required", picture.title) or len(found) != 1:
            return []
        return lines[found[0] + 1 :]


SCREENS: dict[str, Screen] = {"gemini": Gemini(), "codex": Codex()}


def _until(lines: list[str], pattern: str) -> list[str]:
    """Returns the lines before the first that matches."""
    end = next((n for n, line in enumerate(lines) if re.match(pattern, line)), len(lines))
    return lines[:end]


def _split_at_options(lines: list[str]) -> tuple[list[str], list[str]]:
    question = _until(lines, r"[●› ]*1\. ")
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
