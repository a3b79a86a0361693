"""Reads Copilot CLI's screen, and answers its dialogs by pressing keys."""

import re
import time

from oa_tui.core.base import processes
from oa_tui.core.hosts.host import Picture
from oa_tui.core.sessions.observation import Observation, Place
from oa_tui.core.sessions.routes.keys import KeyPresses, escape_from_turn
from oa_tui.core.sessions.routes.route import Decision, no_longer_asked
from oa_tui.core.sessions.routes.screens import ScreenReader, lines_before

_BOX = r"╭─+╮\n((?:│.*│\n)+)╰─+╯\n"
_CHOICES = r"\n+[❯ ]*1\. Yes\n[^│╭╰]*"
_EDITS = {"Write": "create", "Edit": "edit"}
"""The verb in its dialog, for each tool that changes a file."""
_OWN_ANSWER = "Other (type your answer)"
_REDRAWING = 2.0
"""Seconds in which a key's effect must show."""


class CopilotScreen(ScreenReader):
    tools = ("Bash", "Read", *_EDITS)
    allow_key = "1"

    def shows(self, picture: Picture, request: Observation) -> bool:
        if request.asks == "question":
            return self._shows_question(picture, request)
        if request.folders:
            return self._shows_paths(picture, request)
        if request.tool == "Bash":
            is_command = bool(_boxed(picture, r"Do you want to run this command\?"))
            return is_command and super().shows(picture, request)
        if request.tool in _EDITS:
            return self._shows_edit(picture, request)
        return self._shows_mcp_call(picture, request)

    def command(self, picture: Picture) -> list[str]:
        """Returns the lines of a command, or of the input of an MCP tool."""
        return _boxed(picture, r"Do you want to (?:run this command|use this tool)\?")

    def question(self, picture: Picture) -> tuple[list[str], list[str]]:
        """Returns the form's message with the heading of its one field, and the field's rows."""
        panel, below = _between_rules(picture)
        rows = [row for row in panel if row.strip()]
        if below or len(rows) < 4 or rows[0] != " Copilot needs information.":
            return [], []
        if rows[-2][3:] != _OWN_ANSWER or "enter accept" not in rows[-1]:
            return [], []
        choices = [row for row in rows[1:-2] if row.startswith((" ❯ ", "   "))]
        return rows[1 : len(rows) - 2 - len(choices)], choices

    def chosen(self, picture: Picture) -> int | None:
        """Returns the option that the cursor is on. The row for one's own answer comes last."""
        _, rows = self.question(picture)
        marked = (n for n, row in enumerate(rows) if row.startswith(" ❯"))
        return next(marked, len(rows)) if rows else None

    def draft(self, picture: Picture) -> list[str] | None:
        typed, below = _between_rules(picture)
        footer = " ".join(below)
        if not typed or not typed[0].startswith("❯") or not footer or "esc " in footer:
            return None  # It is in shell mode, shows a dialog, or is at work.
        return [line for line in (typed[0][1:], *typed[1:]) if line.strip()]

    def _shows_question(self, picture: Picture, request: Observation) -> bool:
        words, rows = self.question(picture)
        if [row[3:] for row in rows] != list(request.options):
            return False
        # The field's name follows the message, and a description of it may follow that.
        names = [n for n, line in enumerate(words) if line.endswith(":")]
        return any(_unspaced(*words[:n]) == _unspaced(request.text) for n in names)

    def _shows_paths(self, picture: Picture, request: Observation) -> bool:
        """That dialog names only the paths. A command that needs them stands just above it."""
        found = re.fullmatch(
            rf"Allow path access\n─+\n[^│╭╰]*{_BOX}(?:.*\n)*Do you want to allow this\?{_CHOICES}",
            _dialog(picture),
        )
        if found is None or _unspaced(found[1].replace("│", "")) != _unspaced(*request.folders):
            return False
        if request.tool != "Bash":
            return request.folders == (request.text,)
        before_dialog = "\n".join(_drawn(picture)).rpartition("\n╭")[0]
        above = [row.strip(" ┃") for row in before_dialog.split("\n") if row.strip(" ┃")]
        return len(above) > 1 and above[-2].startswith("$ Shell") and above[-1] == request.text

    def _shows_edit(self, picture: Picture, request: Observation) -> bool:
        verb = _EDITS[request.tool]
        found = re.fullmatch(
            rf"((?:.*\n)+)\nDo you want to {verb}((?:.+\n)+){_CHOICES}",
            _dialog(picture),
        )
        if found is None or found[2].replace("\n", "").strip() != f"{request.text}?":
            return False
        return _is_part_of(found[1].splitlines(), request.diff)

    def _shows_mcp_call(self, picture: Picture, request: Observation) -> bool:
        choices = _dialog(picture).rpartition("1. Yes\n")[2].replace("\n", " ")
        named = re.search(r'for tool "([^"]+)" from "([^"]+)"', choices)
        if named is None or f"{named[2]}-{named[1]}" != request.tool:
            return False
        return super().shows(picture, request)


