"""Reaches an agent by pressing keys in its tmux pane, having just read what the pane shows."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.filenames import real_path
from oa_tui.core.base.processes import is_alive, wait_until
from oa_tui.core.hosts.current import HOST
from oa_tui.core.hosts.host import HostPane, Picture
from oa_tui.core.sessions.observation import Observation, Place
from oa_tui.core.sessions.routes.route import Decision, unreachable
from oa_tui.core.sessions.routes.screens import ScreenReader

_DRAWING = 3.0
"""An agent may draw its dialog this many seconds after its hook has reported it."""
_REDRAWING = 1.0
_AFTER_PASTE = 0.5
"""Agents take an Enter that comes sooner for part of the paste."""


class KeyPresses:
    """The route to an agent that has no channel of its own."""

    carries_reason = False

    def __init__(self, place: str, screen: ScreenReader) -> None:
        self._place = place
        self._screen = screen
        self.serves_rules = screen.serves_rules

    def can_answer(self, request: Observation) -> bool:
        if request.asks == "question":
            return len(request.options) <= 9  # An option's key is one digit.
        return request.tool in self._screen.tools

    def answer(self, request: Observation, answer: Decision) -> None:
        while not self._screen.shows(picture := self._look(), request):
            if not 0 <= time.time() - request.at < _DRAWING:
                raise OaError(
                    "conflict",
                    "Its pane does not show that request, or not all of it. Nothing was sent.",
                    "It may have been answered there. If not, answer it in the pane.",
                    check="request_gone",
                )
            time.sleep(0.1)
        if answer.folder and real_path(picture.folder) != real_path(answer.folder):
            raise unreachable("Its pane is in another folder than its record says.")
        keys = {"allow": self._screen.allow_key, "refuse": "Escape", "choose": answer.option + 1}
        with self._pane() as pane:
            pane.press(str(keys[answer.verdict]))

    def wait_until_gone(self, request: Observation) -> None:
        """Waits for an answered dialog to leave the screen, where it could pass for the next."""
        with suppress(OaError):
            wait_until(lambda: not self._screen.shows(self._look(), request), _DRAWING)

    def wake(self, message: str, notice: str) -> None:
        picture = self._look()
        if not self._screen.holds_only(picture, notice):  # An earlier try may have left it there.
            if self._screen.draft(picture) != []:
                raise unreachable("Its screen is not at an empty prompt.")
            with self._pane() as pane:
                pane.paste(notice)
            time.sleep(_AFTER_PASTE)
            if not self._screen.holds_only(self._look(), notice):
                raise unreachable("Its screen changed meanwhile, so Enter was not pressed.")
        with self._pane() as pane:
            pane.press("Enter")

    def _look(self) -> Picture:
        with self._pane() as pane:
            return pane.look()

    def _pane(self) -> AbstractContextManager[HostPane]:
        return _reaching(self._place)


def escape_from_turn(place: Place, shows_a_turn: Callable[[Picture], bool]) -> None:
    """Presses Escape once, and only on seeing a turn run. It might close a dialog otherwise."""
    if not place.processes or not all(map(is_alive, place.processes)):
        raise unreachable("Its process cannot be seen from here.")
    with _reaching(place.pane) as pane:
        if not wait_until(lambda: shows_a_turn(pane.look()), _REDRAWING):
            raise unreachable("Its screen shows no running turn, so no key was pressed.")
        pane.press("Escape")


@contextmanager
def _reaching(place: str) -> Iterator[HostPane]:
    if (pane := HOST.pane_at(place)) is None:
        raise unreachable("Its tmux pane is not known.")
    try:
        yield pane
    except OaError as error:
        raise unreachable(error.reason) from None
