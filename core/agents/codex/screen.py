"""Reads Codex's screen: its dialogs, and what is typed at its prompt."""

import re

from oa_tui.core.base import processes
from oa_tui.core.hosts.current import HOST
from oa_tui.core.hosts.host import Picture
from oa_tui.core.sessions.observation import Place
from oa_tui.core.sessions.routes.keys import KeyPresses, escape_from_turn
from oa_tui.core.sessions.routes.screens import ScreenReader, split_at_options

_SETTLING = 3.0


class CodexScreen(ScreenReader):
    tools = ("Bash",)
    allow_key = "y"
    serves_rules = False
    """It omits a command's folder, and Codex can rewrite the record of that from its sandbox."""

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
        return split_at_options(lines)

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


def interrupt(place: Place) -> None:
    """Presses Escape. That leaves its commands running, so `/stop` follows."""
    escape_from_turn(place, _shows_a_turn)
    if (pane := HOST.pane_at(place.pane)) is None:
        return
    screen = CodexScreen()
    processes.wait_until(lambda: screen.draft(pane.look()) is not None, _SETTLING)
    if any("/stop to close" in line for line in pane.look().lines):
        KeyPresses(place.pane, screen).wake("", "/stop")


def _shows_a_turn(picture: Picture) -> bool:
    """Whether its title has the spinner, which a dialog replaces."""
    return re.match("[\u2800-\u28ff]", picture.title) is not None
