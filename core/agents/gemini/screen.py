"""Reads Gemini CLI's screen: its dialogs, and what is typed at its prompt."""

import os
import re

from oa_tui.core.hosts.host import Picture
from oa_tui.core.sessions.observation import Observation
from oa_tui.core.sessions.routes.keys import KeyPresses
from oa_tui.core.sessions.routes.screens import ScreenReader, lines_before, split_at_options

_EDITS = {"write_file": r"WriteFile +Writing to ([^\s:]+)", "replace": r"Edit +([^\s:]+): .*"}
"""How Gemini CLI heads its dialog for each tool that changes a file."""


class GeminiScreen(ScreenReader):
    tools = ("run_shell_command", *_EDITS)
    allow_key = "1"

    def shows(self, picture: Picture, request: Observation) -> bool:
        if request.asks == "question" or request.tool not in _EDITS:
            return super().shows(picture, request)
        found = re.fullmatch(
            rf"\? {_EDITS[request.tool]}\n╭─+╮\n((?:│.*│\n)+)╰─+╯\n"
            r"Apply this change\?\n+[● ]*1\. Allow once\n[^│╭╰]*",
            "\n".join(self._dialog(picture)),
        )
        if found is None or "..." in found[1]:  # It shortens a long path.
            return False
        path = os.path.normpath(os.path.join(picture.folder, found[1]))
        return path == request.text and _is_part_of(found[2].splitlines(), request.diff)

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
        return split_at_options(box[1:])

    def draft(self, picture: Picture) -> list[str] | None:
        typed = [n for n, line in enumerate(picture.lines) if re.match(r" [>*!] ", line)]
        if not picture.title.startswith("◇") or not typed:
            return None
        first, *rest = picture.lines[typed[-1] :]
        if first.startswith(" !") or any(line.startswith(("╭", "✦")) for line in rest):
            return None  # It is in shell mode, or that line is an earlier prompt.
        if first[2:].strip().startswith("Type your message"):
            return []
        return [first[2:], *lines_before(rest, r"(?!   \S)")]

    def _dialog(self, picture: Picture) -> list[str]:
        """Returns the inside of the last box, if the title says that it waits for a person."""
        tops = [n for n, line in enumerate(picture.lines) if line.startswith("╭")]
        if not picture.title.startswith("✋") or not tops:
            return []
        inside = lines_before(picture.lines[tops[-1] + 1 :], "(?!│)")
        return [line.strip()[1:-1].strip() for line in inside]


class GeminiKeys(KeyPresses):
    """The route to Gemini CLI, which at a usage limit waits in a dialog and not at its prompt."""

    def __init__(self, place: str) -> None:
        super().__init__(place, GeminiScreen())

    def wake(self, message: str, notice: str) -> None:
        if any(re.fullmatch(r"[● ]*1\. Keep trying", row) for row in limit_dialog(self._look())):
            with self._pane() as pane:
                pane.press("1")
        else:
            super().wake(message, notice)


def limit_dialog(picture: Picture) -> list[str]:
    """Returns the lines of the dialog about a usage limit, if that ends the screen."""
    *above, last = [line for line in picture.lines if line.strip()] or [""]
    inside = lines_before(above[::-1], "(?!│)")[::-1] if last.startswith("╰") else []
    lines = list(filter(None, (line.strip("│ ") for line in inside)))
    is_limit = lines and lines[0].startswith("Usage limit reached")
    has_top = len(above) > len(inside) and above[-len(inside) - 1].startswith("╭")
    return lines if is_limit and has_top else []


def shows_a_turn(picture: Picture) -> bool:
    """Whether its spinner is on show, with no dialog below it."""
    _, spinner, below = "\n".join(picture.lines).rpartition("(esc to cancel")
    return bool(spinner) and "╭" not in below and not picture.title.startswith(("◇", "✋"))


def _is_part_of(box: list[str], diff: str) -> bool:
    """Whether the person saw each line of the change that the dialog shows, spaces apart."""
    drawn: list[str] = []
    for row in (line[1:-1].strip() for line in box):
        if numbered := re.match(r"\d+(?: (.*))?$", row):
            drawn.append(numbered[1] or "")
        elif drawn and not re.fullmatch(r"═+|\.\.\. .* hidden.*", row):
            drawn[-1] += row  # It is the rest of a line that was wrapped.
    lines = diff.split("\n")
    if not any(line.startswith(("-", " ")) for line in lines):  # A new file has no signs.
        lines += [line[1:] for line in lines]
    seen = {"".join(line.split()) for line in lines}
    return bool(drawn) and all("".join(line.split()) in seen for line in drawn)
