"""Reaches an agent by pressing keys in its tmux pane, having just read what the pane shows."""

import os
import time

from oa_tui.core.answering.route import Answer, unreachable
from oa_tui.core.answering.screens import Picture, Screen
from oa_tui.core.base.errors import OaError
from oa_tui.core.hosts import tmux
from oa_tui.core.sessions.observation import Observation

_DRAWING = 3.0
"""An agent may draw its dialog this many seconds after its hook has reported it."""
_AFTER_PASTE = 0.5
"""Agents take an Enter that comes sooner for part of the paste."""
_FACTS = (
    "#{pid} #{pane_in_mode}#{pane_synchronized} #{pane_width} "
    "#{cursor_flag} #{cursor_x} #{cursor_y} #{pane_title}\n#{pane_current_path}"
)


class Keys:
    carries_reason = False

    def __init__(self, place: str, screen: Screen) -> None:
        self._pane, _, server = place.partition(" ")
        self._socket, _, self._server_pid = server.rpartition(",")
        self._screen = screen

    def can_answer(self, request: Observation) -> bool:
        if request.asks == "question":
            return len(request.options) <= 9  # An option's key is one digit.
        return request.tool in self._screen.tools

    def answer(self, request: Observation, answer: Answer) -> None:
        while not self._screen.shows(self._look(), request):
            if not 0 <= time.time() - request.at < _DRAWING:
                raise OaError(
                    "conflict",
                    "Its pane does not show that request, or not all of it. Nothing was sent.",
                    "It may have been answered there. If not, answer it in the pane.",
                    check="request_gone",
                )
            time.sleep(0.1)
        keys = {"allow": self._screen.allow_key, "refuse": "Escape", "choose": answer.option + 1}
        self._tmux("send-keys", "-t", self._pane, str(keys[answer.verdict]))

    def wake(self, message: str, notice: str) -> None:
        picture = self._look()
        if not self._screen.holds_only(picture, notice):  # An earlier try may have left it there.
            if self._screen.draft(picture) != []:
                raise unreachable("Its screen is not at an empty prompt.")
            buffer = f"oa-{os.getpid()}"
            self._tmux("set-buffer", "-b", buffer, "--", notice)
            self._tmux("paste-buffer", "-d", "-p", "-b", buffer, "-t", self._pane)
            time.sleep(_AFTER_PASTE)
            if not self._screen.holds_only(self._look(), notice):
                raise unreachable("Its screen changed meanwhile, so Enter was not pressed.")
        self._tmux("send-keys", "-t", self._pane, "Enter")

    def _look(self) -> Picture:
        target = ("-p", "-t", self._pane)
        output = self._tmux("display-message", *target, _FACTS, ";", "capture-pane", *target)
        facts, folder, *lines = output.split("\n")
        pid, modes, width, has_cursor, column, row, title = facts.split(" ", 6)
        if pid != self._server_pid:
            raise unreachable("Its tmux server has ended.")
        if modes != "00":
            raise unreachable("Its pane is in copy mode, or passes keys on to other panes.")
        cursor = (int(column), int(row)) if has_cursor == "1" else None
        return Picture(lines, int(width), title, cursor, folder)

    def _tmux(self, *arguments: str) -> str:
        if not (self._pane.startswith("%") and self._pane[1:].isdecimal()):
            raise unreachable("Its tmux pane is not known.")
        try:
            return tmux.on_server(self._socket, *arguments, timeout=5)
        except OaError as error:
            raise unreachable(error.reason) from None