class CopilotKeys(KeyPresses):
    """The route to Copilot CLI. The options of its questions have no keys of their own."""

    def __init__(self, place: str) -> None:
        self._reader = CopilotScreen()
        super().__init__(place, self._reader)

    def can_answer(self, request: Observation) -> bool:
        is_mcp_call = "-" in request.tool  # Its name for one is SERVER-TOOL.
        return request.asks == "question" or is_mcp_call or super().can_answer(request)

    def answer(self, request: Observation, answer: Decision) -> None:
        if answer.verdict != "choose":
            super().answer(request, answer)
            return
        row = self._cursor(request, other_than=None)
        while row != answer.option:
            with self._pane() as pane:
                pane.press("Down" if row < answer.option else "Up")
            row = self._cursor(request, other_than=row)
        with self._pane() as pane:
            pane.press("Enter")

    def interrupt(self, place: Place) -> None:
        """Before its first reply it puts the prompt back, where it would keep any message out."""
        before = self._look()
        escape_from_turn(place, lambda picture: "esc esc" in _footer(picture))
        escape_from_turn(place, lambda picture: "esc again" in _footer(picture))
        was_empty = _between_rules(before)[0] == ["❯"]
        if was_empty and "edit prompt" in _footer(before):
            if processes.wait_until(lambda: self._reader.draft(self._look()), _REDRAWING):
                with self._pane() as pane:
                    pane.press("C-c")  # With text at the prompt, this only clears that.

    def _cursor(self, request: Observation, other_than: int | None) -> int:
        """Waits until the question is on show with its cursor on a new row, and returns that."""
        give_up = time.monotonic() + _REDRAWING
        while time.monotonic() < give_up:
            picture = self._look()
            row = self._reader.chosen(picture)
            if row is not None and row != other_than and self._reader.shows(picture, request):
                return row
            time.sleep(0.05)
        raise no_longer_asked()


def _footer(picture: Picture) -> str:
    """Returns the words under its prompt, or none if a dialog has taken the prompt's place."""
    typed, below = _between_rules(picture)
    if not typed or not typed[0].startswith("❯") or _dialog(picture):
        return ""
    return " ".join(" ".join(below).split())


def _drawn(picture: Picture) -> list[str]:
    """Returns the screen's lines, down to the last that is not blank."""
    return "\n".join(line.rstrip() for line in picture.lines).rstrip().split("\n")


def _dialog(picture: Picture) -> str:
    """Returns the inside of the box that ends the screen, if one does. A tall one has no top."""
    *above, last = _drawn(picture)
    inside = lines_before(above[::-1], "(?!│)")[::-1] if last.startswith("╰") else []
    return "".join(f"{line[1:-1].strip()}\n" for line in inside)


def _boxed(picture: Picture, question: str) -> list[str]:
    """Returns the lines in the one inner box of a dialog that ends in this question."""
    found = re.fullmatch(rf"[^│╭╰]*\n─+\n{_BOX}[^│╭╰]*\n{question}{_CHOICES}", _dialog(picture))
    return [line[1:-1] for line in found[1].splitlines()] if found else []


def _is_part_of(rows: list[str], diff: str) -> bool:
    """Whether the person saw each line of the change that a dialog shows, spaces apart."""
    drawn: list[str] = []
    for row in rows:
        if numbered := re.fullmatch(r"\d+( .*)?", row):
            drawn.append(numbered[1] or "")
        elif drawn and re.search(r"[^\s.…⋮─]", row):  # The rest of a long line, and not a gap.
            drawn[-1] += row
    seen = {_unspaced(line) for line in diff.split("\n")} | {""}
    return bool(drawn) and all(_unspaced(line) in seen for line in drawn)


def _between_rules(picture: Picture) -> tuple[list[str], list[str]]:
    """Returns the lines between the last two rules across the screen, and those below them."""
    lines = _drawn(picture)
    rules = [n for n, line in enumerate(lines) if re.fullmatch("─+", line)]
    if len(rules) < 2:
        return [], []
    return lines[rules[-2] + 1 : rules[-1]], lines[rules[-1] + 1 :]


def _unspaced(*lines: str) -> str:
    return "".join("".join(lines).split())
